// Values inside a trace file: a description in JSON, and the bytes of tensors after it.
import type { ElementType, Value } from '../types.ts';
import { bytesOfBlob } from './blobs.ts';
import { arrayType, bytesOf, isTensor } from './values.ts';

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

/** `stored` has passed `checkHeader`. */
export async function readStored(stored: StoredValue, bytes: Blob): Promise<MapEntry> {
  if (stored === null) return null;
  if ('integer' in stored) return BigInt(stored.integer);
  if ('number' in stored) return Number(stored.number);
  if ('text' in stored) return stored.text;
  if ('sequence' in stored)
    return (await Promise.all(stored.sequence.map((item) => readStored(item, bytes)))) as Value[];
  if ('map' in stored) {
    const entries = await Promise.all(
      stored.map.map((pair) => Promise.all(pair.map((item) => readStored(item, bytes)))),
    );
    return new Map(entries as [string | bigint, MapEntry][]);
  }
  const { type, dims } = stored;
  if ('strings' in stored) return { type, dims, data: [...stored.strings] };
  const { buffer } = await bytesOfBlob(bytes.slice(stored.offset, stored.offset + stored.length), 'the trace file');
  return { type, dims, data: new (arrayType(type))(buffer) };
}
