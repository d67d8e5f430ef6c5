// Values inside a trace file: a description in JSON, and the bytes of tensors after it.
import type { ElementType, Value } from '../types.ts';
import { arrayType, bytesOf, dataLength, isElementType, isTensor } from './values.ts';

type MapEntry = number | bigint | string | Value;

/** JSON has no 64-bit integers, NaN or infinity, so the scalars of a map are tagged text. */
export type StoredValue =
  | null
  | { type: ElementType; dims: readonly number[]; offset: number; length: number }
  | { type: 'string'; dims: readonly number[]; strings: string[] }
  | { sequence: StoredValue[] }
  | { map: [StoredValue, StoredValue][] }
  | { integer: string }
  | { number: string }
  | { text: string };

export class ValueWriter {
  readonly parts: Blob[] = [];
  size = 0;

  write(value: MapEntry): StoredValue {
    if (value === null) return null;
    if (typeof value === 'bigint') return { integer: String(value) };
    if (typeof value === 'number') return { number: String(value) };
    if (typeof value === 'string') return { text: value };
    if (Array.isArray(value)) return { sequence: value.map((item) => this.write(item)) };
    if (!isTensor(value)) return { map: [...value].map(([key, entry]) => [this.write(key), this.write(entry)]) };
    const { type, dims, data } = value;
    if (Array.isArray(data)) return { type: 'string', dims, strings: data };
    const offset = this.size;
    this.parts.push(new Blob([bytesOf(data)]));
    this.size += data.byteLength;
    return { type, dims, offset, length: data.byteLength };
  }
}

/** Throws if the description does not fit the bytes. */
export async function readStored(stored: StoredValue, bytes: Blob): Promise<MapEntry> {
  if (stored === null) return null;
  if ('integer' in stored) return BigInt(stored.integer);
  if ('number' in stored) return Number(stored.number);
  if ('text' in stored) return stored.text;
  if ('sequence' in stored) return (await Promise.all(stored.sequence.map((item) => readStored(item, bytes)))) as Value[];
  if ('map' in stored) {
    const entries = await Promise.all(stored.map.map((pair) => Promise.all(pair.map((item) => readStored(item, bytes)))));
    return new Map(entries as [string | bigint, MapEntry][]);
  }
  const { type, dims } = stored;
  // Blob.slice counts a negative offset from the end, and Node 20 aborts on NaN.
  const counts = 'strings' in stored ? dims : [...dims, stored.offset, stored.length];
  if (!counts.every((count) => Number.isSafeInteger(count) && count >= 0)) throw new RangeError('a size is not a count');
  const data = 'strings' in stored
    ? stored.strings
    : new (arrayType(type))(await bytes.slice(stored.offset, stored.offset + stored.length).arrayBuffer());
  if (!isElementType(type) || data.length !== dataLength(type, dims)) throw new RangeError('a tensor does not fit its shape');
  return { type, dims, data };
}
