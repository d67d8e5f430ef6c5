// Moves values on and off the engine's value stack.
import {
  arrayType,
  dataLength,
  elementBits,
  elementCount,
  type NumericData,
  typeNumber,
  typeNumbered,
} from '../elements.ts';
import { withinMemory } from '../errors.ts';
import type { Tensor, TensorData, Value } from '../types.ts';
import { type Allowance, readText } from './allowance.ts';
import type { Bindings, Native } from './bindings.ts';

/** A checked value on its way in. It survives structured cloning. */
export type Parcel = Tensor | Parcel[] | { keys: Tensor; values: Parcel } | { kept: number } | null;

export interface KeptDescription {
  kept: number;
  type: string;
  dims: number[];
}

/** A value that stays inside the engine. */
export interface NativeKept extends Native {
  place: number;
}

/** In the order of DatumKind. */
const kinds = ['optional', 'tensor', 'sequence', 'map'] as const;

export function copyOut<View extends NumericData>(view: View): View {
  // Unlike `slice`, the constructor does not first fill the copy with zeros.
  return withinMemory('a copy of the result', () => new (view.constructor as new (view: View) => View)(view));
}

export function stage(bindings: Bindings, bytes: Uint8Array): void {
  bindings.stageBytes(bytes.length).set(bytes);
}

function pushTensor(bindings: Bindings, { type, dims, data }: Tensor): void {
  for (const dim of dims) bindings.stageDim(dim);
  if (Array.isArray(data)) {
    stage(bindings, new Uint8Array(new Uint32Array(data.map((text) => text.length)).buffer));
    stage(
      bindings,
      withinMemory('the strings of a tensor', () => new TextEncoder().encode(data.join(''))),
    );
  }
  const address = bindings.pushTensor(typeNumber(type));
  if (Array.isArray(data) || data.length === 0) return;
  (new (arrayType(type))(bindings.memory.buffer, address, data.length) as Uint8Array).set(data as Uint8Array);
  if (type === 'bool' || elementBits(type) < 8) bindings.normalize();
}

export function push(bindings: Bindings, parcel: Parcel, findKept: (id: number) => NativeKept): void {
  if (parcel === null) bindings.pushNone();
  else if (Array.isArray(parcel)) {
    for (const item of parcel) push(bindings, item, findKept);
    bindings.joinSequence(parcel.length);
  } else if ('data' in parcel) pushTensor(bindings, parcel);
  else if ('kept' in parcel) bindings.pushKept(findKept(parcel.kept).place);
  else {
    pushTensor(bindings, parcel.keys);
    push(bindings, parcel.values, findKept);
    bindings.joinMap();
  }
}

export function keepTop(bindings: Bindings): NativeKept {
  const place = bindings.keep();
  return {
    place,
    delete() {
      bindings.releaseKept(place);
    },
  };
}

function topDims(bindings: Bindings): number[] {
  // No size of a tensor needs more than its lower 32 bits.
  const words = new Int32Array(bindings.memory.buffer, bindings.topDims(), 2 * bindings.topRank());
  const dims = [];
  for (let index = 0; index < words.length; index += 2) dims.push(words[index]);
  return dims;
}

export function describeTop(bindings: Bindings): { type: string; dims: number[] } {
  const kind = kinds[bindings.topKind()];
  return kind === 'tensor'
    ? { type: typeNumbered(bindings.topType()), dims: topDims(bindings) }
    : { type: kind, dims: [] };
}

function topStrings(bindings: Bindings, count: number, allowance: Allowance): string[] {
  allowance.spendOnItems(count);
  const read = (text: Uint8Array) => {
    allowance.spendOnItems(text.length, 1);
    return readText(text);
  };
  const strings: string[] = [];
  while (strings.length < count) {
    for (const text of read(bindings.topTexts(strings.length)).split('\0').slice(0, -1)) strings.push(text);
    if (strings.length < count) strings.push(read(bindings.topText(strings.length)));
  }
  return strings;
}

export function popTensor(bindings: Bindings, allowance: Allowance): Tensor {
  const type = typeNumbered(bindings.topType());
  const dims = topDims(bindings);
  let data: TensorData;
  if (type === 'string') {
    data = topStrings(bindings, elementCount(dims), allowance);
  } else {
    // Packing may grow the memory, so its buffer is taken afterwards.
    const address = bindings.topElements();
    const view = new (arrayType(type))(bindings.memory.buffer, address, dataLength(type, dims));
    allowance.spendOnArray(view.byteLength);
    data = copyOut(view);
  }
  bindings.drop();
  return { type, dims, data };
}

export function pop(bindings: Bindings, allowance: Allowance): Value {
  const kind = kinds[bindings.topKind()];
  if (kind === 'tensor') return popTensor(bindings, allowance);
  if (kind === 'optional') {
    bindings.drop();
    return null;
  }
  const length = bindings.split();
  allowance.spendOnItems(length, 256);
  const parts = Array.from({ length }, () => pop(bindings, allowance));
  if (kind === 'sequence') return parts;
  const [keys, values] = parts as [Tensor, Tensor | Value[]];
  allowance.spendOnItems(keys.data.length);
  const entries = Array.isArray(values) ? values : values.data;
  return new Map(
    Array.from<string | number | bigint>(keys.data).map((key, index) => [
      typeof key === 'string' ? key : BigInt(key),
      entries[index],
    ]),
  );
}
