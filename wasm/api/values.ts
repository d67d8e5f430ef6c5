import { checkInteger, checkList, checkText, refuse, tagOf } from './checks.ts';
import { arrayType, checkElementType, dataLength, type NumericData } from './elements.ts';
import type { Parcel } from './engine/marshal.ts';
import { invalidInput, quote } from './errors.ts';
import { Kept } from './kept.ts';
import { tensor } from './tensors.ts';
import type { ElementType, Tensor, Value, ValueInfo } from './types.ts';

const otherArrays: Partial<Record<ElementType, string>> = { uint8: 'Uint8ClampedArray', float16: 'Float16Array' };

// Far above any real sequence of maps; it stops an array that holds itself.
const deepestNesting = 32;

/** In UTF-8 it would turn into another character. */
const halfOfPair = /\p{Surrogate}/u;

function checkUnicode(what: string, value: unknown): string {
  const text = checkText(what, value);
  if (halfOfPair.test(text)) throw invalidInput(`${what} holds half of a surrogate pair`);
  return text;
}

function checkStrings(what: string, value: unknown): string[] {
  // Naming each item, for a message that is rarely needed, takes longer than checking it.
  const items: unknown[] | undefined = Array.isArray(value) ? Array.from(value) : undefined;
  if (items?.every((item): item is string => typeof item === 'string' && !halfOfPair.test(item))) return items;
  return checkList(what, value, checkUnicode);
}

export function checkTensor(what: string, value: unknown): Tensor {
  if (Object(value) !== value || ArrayBuffer.isView(value)) refuse(what, 'a tensor, { type, dims, data }', value);
  const given = value as Record<keyof Tensor, unknown>;
  const type = checkElementType(`${what}: type`, given.type);
  const dims = checkList(`${what}: dims`, given.dims, checkInteger);
  const data = type === 'string' ? checkStrings(`${what}: data`, given.data) : (given.data as NumericData);
  if (type !== 'string') {
    const tag = tagOf(data);
    const expected = arrayType(type).name;
    if (tag !== expected && tag !== otherArrays[type]) refuse(`${what}: ${type} data`, `of class ${expected}`, data);
  }
  const length = dataLength(type, dims);
  if (data.length !== length) {
    throw invalidInput(
      `${what}: ${type}[${dims.join(', ')}] needs data of length ${String(length)}, not ${String(data.length)}`,
    );
  }
  if (type !== 'float16') return { type, dims, data };
  const { buffer, byteOffset } = data as NumericData;
  return { type, dims, data: tagOf(data) === 'Uint16Array' ? data : new Uint16Array(buffer, byteOffset, length) };
}

function packMap(what: string, map: Map<unknown, unknown>, declared: string, depth: number): Parcel {
  const [keys, values] = [[...map.keys()], [...map.values()]];
  const [, declaredKey, declaredValue] = /map<(\w+), (\w+)>/.exec(declared) ?? ([] as (string | undefined)[]);
  const column = (part: string, items: unknown[], type: string): Tensor => {
    const expected = type === 'string' ? ['string'] : ['number', 'bigint'];
    for (const item of items) if (!expected.includes(typeof item)) refuse(`${what}: each ${part}`, type, item);
    return tensor(items as number[], { type: checkElementType(`${what}: the type of a ${part}`, type) });
  };
  const valueType = { string: 'string', bigint: 'int64' }[typeof values[0] as string] ?? 'float32';
  return {
    keys: column('key', keys, declaredKey ?? (typeof keys[0] === 'string' ? 'string' : 'int64')),
    values:
      typeof values[0] === 'object'
        ? pack(what, values, '', depth)
        : column('value', values, declaredValue ?? valueType),
  };
}

/** Checks a caller's value and gives it the form that the engine takes. `declared` is the type that a model gives it. */
export function pack(what: string, value: unknown, declared = '', depth = 0): Parcel {
  if (depth > deepestNesting) throw invalidInput(`${what} is nested too deeply`);
  if (value === null) return null;
  if (value instanceof Kept) return { kept: value.id() };
  if (value instanceof Map) return packMap(what, value, declared, depth + 1);
  if (Array.isArray(value)) return checkList(what, value, (item, each) => pack(item, each, declared, depth + 1));
  return checkTensor(what, value);
}

/** A caller's value for code that reads it in JavaScript. */
export function checkValue(what: string, value: unknown): Value {
  pack(what, value);
  if (value === null || value instanceof Map) return value as Value;
  return Array.isArray(value) ? checkList(what, value, checkValue) : checkTensor(what, value);
}

/** What packing needs to know of a program's inputs, worked out once. */
export type InputTable = Map<string, { what: string; type: string }>;

const inputCalled = (name: unknown) => `input ${quote(checkText('the name of a feed', name))}`;

export function inputTable(inputs: readonly ValueInfo[]): InputTable {
  return new Map(inputs.map(({ name, type }) => [name, { what: inputCalled(name), type }]));
}

export function packFeeds(feeds: unknown, inputs: InputTable): [string, Parcel][] {
  if (Object(feeds) !== feeds) refuse('feeds', 'a record by input name or an array', feeds);
  let entries: [string, unknown][];
  if (Array.isArray(feeds)) {
    const names = [...inputs.keys()];
    if (feeds.length > names.length) {
      throw invalidInput(
        `${String(feeds.length)} feeds were given, but the inputs are: ${names.map(quote).join(', ') || 'none'}`,
      );
    }
    entries = names.slice(0, feeds.length).map((name, index) => [name, feeds[index]]);
  } else entries = feeds instanceof Map ? [...(feeds as Map<string, unknown>)] : Object.entries(feeds as object);
  return entries.map(([name, value]) => {
    const input = inputs.get(name);
    return [name, pack(input?.what ?? inputCalled(name), value, input?.type)];
  });
}
