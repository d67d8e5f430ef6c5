// Finds the weights that are worth shrinking, and sees each as a matrix with a row for each output of its layer.
import { OnnxLensError, toFloat32, type ElementType, type Tensor } from 'onnxlens';
import { elementCount, formatNames, pace } from 'onnxlens/inspect';
import { storedValues, type Scope, type StoredValue } from '../graphs.ts';
import type { ModelProto, NodeProto, TensorProto } from '../proto/messages.ts';
import { attributeOf, intAttribute, isStandard } from '../nodes.ts';
import { elementTypeOf, tensorOf } from '../tensors.ts';

// A smaller weight would save less than the nodes that decode it take.
const LEAST_ELEMENTS = 512;

/** A node that reads a weight, itself or through an Identity or a Transpose. */
export interface Use {
  node: NodeProto;
  index: number;
  scope: Scope;
  through?: NodeProto;
  /** Whether it gets the stored matrix transposed. */
  swapped: boolean;
}

/** One initializer or Constant node. */
export interface Copy {
  /** Its place among `storedValues`, which is the same in every copy of the model. */
  place: number;
  name: string;
  dims: number[];
  /** Whether it is stored as depth by rows. */
  transposed: boolean;
  uses: Use[];
  isInput: boolean;
}

export interface Weight {
  /** All hold the same matrix. */
  copies: Copy[];
  /** The first copy. Its elements are read when they are needed, since that may copy them. */
  stored: TensorProto;
  type: ElementType;
  rows: number;
  depth: number;
  /** The largest magnitude. */
  peak: number;
}

export function usesOf({ readers, tensor }: StoredValue): Use[] {
  return readers.flatMap(({ node, index, scope }): Use[] => {
    const isSwap = isStandard(node, 'Transpose') && tensor.dims.length === 2;
    if (!isSwap && !isStandard(node, 'Identity')) return [{ node, index, scope, swapped: false }];
    const swapped = isSwap && attributeOf(node, 'perm')?.ints[0] !== 0n;
    return scope.graph.node.flatMap((reader) =>
      reader.input.flatMap((name, place) =>
        name === node.output[0] ? [{ node: reader, index: place, scope, through: node, swapped }] : [],
      ),
    );
  });
}

/** For a product with the weight on its right, whether the stored matrix is depth by rows. */
export function productLayout({ node, index, swapped }: Use): boolean | undefined {
  if (index !== 1) return undefined;
  if (isStandard(node, 'MatMul')) return !swapped;
  if (!isStandard(node, 'Gemm') || intAttribute(node, 'transA', 0) !== 0) return undefined;
  return (intAttribute(node, 'transB', 0) === 0) !== swapped;
}

export function isLookup({ node, index, swapped }: Use): boolean {
  return isStandard(node, 'Gather') && index === 0 && !swapped && intAttribute(node, 'axis', 0) === 0;
}

export function floatsOf(tensor: Tensor): Float32Array {
  return tensor.type === 'float32' ? (tensor.data as Float32Array) : toFloat32(tensor);
}

function peakOf(values: Float32Array): number {
  let peak = 0;
  for (let i = 0; i < values.length; i++) peak = Math.max(peak, Math.abs(values[i]));
  return peak;
}

async function holdSameMatrix(a: Weight, b: Weight): Promise<boolean> {
  const { rows, depth } = a;
  if (a.type !== b.type || rows !== b.rows || depth !== b.depth || a.peak !== b.peak) return false;
  const [first, second] = [(await tensorOf(a.stored)).data, (await tensorOf(b.stored)).data];
  const [outer, inner] = a.copies[0].transposed ? [depth, rows] : [rows, depth];
  const [outerStep, innerStep] = a.copies[0].transposed === b.copies[0].transposed ? [inner, 1] : [1, outer];
  for (let i = 0; i < outer; i++) {
    for (let j = 0; j < inner; j++) if (first[i * inner + j] !== second[i * outerStep + j * innerStep]) return false;
  }
  return true;
}

async function describe(stored: StoredValue, place: number): Promise<Weight> {
  const { name, isInput } = stored;
  const { dims } = stored.tensor;
  const uses = usesOf(stored);
  const transposed = dims.length === 2 && !uses.some(isLookup) && uses.some((use) => productLayout(use) === true);
  const isFilter = uses.some(({ node, index }) => index === 1 && /^Conv(Transpose)?$/.test(node.opType));
  const depth = transposed ? dims[0] : elementCount(dims.slice(isFilter ? 1 : -1));
  const tensor = await tensorOf(stored.tensor);
  const copies = [{ place, name, dims, transposed, uses, isInput }];
  const rows = elementCount(dims) / depth;
  return { copies, stored: stored.tensor, type: tensor.type, rows, depth, peak: peakOf(floatsOf(tensor)) };
}

export async function findWeights(proto: ModelProto, signal?: AbortSignal): Promise<Weight[]> {
  const weights: Weight[] = [];
  for (const [place, stored] of storedValues(proto).entries()) {
    const { dims } = stored.tensor;
    if (dims.length < 2 || elementCount(dims) < LEAST_ELEMENTS || (stored.isInput && stored.scope.parent)) continue;
    const type = elementTypeOf(stored.tensor);
    if (type !== 'float32' && type !== 'float16') continue;
    const weight = await describe(stored, place);
    await pace(signal);
    if (!Number.isFinite(weight.peak)) continue;
    let same: Weight | undefined;
    for (const other of weights) same ??= (await holdSameMatrix(other, weight)) ? other : undefined;
    if (same) same.copies.push(...weight.copies);
    else weights.push(weight);
  }
  return weights;
}

export function readersOf(weight: Weight): NodeProto[] {
  return [...new Set(weight.copies.flatMap(({ uses }) => uses.map(({ node }) => node)))];
}

export function nameOf(node: NodeProto): string {
  return node.name === undefined || node.name === '' ? node.output[0] : node.name;
}

/** The weights that have one of the names, or are read by a node that has. */
export function weightsNamed(weights: Weight[], names: readonly string[]): Set<Weight> {
  const namesOf = (weight: Weight) => [...weight.copies.map(({ name }) => name), ...readersOf(weight).map(nameOf)];
  const known = new Set(weights.flatMap(namesOf));
  const unknown = names.filter((name) => !known.has(name));
  if (unknown.length > 0)
    throw new OnnxLensError(
      'invalid-input',
      `no weight that can be shrunk, and no node with one, is called ${formatNames(unknown)}`,
    );
  return new Set(weights.filter((weight) => namesOf(weight).some((name) => names.includes(name))));
}
