// Fits a value from a file or the keyboard to a model's input, where that loses nothing but float precision.
import { invalidInput, OnnxLensError, type ErrorCode } from '../errors.ts';
import { cast } from '../codec.ts';
import type { Dim, ElementType, Tensor, Value, ValueInfo } from '../types.ts';
import { elementCount, isElementType, isFloat, isTensor, toNumbers } from './values.ts';
import { formatCount, formatDims, formatElement, formatNames } from './format.ts';
import { parseNumbers, parseStrings } from './typed-numbers.ts';

function invalid(input: ValueInfo, cause: string, code: ErrorCode = 'invalid-input'): OnnxLensError {
  return new OnnxLensError(code, `Input "${input.name}": ${cause}`);
}

function accepts(declared: readonly Dim[], dims: readonly number[]): boolean {
  return (
    declared.length === dims.length && declared.every((dim, axis) => typeof dim !== 'number' || dim === dims[axis])
  );
}

/** Adds or drops leading ones, or folds a flat list. A table is never refolded: it may be transposed. */
function fitDims(input: ValueInfo, dims: readonly number[]): readonly number[] {
  const declared = input.dims;
  if (!declared) return dims;
  const missing = declared.length - dims.length;
  const padded = missing >= 0 ? [...new Array<number>(missing).fill(1), ...dims] : dims.slice(-missing);
  const count = elementCount(dims);
  if (accepts(declared, padded) && elementCount(padded) === count) return padded;

  const fixed = elementCount(declared.filter((dim) => typeof dim === 'number'));
  const free = declared.map((dim) => typeof dim !== 'number').lastIndexOf(true);
  const folded = declared.map((dim, axis) => (typeof dim === 'number' ? dim : axis === free ? count / fixed : 1));
  if (!folded.every(Number.isInteger) || elementCount(folded) !== count) {
    const needed = `${free < 0 ? '' : 'a multiple of '}${formatCount(fixed, 'value')}`;
    throw invalid(input, `its shape ${formatDims(declared)} takes ${needed}, not ${String(count)}`);
  }
  const withoutOnes = (shape: readonly number[]) => shape.filter((dim) => dim !== 1).join();
  if (dims.length <= 1 || withoutOnes(dims) === withoutOnes(folded)) return folded;
  throw invalid(input, `its shape is ${formatDims(declared)}, but the values have the shape ${formatDims(dims)}`);
}

async function fitType(input: ValueInfo, tensor: Tensor, type: ElementType): Promise<Tensor> {
  if (tensor.type === type) return tensor;
  if ([type, tensor.type].some((name) => name === 'string' || name.startsWith('complex'))) {
    throw invalid(input, `it takes ${type}, not ${tensor.type}`);
  }
  const converted = await cast(tensor, type);
  const after = toNumbers(converted);
  const changed = toNumbers(tensor).findIndex((value, i) =>
    isFloat(type) ? Number.isFinite(value) && !Number.isFinite(after[i]) : value !== after[i],
  );
  if (changed >= 0) throw invalid(input, `${formatElement(tensor, changed, 15)} does not fit its type, ${type}`);
  return converted;
}

export async function fitToInput(input: ValueInfo, value: Value): Promise<Value> {
  if (!isTensor(value) || !isElementType(input.type)) return value;
  return fitType(input, { ...value, dims: fitDims(input, value.dims) }, input.type);
}

/** Typed or pasted text as the value of an input. */
export async function parseInput(input: ValueInfo, text: string): Promise<Value> {
  const { type, dims } = input;
  const count = dims?.every((dim) => typeof dim === 'number') ? elementCount(dims) : undefined;
  let tensor: Tensor;
  try {
    tensor = type === 'string' ? parseStrings(text) : parseNumbers(text, count);
  } catch (error) {
    throw error instanceof OnnxLensError ? invalid(input, error.message, error.code) : error;
  }
  // Without brackets, lines are only a way to lay a list out, except for a matrix, which they could transpose.
  const isMatrix = dims?.filter((dim) => dim !== 1).length === 2;
  if (dims && !isMatrix && !/[[(]/.test(text)) tensor = { ...tensor, dims: [tensor.data.length] };
  return fitToInput(input, tensor);
}

/** One model's feeds for another, matched by name or else by position, in the other's types. */
export async function sameInputs(
  inputs: readonly ValueInfo[],
  feeds: Record<string, Value>,
): Promise<Record<string, Value>> {
  const names = Object.keys(feeds);
  const byName = inputs.every(({ name }) => names.includes(name));
  if (!byName && (names.length !== inputs.length || inputs.some(({ name }) => names.includes(name)))) {
    const [ours, theirs] = [names, inputs.map(({ name }) => name)].map(formatNames);
    throw invalidInput(`The two models take different inputs: ${ours} against ${theirs}`);
  }
  const fitted = inputs.map(
    async (input, i) => [input.name, await fitToInput(input, feeds[byName ? input.name : names[i]])] as const,
  );
  return Object.fromEntries(await Promise.all(fitted));
}
