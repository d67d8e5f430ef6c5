// Reading the elements of a tensor of any type as numbers.
import { arrayType, elementCount, elementTypes, type NumericData } from '../elements.ts';
import { float16Value } from '../float16.ts';
import type { Dim, ElementType, Tensor, Value } from '../types.ts';
import { pace } from './pace.ts';

export { arrayType, dataLength, elementCount } from '../elements.ts';

/** Which bit patterns are not finite: IEEE's, all ones, negative zero, or none. */
type Specials = 'ieee' | 'ones' | 'negative-zero' | 'none';

function smallFloat(exponentBits: number, mantissaBits: number, bias: number, specials: Specials) {
  return (code: number): number => {
    const signBit = 1 << (exponentBits + mantissaBits);
    const sign = code & signBit ? -1 : 1;
    const exponent = (code & (signBit - 1)) >> mantissaBits;
    const fraction = (code & ((1 << mantissaBits) - 1)) / (1 << mantissaBits);
    if (specials === 'ieee' && exponent === (1 << exponentBits) - 1) return fraction ? NaN : sign * Infinity;
    if (specials === 'ones' && (code & (signBit - 1)) === signBit - 1) return NaN;
    if (specials === 'negative-zero' && code === signBit) return NaN;
    return sign * (exponent ? (1 + fraction) * 2 ** (exponent - bias) : fraction * 2 ** (1 - bias));
  };
}

/** The types whose array holds bit patterns: the width of one, and its value. */
function encodingOf(type: ElementType): [bits: number, decode: (code: number) => number] | undefined {
  switch (type) {
    case 'float16':
      return [16, float16Value];
    case 'bfloat16':
      return [16, smallFloat(8, 7, 127, 'ieee')];
    case 'float8e4m3fn':
      return [8, smallFloat(4, 3, 7, 'ones')];
    case 'float8e4m3fnuz':
      return [8, smallFloat(4, 3, 8, 'negative-zero')];
    case 'float8e5m2':
      return [8, smallFloat(5, 2, 15, 'ieee')];
    case 'float8e5m2fnuz':
      return [8, smallFloat(5, 2, 16, 'negative-zero')];
    case 'float8e8m0':
      return [8, (code) => (code === 255 ? NaN : 2 ** (code - 127))];
    case 'float4e2m1':
      return [4, smallFloat(2, 1, 1, 'none')];
    case 'int4':
      return [4, (code) => (code << 28) >> 28];
    case 'uint4':
      return [4, (code) => code];
    case 'int2':
      return [2, (code) => (code << 30) >> 30];
    case 'uint2':
      return [2, (code) => code];
    default:
      return undefined;
  }
}

const decodingTables = new Map<ElementType, Float64Array>();

export function isTensor(value: unknown): value is Tensor {
  return typeof value === 'object' && value !== null && 'dims' in value && 'data' in value;
}

export function isElementType(type: string): type is ElementType {
  return elementTypes.includes(type as ElementType);
}

/** True where the array holds bit patterns, not the values themselves. */
export function isEncoded(type: ElementType): boolean {
  return encodingOf(type) !== undefined;
}

export function isFloat(type: string): boolean {
  return /^(b?float|complex)/.test(type);
}

export function bytesOf(data: NumericData): Uint8Array<ArrayBuffer> {
  return new Uint8Array(data.buffer as ArrayBuffer, data.byteOffset, data.byteLength);
}

/** Elements `start` to `end` as doubles. A complex number gives its magnitude, and a string its length. */
export function toNumbers(tensor: Tensor, start = 0, end = elementCount(tensor.dims)): Float64Array<ArrayBuffer> {
  const { type, data } = tensor;
  const numbers = new Float64Array(end - start);
  const encoding = encodingOf(type);
  if (Array.isArray(data)) {
    numbers.set(data.slice(start, end).map((text) => text.length));
  } else if (data instanceof BigInt64Array || data instanceof BigUint64Array) {
    for (let i = start; i < end; i++) numbers[i - start] = Number(data[i]);
  } else if (encoding) {
    const [bits, decode] = encoding;
    const table = decodingTables.get(type) ?? Float64Array.from({ length: 1 << bits }, (_, code) => decode(code));
    decodingTables.set(type, table);
    const perItem = Math.max(1, 8 / bits);
    for (let i = start; i < end; i++) {
      numbers[i - start] = table[(data[Math.floor(i / perItem)] >> ((i % perItem) * bits)) & (table.length - 1)];
    }
  } else if (type.startsWith('complex')) {
    for (let i = start; i < end; i++) numbers[i - start] = Math.hypot(data[2 * i], data[2 * i + 1]);
  } else {
    numbers.set(data.subarray(start, end));
  }
  return numbers;
}

/** Visits the elements a piece at a time, which bounds both the memory used and the time between events. */
export async function forEachChunk(
  tensor: Tensor,
  visit: (numbers: Float64Array, offset: number) => void,
  signal?: AbortSignal,
): Promise<void> {
  const chunk = 1 << 16;
  const count = elementCount(tensor.dims);
  for (let offset = 0; offset < count; offset += chunk) {
    visit(toNumbers(tensor, offset, Math.min(count, offset + chunk)), offset);
    await pace(signal);
  }
}

/** A tensor of a type whose array holds the values themselves. */
export function fromNumbers(type: ElementType, dims: readonly number[], numbers: ArrayLike<number>): Tensor {
  const data = new (arrayType(type))(numbers.length);
  if (data instanceof BigInt64Array || data instanceof BigUint64Array)
    for (let i = 0; i < data.length; i++) data[i] = BigInt(numbers[i]);
  else data.set(numbers);
  return { type, dims, data };
}

/** The tensors inside a value, in order. The numbers of a map count as one tensor. */
export function tensorsIn(value: Value): Tensor[] {
  if (value === null) return [];
  if (isTensor(value)) return [value];
  if (Array.isArray(value)) return value.flatMap(tensorsIn);
  const entries = [...value.values()];
  if (entries.every((entry) => typeof entry === 'object')) return entries.flatMap(tensorsIn);
  if (entries.every((entry) => typeof entry === 'string'))
    return [{ type: 'string', dims: [value.size], data: entries }];
  return [fromNumbers('float64', [value.size], entries.map(Number))];
}

export function sameDims(a: readonly Dim[], b: readonly Dim[]): boolean {
  return a.length === b.length && a.every((dim, axis) => dim === b[axis]);
}

/** The position along each axis of the element at a flat index. */
export function coordinatesOf(index: number, dims: readonly number[]): number[] {
  return dims.map((dim, axis) => Math.floor(index / elementCount(dims.slice(axis + 1))) % dim);
}
