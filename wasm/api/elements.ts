import { checkChoice } from './checks.ts';
import type { ElementType, TensorData } from './types.ts';

export type NumericData = Exclude<TensorData, string[]>;

interface ArrayType {
  new (buffer: ArrayBufferLike, offset?: number, length?: number): NumericData;
  new (length: number): NumericData;
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
}

/** The array and the bits of an element, in the order of ONNX's TensorProto.DataType. Strings use neither. */
const layouts: Record<ElementType, [ArrayType, number]> = {
  float32: [Float32Array, 32],
  uint8: [Uint8Array, 8],
  int8: [Int8Array, 8],
  uint16: [Uint16Array, 16],
  int16: [Int16Array, 16],
  int32: [Int32Array, 32],
  int64: [BigInt64Array, 64],
  string: [Uint8Array, 8],
  bool: [Uint8Array, 8],
  float16: [Uint16Array, 16],
  float64: [Float64Array, 64],
  uint32: [Uint32Array, 32],
  uint64: [BigUint64Array, 64],
  complex64: [Float32Array, 64],
  complex128: [Float64Array, 128],
  bfloat16: [Uint16Array, 16],
  float8e4m3fn: [Uint8Array, 8],
  float8e4m3fnuz: [Uint8Array, 8],
  float8e5m2: [Uint8Array, 8],
  float8e5m2fnuz: [Uint8Array, 8],
  uint4: [Uint8Array, 4],
  int4: [Uint8Array, 4],
  float4e2m1: [Uint8Array, 4],
  float8e8m0: [Uint8Array, 8],
  uint2: [Uint8Array, 2],
  int2: [Uint8Array, 2],
};

export const elementTypes = Object.keys(layouts) as ElementType[];

export function checkElementType(what: string, value: unknown): ElementType {
  return checkChoice(what, value, elementTypes);
}

/** ONNX's number for a type, or 0 for anything else. */
export function typeNumber(type: string): number {
  return elementTypes.indexOf(type as ElementType) + 1;
}

export function typeNumbered(number: number): ElementType {
  return elementTypes[number - 1];
}

export function arrayType(type: ElementType): ArrayType {
  return layouts[type][0];
}

export function elementBits(type: ElementType): number {
  return layouts[type][1];
}

export function elementCount(dims: readonly number[]): number {
  return dims.reduce((count, dim) => count * dim, 1);
}

/** The length of `data`, which for packed and complex types is not the count of elements. */
export function dataLength(type: ElementType, dims: readonly number[]): number {
  return Math.ceil((elementCount(dims) * elementBits(type)) / (8 * arrayType(type).BYTES_PER_ELEMENT));
}
