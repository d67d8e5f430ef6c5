// Plausible inputs for a model about which only names and types are known. The same on every call.
import { OnnxLensError } from '../errors.ts';
import { cast } from '../codec.ts';
import type { Dim, ElementType, Tensor, Value, ValueInfo } from '../types.ts';
import { dataLength, elementCount, fromNumbers, isElementType, isEncoded, isFloat, isTensor } from './values.ts';
import { formatDims } from './format.ts';
import { isSampleRate, isState } from './roles.ts';

/** In all the inputs together: a tiny model can declare any number of them. */
const MAX_ELEMENTS = 2 ** 27;
const STRING_COST = 32;
const SEQUENCE_LENGTH = 16;
const SIGNAL_LENGTH = 512;

/** The name under which a dimension that is not a number is set: its symbol, or `input[axis]`. */
function dimName(input: ValueInfo, axis: number): string {
  const dim: Dim | undefined = input.dims?.[axis];
  return typeof dim === 'string' ? dim : `${input.name}[${String(axis)}]`;
}

function guessSize(input: ValueInfo, dims: Dim[], axis: number): number {
  const symbol = String(dims[axis] ?? '');
  if (/batch/i.test(symbol)) return 1;
  // An empty cache, as at a decoder's first step. "past + new" is a whole sequence.
  if (/past/i.test(symbol) && !symbol.includes('+')) return 0;
  if (/channel/i.test(symbol)) return 3;
  if (/height|width/i.test(symbol)) return 224;
  if (/samples/i.test(symbol)) return 16000;
  if (/seq|len|token|time/i.test(symbol)) return SEQUENCE_LENGTH;
  if (axis === 0 && dims.length > 1) return 1;
  // A recurrent state is layers by batch by size, and a row of floats of any length is a signal.
  if (isState(input.name)) return 1;
  if (dims.length === 2 && isFloat(input.type) && axis === 1) return SIGNAL_LENGTH;
  if (dims.length !== 4 || /past|mask/i.test(input.name)) return SEQUENCE_LENGTH;
  return axis === 1 && typeof dims[3] !== 'number' ? 3 : 224;
}

/** A size for each dimension of the inputs that is not a number. */
export function defaultDims(inputs: readonly ValueInfo[]): Record<string, number> {
  const sizes = new Map<string, number>();
  for (const input of inputs) {
    input.dims?.forEach((dim, axis, dims) => {
      const name = dimName(input, axis);
      if (typeof dim !== 'number' && !sizes.has(name)) sizes.set(name, guessSize(input, dims, axis));
    });
  }
  return Object.fromEntries(sizes);
}

/** The sizes that these values give to the dimensions that are not numbers. */
export function dimsOfValues(inputs: readonly ValueInfo[], values: Record<string, Value>): Record<string, number> {
  return Object.fromEntries(
    inputs.flatMap((input) => {
      const value = values[input.name];
      if (!isTensor(value) || value.dims.length !== input.dims?.length) return [];
      return input.dims.flatMap((dim, axis) =>
        typeof dim === 'number' ? [] : [[dimName(input, axis), value.dims[axis]]],
      );
    }),
  );
}

export function resolveDims(input: ValueInfo, sizes: Record<string, number>): number[] {
  return input.dims?.map((dim, axis) => (typeof dim === 'number' ? dim : sizes[dimName(input, axis)])) ?? [1];
}

function elementRule(name: string, type: ElementType, dims: number[]): (index: number) => number {
  let state = Array.from(name).reduce((hash, character) => Math.imul(hash, 31) + character.charCodeAt(0), 7) | 1;
  const random = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  const isSingle = elementCount(dims) === 1;
  if (/use_cache|token_type|segment/i.test(name)) return () => 0;
  if (/mask/i.test(name) || type === 'bool') return () => 1;
  if (isFloat(type)) return random;
  if (/position/i.test(name)) return (index) => index % (dims.at(-1) ?? 1);
  if (isSampleRate(name)) return () => 16000;
  if (/ids|token/i.test(name)) return () => 1 + Math.floor(random() * 99);
  if (type.endsWith('int8') && !isSingle) return () => Math.floor(random() * 256);
  // Valid as a count, a divisor, and an index into all but the shortest axes.
  return () => 1;
}

async function generateTensor(
  name: string,
  type: ElementType,
  dims: number[],
  room: { elements: number },
): Promise<Tensor> {
  const length = isEncoded(type) ? elementCount(dims) : dataLength(type, dims);
  room.elements -= type === 'string' ? length * STRING_COST : length;
  if (!(room.elements >= 0)) {
    throw new OnnxLensError('limit', `Input "${name}": the shape ${formatDims(dims)} is too large to generate`);
  }
  if (type === 'string') return { type, dims, data: new Array<string>(length).fill('text') };
  const rule = elementRule(name, type, dims);
  const numbers = new Float32Array(length);
  for (let i = 0; i < length; i++) numbers[i] = rule(i);
  return isEncoded(type) ? cast({ type: 'float32', dims, data: numbers }, type) : fromNumbers(type, dims, numbers);
}

async function generateInput(
  input: ValueInfo,
  sizes: Record<string, number>,
  room: { elements: number },
): Promise<Value> {
  const { name, type } = input;
  if (type.startsWith('optional')) return null;
  if (type.startsWith('map')) return new Map();
  const element = /^sequence<(.*)>$/.exec(type)?.[1];
  if (element) return [await generateInput({ name, type: element, dims: null }, sizes, room)];
  return generateTensor(name, isElementType(type) ? type : 'float32', resolveDims(input, sizes), room);
}

/** Generates the inputs that `given` lacks. Sizes come from `dims`, else from the given values, else from a guess. */
export async function completeInputs(
  inputs: readonly ValueInfo[],
  given: Record<string, Value> = {},
  dims: Record<string, number> = {},
): Promise<Record<string, Value>> {
  const sizes = { ...defaultDims(inputs), ...dimsOfValues(inputs, given), ...dims };
  const room = { elements: MAX_ELEMENTS };
  const entries: [string, Value][] = [];
  for (const input of inputs) {
    entries.push([
      input.name,
      Object.hasOwn(given, input.name) ? given[input.name] : await generateInput(input, sizes, room),
    ]);
  }
  return Object.fromEntries(entries);
}
