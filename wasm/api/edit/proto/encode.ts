// Objects to protobuf's wire format. It writes from the end backwards, so a message's length is known when it is due.
import type { Message, Messages } from './messages.ts';
import { isMessage, schema, valuesOf, type Field, type Kind } from './schema.ts';
import { wireTypeOf, wireTypes } from './wire.ts';

const utf8 = new TextEncoder();

/** Without a target it only counts. */
class BackwardWriter {
  readonly #target: Uint8Array | undefined;
  size = 0;

  constructor(target?: Uint8Array) {
    this.#target = target;
  }

  prepend(bytes: ArrayLike<number>): void {
    this.size += bytes.length;
    this.#target?.set(bytes, this.#target.length - this.size);
  }

  prependVarint(value: number | bigint): void {
    const bytes = [];
    if (value >= 0 && value < 2 ** 31) {
      let rest = Number(value);
      for (; rest >= 0x80; rest >>= 7) bytes.push((rest & 0x7f) | 0x80);
      bytes.push(rest);
    } else {
      let rest = BigInt.asUintN(64, BigInt(value));
      for (; rest >= 0x80n; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
      bytes.push(Number(rest));
    }
    this.prepend(bytes);
  }
}

function prependField(writer: BackwardWriter, { number, type }: Field, value: unknown): void {
  const [sizeBefore, wireType] = [writer.size, wireTypeOf(type)];
  if (isMessage(type)) prependMessage(writer, type, value as Message);
  else if (wireType === wireTypes.varint) writer.prependVarint(value as number | bigint);
  else if (type === 'float') writer.prepend(new Uint8Array(Float32Array.of(value as number).buffer));
  else writer.prepend(type === 'bytes' ? (value as Uint8Array) : utf8.encode(value as string));
  if (wireType === wireTypes.delimited) writer.prependVarint(writer.size - sizeBefore);
  writer.prependVarint(number * 8 + wireType);
}

/** Fields come out in the order of their numbers, as from protobuf's own libraries. */
function prependMessage(writer: BackwardWriter, kind: Kind, message: Message): void {
  const unknown = [...(message.unknown ?? [])].sort((a, b) => a.number - b.number);
  const prependUnknownFrom = (number: number) => {
    for (let last = unknown.at(-1); last && last.number >= number; last = unknown.at(-1)) {
      writer.prepend(last.bytes);
      unknown.pop();
    }
  };
  const fields = schema[kind];
  for (let index = fields.length - 1; index >= 0; index--) {
    const { number, presence } = fields[index];
    prependUnknownFrom(number + 1);
    const values = valuesOf(message, fields[index]);
    // A value that an edit has set replaces one that was kept as it came.
    while (values.length > 0 && presence !== 'repeated' && unknown.at(-1)?.number === number) unknown.pop();
    for (let item = values.length - 1; item >= 0; item--) prependField(writer, fields[index], values[item]);
  }
  prependUnknownFrom(0);
}

export function sizeOf<Name extends Kind>(kind: Name, message: Messages[Name]): number {
  const counter = new BackwardWriter();
  prependMessage(counter, kind, message);
  return counter.size;
}

export function encode<Name extends Kind>(kind: Name, message: Messages[Name]): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(sizeOf(kind, message));
  prependMessage(new BackwardWriter(bytes), kind, message);
  return bytes;
}
