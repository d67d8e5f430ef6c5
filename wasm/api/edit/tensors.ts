// Between TensorProto and the API's tensors.
import { decodeValue, type ElementType, type Tensor } from 'onnxlens';
import { arrayType, elementBits, elementCount, typeNumber, typeNumbered } from '../elements.ts';
import { encode } from './proto/encode.ts';
import type { TensorProto } from './proto/messages.ts';

export function elementTypeOf({ dataType }: TensorProto): ElementType {
  return typeNumbered(dataType);
}

/** The bytes that its elements take as `raw_data`. */
export function rawSize(tensor: TensorProto): number {
  return Math.ceil((elementCount(tensor.dims) * elementBits(elementTypeOf(tensor))) / 8);
}

/** The elements, however they are stored. They may be a view of the proto's bytes, so they must not be changed. */
export async function tensorOf(proto: TensorProto): Promise<Tensor> {
  const { rawData, dims } = proto;
  const type = elementTypeOf(proto);
  // The engine reads the other forms, and says what is wrong with a damaged one.
  if (type === 'string' || rawData?.length !== rawSize(proto)) return decodeValue(encode('tensor', proto));
  const Elements = arrayType(type);
  const aligned = rawData.byteOffset % Elements.BYTES_PER_ELEMENT === 0 ? rawData : new Uint8Array(rawData);
  const data = new Elements(aligned.buffer, aligned.byteOffset, aligned.length / Elements.BYTES_PER_ELEMENT);
  return { type, dims: [...dims], data };
}

/** It shares the tensor's bytes. */
export function tensorProto(name: string, { type, dims, data }: Tensor): TensorProto {
  const proto: TensorProto = { name, dims: [...dims], dataType: typeNumber(type), stringData: [], externalData: [] };
  if (Array.isArray(data)) return { ...proto, stringData: data.map((text) => new TextEncoder().encode(text)) };
  return { ...proto, rawData: new Uint8Array(data.buffer, data.byteOffset, data.byteLength) };
}
