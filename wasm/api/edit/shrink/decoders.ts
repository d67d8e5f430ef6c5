// The initializers that hold a shrunk weight, and the nodes that turn them back into floats. These use only operators
// that mean the same in every opset from 7 on, so the model keeps its opset. Runtimes fold them when they load it.
import { cast, type Tensor } from 'onnxlens';
import { addInitializer, nameMaker } from '../graphs.ts';
import { makeNode } from '../nodes.ts';
import type { ModelProto, NodeProto } from '../proto/messages.ts';
import { tensorOf, tensorProto } from '../tensors.ts';
import type { Rounded } from './round.ts';
import type { Precision } from './types.ts';
import type { Weight } from './weights.ts';

const TO_FLOAT32 = { to: 1 };
const TO_FLOAT16 = { to: 10 };

/** Adds constants to the main graph, from where every subgraph sees them. */
export class Constants {
  /** They must go before the graph's own. */
  readonly nodes: NodeProto[] = [];
  private readonly known = new Map<string, string>();
  private readonly unusedName: (base: string) => string;
  private count = 0;

  constructor(private readonly proto: ModelProto) {
    this.unusedName = nameMaker(proto);
  }

  /** Names are short, since each is written several times. */
  newName(): string {
    return this.unusedName(`shrunk${String(this.count++)}`);
  }

  store(tensor: Tensor): string {
    const name = this.newName();
    addInitializer(this.proto, this.proto.graph, tensorProto(name, tensor));
    return name;
  }

  apply(op: string, inputs: string[], attributes: Record<string, number> = {}): string {
    return this.once(JSON.stringify([op, inputs, attributes]), () => {
      const name = this.newName();
      this.nodes.push(makeNode(op, inputs, [name], { attributes }));
      return name;
    });
  }

  scalar(value: number): string {
    return this.once(String(value), () => this.store({ type: 'float32', dims: [], data: Float32Array.of(value) }));
  }

  shape(dims: readonly number[]): string {
    const data = BigInt64Array.from(dims, BigInt);
    return this.once(JSON.stringify(dims), () => this.store({ type: 'int64', dims: [dims.length], data }));
  }

  /** Stores the elements with the shape that is first asked for, and reshapes them for any other. */
  inAnyShape(elements: Pick<Tensor, 'type' | 'data'>): (dims: number[]) => string {
    let first: { name: string; dims: number[] } | undefined;
    return (dims) => {
      first ??= { name: this.store({ ...elements, dims }), dims };
      return String(dims) === String(first.dims) ? first.name : this.apply('Reshape', [first.name, this.shape(dims)]);
    };
  }

  private once(key: string, make: () => string): string {
    const name = this.known.get(key) ?? make();
    this.known.set(key, name);
    return name;
  }
}

/** The values through which nodes read one rounded weight. Each is added when it is first asked for. */
export function roundedValues(constants: Constants, { rows, depth, type }: Weight, rounded: Rounded) {
  const { bits, blockSize } = rounded;
  const [blocks, blockBytes] = [depth / blockSize, (blockSize * bits) / 8];
  const quantized = constants.inAnyShape({ type: 'uint8', data: rounded.quantized });
  const scales = constants.inAnyShape({ type: 'float16', data: rounded.scales });
  const isHalf = type === 'float16';

  function levels(): string {
    const bytes = constants.apply('Cast', [quantized([rows * blocks, blockBytes, 1])], TO_FLOAT32);
    if (bits === 8) return bytes;
    const high = constants.apply('Floor', [constants.apply('Div', [bytes, constants.scalar(16)])]);
    const low = constants.apply('Sub', [bytes, constants.apply('Mul', [high, constants.scalar(16)])]);
    return constants.apply('Concat', [low, high], { axis: 2 });
  }

  return {
    inBlocks: () => quantized([rows, blocks, blockBytes]),
    inRows: () => quantized([rows, blocks * blockBytes]),
    scales: () => (isHalf ? scales([rows, blocks]) : constants.apply('Cast', [scales([rows, blocks])], TO_FLOAT32)),
    /** All the elements, row by row, in the weight's own type. */
    decoded(): string {
      const steps = constants.apply('Sub', [levels(), constants.scalar(2 ** (bits - 1))]);
      const floats = constants.apply('Mul', [
        steps,
        constants.apply('Cast', [scales([rows * blocks, 1, 1])], TO_FLOAT32),
      ]);
      return isHalf ? constants.apply('Cast', [floats], TO_FLOAT16) : floats;
    },
  };
}

/** Stores a weight that stays in floats, in the layout of its first copy. */
export async function floatValues(constants: Constants, { stored }: Weight, type: Precision): Promise<string> {
  const tensor = await tensorOf(stored);
  if (type === tensor.type) return constants.store(tensor);
  return constants.apply('Cast', [constants.store(await cast(tensor, 'float16'))], TO_FLOAT32);
}
