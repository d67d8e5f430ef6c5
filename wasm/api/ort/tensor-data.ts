// Turns the arguments of onnxruntime's Tensor constructor into a checked tensor.
import { tagOf } from '../checks.ts';
import { arrayType, checkElementType, type NumericData } from '../elements.ts';
import { invalidInput, messageOf } from '../errors.ts';
import { tensor, typeOfArray } from '../tensors.ts';
import type { ElementType, Tensor, TensorData } from '../types.ts';
import { checkTensor } from '../values.ts';

/** As in onnxruntime, float16 data is a Float16Array where the host has one, and otherwise bits. */
export function presented(type: ElementType, data: TensorData): TensorData {
  const { Float16Array } = globalThis as { Float16Array?: Uint16ArrayConstructor };
  if (type !== 'float16' || !Float16Array || tagOf(data) !== 'Uint16Array') return data;
  const bits = data as Uint16Array;
  return new Float16Array(bits.buffer, bits.byteOffset, bits.length);
}

function dataOf(type: ElementType, given: unknown): unknown {
  if (type === 'uint8' && tagOf(given) === 'Uint8ClampedArray') return Uint8Array.from(given as Uint8Array);
  // onnxruntime's types ask for an Int8Array here, and its code for a Uint8Array.
  if (type === 'int4' && tagOf(given) === 'Int8Array') {
    const { buffer, byteOffset, length } = given as Int8Array;
    return new Uint8Array(buffer, byteOffset, length);
  }
  if (!Array.isArray(given) || type === 'string') return given;
  const isNative = /^(bool|float(32|64)|u?int(8|16|32|64))$/.test(type);
  if (type === 'float16') return tensor(given.map(Number), { type }).data;
  if (!isNative) return tensor(given as number[], { type }).data;
  // Values are truncated and wrapped as a typed array does it, not refused.
  const convert = type.endsWith('int64') ? BigInt : Number;
  try {
    return (arrayType(type) as unknown as Int32ArrayConstructor).from(given, convert as NumberConstructor);
  } catch (error) {
    throw invalidInput(`a Tensor of ${type} cannot hold these values: ${messageOf(error)}`);
  }
}

/** Without a type, it is that of the data. A typed array or an array of strings is shared, not copied. */
export function tensorOf(namedType: unknown, given: unknown, dims: unknown): Tensor {
  const naturalType = () =>
    Array.isArray(given) ? { string: 'string', boolean: 'bool' }[typeof given[0] as string] : typeOfArray(given);
  const type = checkElementType("a Tensor's type", namedType ?? naturalType());
  const data = dataOf(type, given) as NumericData | undefined;
  const checked = checkTensor('Tensor', { type, data, dims: dims ?? [data?.length ?? 0] });
  return { type, dims: checked.dims, data: presented(type, data ?? checked.data) };
}
