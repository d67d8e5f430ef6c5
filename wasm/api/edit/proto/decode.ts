// Protobuf's wire format to objects. Bytes fields and unknown fields stay views of the input.
import { OnnxLensError } from 'onnxlens';
import type { Message, Messages } from './messages.ts';
import { emptyMessage, isMessage, schema, type Field, type Fields, type Kind, type Scalar } from './schema.ts';
import { wireTypeOf, wireTypes } from './wire.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

const damaged = () => new OnnxLensError('invalid-model', 'the model is not a valid protobuf message');

class Reader {
  readonly bytes: Uint8Array;
  position = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  get isDone(): boolean {
    return this.position >= this.bytes.length;
  }

  take(length: number): Uint8Array {
    if (length < 0 || length > this.bytes.length - this.position) throw damaged();
    return this.bytes.subarray(this.position, (this.position += length));
  }

  bigint(): bigint {
    let value = 0n;
    for (let shift = 0n; shift < 70n && !this.isDone; shift += 7n) {
      const byte = this.bytes[this.position++];
      value |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80) return BigInt.asIntN(64, value);
    }
    throw damaged();
  }

  integer(): number {
    return this.bytes[this.position] < 0x80 ? this.bytes[this.position++] : Number(this.bigint());
  }

  delimited(): Uint8Array {
    return this.take(this.integer());
  }

  skip(wireType: number): void {
    if (wireType === wireTypes.varint) this.integer();
    else if (wireType === wireTypes.fixed64) this.take(8);
    else if (wireType === wireTypes.delimited) this.delimited();
    else if (wireType === wireTypes.fixed32) this.take(4);
    else if (wireType !== wireTypes.groupStart) throw damaged();
    else for (let tag = this.integer(); tag % 8 !== wireTypes.groupEnd; tag = this.integer()) this.skip(tag % 8);
  }
}

/** Undefined for a value that its JavaScript type would alter, which then stays as it was on the wire. */
function readScalar(reader: Reader, type: Scalar): unknown {
  if (type === 'bigint') return reader.bigint();
  if (type === 'bytes') return reader.delimited();
  if (type === 'integer') {
    const value = reader.integer();
    return Number.isSafeInteger(value) ? value : undefined;
  }
  if (type === 'float') {
    const { buffer, byteOffset } = reader.take(4);
    return new DataView(buffer, byteOffset).getFloat32(0, true);
  }
  const bytes = reader.delimited();
  try {
    return utf8.decode(bytes);
  } catch {
    if (type === 'text') return undefined;
    const shown = JSON.stringify(new TextDecoder().decode(bytes.subarray(0, 200)));
    throw new OnnxLensError('unsupported', `the name ${shown} is not valid UTF-8, so the model cannot be edited`);
  }
}

/** False if the field has to be kept as an unknown one. */
function readField(reader: Reader, wireType: number, { key, type, presence }: Field, message: Fields): boolean {
  const list = presence === 'repeated' ? (message[key] as unknown[]) : undefined;
  const readItem = (from: Reader) => {
    // A singular message that comes twice is merged.
    const value = isMessage(type)
      ? readFields(type, from.delimited(), ((list ? undefined : message[key]) ?? emptyMessage(type)) as Fields)
      : readScalar(from, type);
    if (value === undefined) {
      if (list) throw new OnnxLensError('invalid-model', 'a tensor has a dimension that is out of range');
      return false;
    }
    if (list) list.push(value);
    else message[key] = value;
    // An empty value would not be written again.
    return presence !== 'implicit' || Boolean(value);
  };
  if (wireType === wireTypeOf(type)) return readItem(reader);
  if (!list || wireType !== wireTypes.delimited) {
    reader.skip(wireType);
    return false;
  }
  for (const packed = new Reader(reader.delimited()); !packed.isDone;) readItem(packed);
  return true;
}

function readFields(kind: Kind, bytes: Uint8Array, message: Fields): Fields {
  for (const reader = new Reader(bytes); !reader.isDone;) {
    const start = reader.position;
    const tag = reader.integer();
    const number = Math.floor(tag / 8);
    const field = schema[kind].find((each) => each.number === number);
    if (field && readField(reader, tag % 8, field, message)) continue;
    if (!field) reader.skip(tag % 8);
    (message.unknown ??= []).push({ number, bytes: bytes.subarray(start, reader.position) });
  }
  return message;
}

export function decode<Name extends Kind>(kind: Name, bytes: Uint8Array): Messages[Name] {
  return readFields(kind, bytes, emptyMessage(kind) as Message as Fields) as unknown as Messages[Name];
}
