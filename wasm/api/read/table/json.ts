// JSON of `{ input: values }`.
import { tensor, type NestedArray, type Value, type ValueInfo } from 'onnxlens';
import { fitToInput, formatNames, parseInput } from 'onnxlens/inspect';
import { badInput } from '../errors.ts';
import { isObject, numbersIn, type JsonObject } from '../text-files.ts';
import type { Reading } from '../types.ts';
import { nameKey } from './grid.ts';

async function numbersOf(input: ValueInfo, values: unknown, notes: Set<string>): Promise<Value> {
  const written = JSON.stringify([values], (_, item: unknown) => {
    if (item === null) notes.add(`null in "${input.name}" was read as NaN`);
    if (input.type.includes('int') && Number.isInteger(item) && !Number.isSafeInteger(item))
      throw badInput(`Input "${input.name}": JSON rounds integers beyond 2⁵³; put them in quotation marks`);
    return item ?? 'nan';
  });
  return parseInput(input, (Array.isArray(values) ? written.slice(1, -1) : written).replaceAll(',', ', '));
}

async function valueOf(input: ValueInfo, values: unknown, notes: Set<string>): Promise<Value> {
  if (isObject(values) && input.type.startsWith('map')) {
    const keyOf = (key: string) => (input.type.startsWith('map<string') || !/^-?\d+$/.test(key) ? key : BigInt(key));
    return new Map(Object.entries(values).map(([key, value]) => [keyOf(key), value as number | string]));
  }
  // This is the form in which `onnxlens run --json` prints a tensor.
  if (isObject(values) && Array.isArray(values.data)) {
    const flat = await valueOf({ ...input, dims: null }, values.data, notes);
    const { type, data } = flat as ReturnType<typeof tensor>;
    return fitToInput(input, { type, data, dims: numbersIn(values.dims) ?? [data.length] });
  }
  if (isObject(values)) throw badInput(`Input "${input.name}": give a value or a list, not an object`);
  return input.type === 'string' ? fitToInput(input, tensor(values as NestedArray)) : numbersOf(input, values, notes);
}

/** Keys match inputs as the columns of a table do. */
export async function readObject(inputs: readonly ValueInfo[], object: JsonObject): Promise<Reading> {
  const notes = new Set<string>();
  const feeds = new Map<string, Value>();
  const strays: string[] = [];
  for (const [key, values] of Object.entries(object)) {
    const input = inputs.find(({ name }) => name === key) ?? inputs.find(({ name }) => nameKey(name) === nameKey(key));
    if (input && feeds.has(input.name)) throw badInput(`"${key}" gives the input "${input.name}" a second time`);
    if (input) feeds.set(input.name, await valueOf(input, values, notes));
    else strays.push(key);
  }
  if (feeds.size === 0 || (strays.length > 0 && feeds.size < inputs.length))
    throw badInput(
      `no input is called ${formatNames(strays)}; the inputs are ${formatNames(inputs.map(({ name }) => name))}`,
    );
  if (strays.length > 0) notes.add(`${formatNames(strays)} went to no input`);
  return { feeds: Object.fromEntries(feeds), notes: [...notes] };
}
