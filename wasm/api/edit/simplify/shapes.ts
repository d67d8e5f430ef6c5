// Follows shapes that are known only in part through the nodes that take them apart and put them together.
import type { Tensor } from 'onnxlens';
import { elementCount, typeNumber } from '../../elements.ts';
import { intAttribute, isStandard } from '../nodes.ts';
import type { NodeProto, TensorProto } from '../proto/messages.ts';
import { tensorOf, tensorProto } from '../tensors.ts';
import type { Types } from './oracle.ts';

/** A number, the size of a value's axis, or null where nothing is known. */
type Element = bigint | { value: string; axis: number } | null;

interface PartialShape {
  dims: readonly number[];
  elements: Element[];
}

type Evaluate = (node: NodeProto, operands: TensorProto[]) => Promise<Map<string, Tensor> | undefined>;

const MOST_ELEMENTS = 64;
const MOVES_FIRST_OPERAND = ['Gather', 'Slice', 'Unsqueeze', 'Squeeze', 'Reshape'];

const isNumber = (element: Element): element is bigint => typeof element === 'bigint';

function int64Tensor(dims: readonly number[], elements: readonly bigint[]): Tensor {
  return { type: 'int64', dims, data: BigInt64Array.from(elements) };
}

export class ShapeTracker {
  readonly #shapes = new Map<string, PartialShape>();
  readonly #types: Types;
  readonly #constants: ReadonlyMap<string, TensorProto>;
  readonly #evaluate: Evaluate;

  constructor(types: Types, constants: ReadonlyMap<string, TensorProto>, evaluate: Evaluate) {
    [this.#types, this.#constants, this.#evaluate] = [types, constants, evaluate];
  }

  /** Takes note of the node's result, and returns it if every element is known. */
  async follow(node: NodeProto): Promise<Tensor | undefined> {
    const shape = isStandard(node) ? await this.#resultOf(node) : undefined;
    if (!shape) return undefined;
    this.#shapes.set(node.output[0], shape);
    return shape.elements.every(isNumber) ? int64Tensor(shape.dims, shape.elements) : undefined;
  }

  /** A constant that means the same as a Reshape's computed shape, under `allowzero` = 0. */
  constantShapeFor(reshape: NodeProto): Tensor | undefined {
    const shape = this.#shapes.get(reshape.input[1]);
    if (shape?.dims.length !== 1 || shape.elements.includes(0n)) return undefined;
    const copied = shape.elements.map((element, axis) => {
      const isOwnSize = !isNumber(element) && element?.value === reshape.input[0] && element.axis === axis;
      return isOwnSize ? 0n : element;
    });
    if (copied.every(isNumber)) return int64Tensor(shape.dims, copied);
    // One size can be left to inference, provided that no other may be zero.
    const open = shape.elements.filter((element) => !isNumber(element) || element < 0n);
    const inferred = shape.elements.map((element) => (isNumber(element) ? element : -1n));
    return open.length === 1 ? int64Tensor(shape.dims, inferred) : undefined;
  }

  async #resultOf(node: NodeProto): Promise<PartialShape | undefined> {
    const [value] = node.input;
    const dims = this.#types.get(value)?.dims ?? undefined;
    const sizes = dims?.map((size, axis) => (typeof size === 'number' ? BigInt(size) : { value, axis }));
    if (node.opType === 'Shape' && sizes) {
      const elements = sizes.slice(intAttribute(node, 'start', 0), intAttribute(node, 'end', sizes.length));
      return { dims: [elements.length], elements };
    }
    if (node.opType === 'Size' && sizes?.every(isNumber))
      return { dims: [], elements: [sizes.reduce((product, size) => product * size, 1n)] };
    if (node.opType === 'Cast' && intAttribute(node, 'to', 0) === typeNumber('int64')) return this.#shapes.get(value);
    if (node.opType === 'Concat') return this.#move(node, node.input);
    return MOVES_FIRST_OPERAND.includes(node.opType) ? this.#move(node, [value]) : undefined;
  }

  async #operand(name: string): Promise<PartialShape | undefined> {
    const [shape, constant, info] = [this.#shapes.get(name), this.#constants.get(name), this.#types.get(name)];
    if (shape) return shape;
    const isInt64 = constant ? constant.dataType === typeNumber('int64') : info?.type === 'int64';
    const dims = constant?.dims ?? info?.dims;
    if (!isInt64 || !dims?.every((size) => typeof size === 'number') || elementCount(dims) > MOST_ELEMENTS)
      return undefined;
    if (constant) return { dims, elements: [...((await tensorOf(constant)).data as BigInt64Array)] };
    return { dims, elements: new Array<null>(elementCount(dims)).fill(null) };
  }

  /** Runs the node on the elements' positions, which tells where each one goes. */
  async #move(node: NodeProto, moved: readonly string[]): Promise<PartialShape | undefined> {
    const pool: Element[] = [];
    const operands: TensorProto[] = [];
    for (const name of moved) {
      const shape = await this.#operand(name);
      if (!shape) return undefined;
      const positions = shape.elements.map((element) => BigInt(pool.push(element) - 1));
      operands.push(tensorProto(name, int64Tensor(shape.dims, positions)));
    }
    for (const name of node.input.slice(moved.length).filter(Boolean)) {
      const constant = this.#constants.get(name);
      if (!constant || moved.includes(name)) return undefined;
      operands.push(constant);
    }
    if (pool.every((element) => element === null)) return undefined;
    const result = (await this.#evaluate(node, operands))?.get(node.output[0]);
    if (!result || result.data.length > MOST_ELEMENTS) return undefined;
    return {
      dims: result.dims,
      elements: Array.from(result.data as BigInt64Array, (position) => pool[Number(position)]),
    };
  }
}
