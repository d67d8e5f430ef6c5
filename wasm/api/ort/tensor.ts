import { tagOf } from '../checks.ts';
import { arrayType, checkElementType, elementBits, elementCount, type NumericData } from '../elements.ts';
import { invalidInput, messageOf, OnnxLensError } from '../errors.ts';
import { Kept } from '../kept.ts';
import { tensor, tensorFromImage, typeOfArray } from '../tensors.ts';
import type { ElementType, Tensor as PlainTensor, TensorData } from '../types.ts';
import { checkTensor } from '../values.ts';
import { byteSize, Resident } from './residents.ts';

type GivenData = TensorData | Uint8ClampedArray | ArrayBufferView | readonly (number | bigint | boolean | string)[];

/** Which output a tensor was, and the names that its session leaves inside the engine. */
export interface Origin {
  name: string;
  fedBack: Set<string>;
}

/** Below this, a handle costs more than a copy. */
const leastResidentBytes = 4096;

/** As in onnxruntime, float16 data is a Float16Array where the host has one, and otherwise bits. */
function presented(type: ElementType, data: TensorData): TensorData {
  const { Float16Array } = globalThis as { Float16Array?: Uint16ArrayConstructor };
  if (type !== 'float16' || !Float16Array || tagOf(data) !== 'Uint16Array') return data;
  const bits = data as Uint16Array;
  return new Float16Array(bits.buffer, bits.byteOffset, bits.length);
}

function dataOf(type: ElementType, given: unknown): unknown {
  if (tagOf(given) === 'Uint8ClampedArray' && type === 'uint8') return Uint8Array.from(given as Uint8Array);
  if (!Array.isArray(given) || type === 'string') return given;
  if (type.includes('float') || elementBits(type) < 8) return tensor(given as number[], { type }).data;
  // Integers are truncated and wrapped as a typed array does it, not refused.
  const convert = elementBits(type) === 64 ? BigInt : Number;
  try {
    return (arrayType(type) as unknown as Int32ArrayConstructor).from(given, convert as NumberConstructor);
  } catch (error) {
    throw invalidInput(`a Tensor of ${type} cannot hold these values: ${messageOf(error)}`);
  }
}

export class Tensor {
  readonly type: ElementType;
  dims: readonly number[];
  readonly size: number;
  /** Named as in onnxruntime, since code that posts a tensor to another thread finds the data under this name. */
  private cpuData: TensorData | undefined;
  #resident: Resident | undefined;
  /** Set for as long as an output has not been read. */
  #origin: Origin | undefined;

  constructor(type: ElementType, data: GivenData, dims?: readonly number[]);
  constructor(data: GivenData, dims?: readonly number[]);
  /** @internal */
  constructor(kept: Kept);
  constructor(first: unknown, second?: unknown, third?: unknown) {
    if (first instanceof Kept) {
      [this.type, this.dims] = [first.type as ElementType, first.dims];
      this.#resident = new Resident(first, this);
    } else {
      const [named, given, dims] = typeof first === 'string' ? [first, second, third] : [undefined, first, second];
      const natural = Array.isArray(given)
        ? { string: 'string', boolean: 'bool' }[typeof given[0] as string]
        : typeOfArray(given);
      const type = checkElementType("a Tensor's type", named ?? natural);
      const data = dataOf(type, given);
      const checked = checkTensor('Tensor', {
        type,
        data,
        dims: dims ?? [(data as NumericData | undefined)?.length ?? 0],
      });
      [this.type, this.dims, this.cpuData] = [type, checked.dims, presented(type, checked.data)];
    }
    this.size = elementCount(this.dims);
  }

  /** From `ImageData` only: float32 RGB in NCHW, each element `(byte + bias) / mean`. */
  static fromImage(
    image: Parameters<typeof tensorFromImage>[0],
    { norm = {} }: { norm?: { mean?: number; bias?: number } } = {},
  ): Promise<Tensor> {
    return Promise.resolve().then(() => {
      const { type, data, dims } = tensorFromImage(image, { scale: 1, mean: -(norm.bias ?? 0), std: norm.mean ?? 255 });
      return new Tensor(type, data, dims);
    });
  }

  /** @internal */
  static ofOutput(output: PlainTensor | Kept, origin?: Origin): Tensor {
    const made = output instanceof Kept ? new Tensor(output) : new Tensor(output.type, output.data, output.dims);
    made.#origin = origin;
    return made;
  }

  get data(): TensorData {
    // An output that gets read is better copied out at once next time.
    if (this.#resident) this.#origin?.fedBack.delete(this.#origin.name);
    this.#origin = undefined;
    return this.#data();
  }

  get location(): 'cpu' | 'none' {
    return (this.cpuData ?? this.#resident) ? 'cpu' : 'none';
  }

  getData(): Promise<TensorData> {
    return Promise.resolve().then(() => this.data);
  }

  /** Shares the data. */
  reshape(dims: readonly number[]): Tensor {
    return new Tensor(this.type, this.data, dims);
  }

  dispose(): void {
    this.#resident?.free();
    this.#resident = this.cpuData = undefined;
  }

  /** @internal Feeding an unread output tells its session to leave that output inside the engine from now on. */
  asFeed(): PlainTensor | Kept {
    if (this.#origin && byteSize(this) >= leastResidentBytes) this.#origin.fedBack.add(this.#origin.name);
    const kept = this.#resident?.kept;
    return kept && String(kept.dims) === String(this.dims)
      ? kept
      : { type: this.type, dims: this.dims, data: this.#data() };
  }

  #data(): TensorData {
    if (this.#resident) this.cpuData = presented(this.type, this.#resident.data());
    this.#resident = undefined;
    if (!this.cpuData) throw new OnnxLensError('disposed', 'this tensor has been disposed of');
    return this.cpuData;
  }
}

/* eslint-disable-next-line @typescript-eslint/no-namespace -- callers write `Tensor.Type` */
export declare namespace Tensor {
  type Type = ElementType;
  type DataType = TensorData;
}

export type TypedTensor<Type extends ElementType> = Tensor & { readonly type: Type };
export type OnnxValue = Tensor;
