import { refuse } from '../checks.ts';
import { invalidInput, quote } from '../errors.ts';
import type { Tensor, TraceStep, Value } from '../types.ts';
import { checkValue } from '../values.ts';
import { elementCount, forEachChunk, sameDims, tensorsIn, toNumbers } from './values.ts';
import { formatDims, formatNames } from './format.ts';

/** What a live trace and a saved one have in common. */
export interface TraceValues {
  readonly steps: readonly TraceStep[];
  value(name: string, options?: { iteration?: number }): Promise<Value>;
  /** Where it is missing, every value can be had. */
  has?(name: string, options?: { iteration?: number }): boolean;
}

export interface CompareOptions {
  /** The largest `relativeError` that counts as agreement. The default is 0.001. */
  tolerance?: number;
  signal?: AbortSignal;
  onProgress?: (progress: { done: number; total: number }) => void;
}

export interface Difference {
  /** The largest absolute difference; infinite where only one side is NaN or infinite, or the shapes differ. */
  maxError: number;
  /** `maxError` over the largest finite magnitude in the reference. */
  relativeError: number;
  /** Over the elements that are finite on both sides; null if the values cannot be lined up. */
  cosine: number | null;
  /** Why the error is infinite. */
  mismatch?: string;
}

export interface ValueComparison extends Difference {
  name: string;
  op: string;
  sources: string[];
  iteration?: number;
}

export interface Comparison {
  tolerance: number;
  /** Every value that both sides have under one name, in the order the trace made them. */
  values: ValueComparison[];
  /** The first value past the tolerance. */
  first: ValueComparison | null;
  /** The value with the largest relative error; null if all are equal. */
  worst: ValueComparison | null;
  /** Of those that differ, the one with the lowest cosine, which a few outliers hardly move. */
  leastSimilar: ValueComparison | null;
  /** Names of the trace's values that the reference lacks. */
  unmatched: string[];
}

export const DEFAULT_TOLERANCE = 1e-3;

function mismatched(mismatch: string): Difference {
  return { maxError: Infinity, relativeError: Infinity, cosine: null, mismatch };
}

/** Complex numbers are compared part by part. */
function asReal(tensor: Tensor): Tensor {
  return tensor.type.startsWith('complex')
    ? { type: 'float64', dims: [tensor.data.length], data: tensor.data }
    : tensor;
}

class Sums {
  maxError = 0;
  largest = 0;
  dot = 0;
  squares = 0;
  referenceSquares = 0;
  notFinite = 0;

  add(values: Float64Array, references: Float64Array): void {
    for (let i = 0; i < values.length; i++) {
      const a = values[i];
      const b = references[i];
      if (Number.isFinite(a) && Number.isFinite(b)) {
        this.maxError = Math.max(this.maxError, Math.abs(a - b));
        this.largest = Math.max(this.largest, Math.abs(b));
        this.dot += a * b;
        this.squares += a * a;
        this.referenceSquares += b * b;
      } else if (!Object.is(a, b)) this.notFinite++;
    }
  }

  /** Doubles cannot tell large 64-bit integers apart. */
  addExactErrors(values: BigInt64Array | BigUint64Array, references: BigInt64Array | BigUint64Array): void {
    for (let i = 0; i < values.length; i++) {
      if (values[i] !== references[i])
        this.maxError = Math.max(this.maxError, Math.abs(Number(values[i] - references[i])));
    }
  }

  result(): Difference {
    const norms = Math.sqrt(this.squares) * Math.sqrt(this.referenceSquares);
    const cosine = norms > 0 ? Math.max(-1, Math.min(1, this.dot / norms)) : Number(this.maxError === 0);
    if (this.notFinite)
      return {
        ...mismatched(`NaN or infinity on one side only, in ${String(this.notFinite)} of the elements`),
        cosine,
      };
    // Against a reference of zeros, the absolute error stands in.
    return { maxError: this.maxError, relativeError: this.maxError / (this.largest || 1), cosine };
  }
}

function isWide(data: Tensor['data']): data is BigInt64Array | BigUint64Array {
  return data instanceof BigInt64Array || data instanceof BigUint64Array;
}

/** The keys of the maps in a value, which its tensors do not show. */
function keysIn(value: unknown): string[] {
  if (value instanceof Map) return [...value].flatMap(([key, entry]) => [String(key), ...keysIn(entry)]);
  return Array.isArray(value) ? value.flatMap(keysIn) : [];
}

export async function compareValues(value: Value, reference: Value, signal?: AbortSignal): Promise<Difference> {
  const [tensors, references] = [tensorsIn(value), tensorsIn(reference)];
  const [keys, referenceKeys] = [keysIn(value), keysIn(reference)];
  // A map may be compared with a plain tensor of its numbers.
  if (keys.length && referenceKeys.length && !sameDims(keys, referenceKeys)) return mismatched('the keys differ');
  if (tensors.length !== references.length) {
    return mismatched(`${String(tensors.length)} tensors against ${String(references.length)}`);
  }
  const sums = new Sums();
  for (const [index, tensor] of tensors.entries()) {
    const other = references[index];
    const withoutOnes = ({ dims }: Tensor) => dims.filter((dim) => dim !== 1);
    if (!sameDims(withoutOnes(tensor), withoutOnes(other))) {
      return mismatched(`shape ${formatDims(tensor.dims)} against ${formatDims(other.dims)}`);
    }
    const [a, b] = [asReal(tensor), asReal(other)];
    if (elementCount(a.dims) !== elementCount(b.dims)) return mismatched(`${tensor.type} against ${other.type}`);
    if (a.type === 'string' || b.type === 'string') {
      if (Array.from<unknown>(a.data).some((item, i) => item !== b.data[i])) return mismatched('the strings differ');
      continue;
    }
    if (isWide(a.data) && isWide(b.data)) sums.addExactErrors(a.data, b.data);
    await forEachChunk(
      a,
      (numbers, offset) => {
        sums.add(numbers, toNumbers(b, offset, offset + numbers.length));
      },
      signal,
    );
  }
  return sums.result();
}

/** The same comparison, judged by another tolerance. */
export function withTolerance(comparison: Omit<Comparison, 'tolerance' | 'first'>, tolerance: number): Comparison {
  if (!(tolerance >= 0)) throw invalidInput('The tolerance must be a number, zero or more');
  return {
    ...comparison,
    tolerance,
    first: comparison.values.find((value) => value.relativeError > tolerance) ?? null,
  };
}

function isTrace(reference: TraceValues | Record<string, Value>): reference is TraceValues {
  return typeof reference.value === 'function';
}

function valuesMadeBy(trace: TraceValues) {
  return trace.steps
    .flatMap(({ op, sources, iteration, outputs }) =>
      outputs.map(({ name }) => ({ name, op, sources, ...(iteration === undefined ? {} : { iteration }) })),
    )
    .filter(({ name, iteration }) => name && (trace.has?.(name, { iteration }) ?? true));
}

/** Compares each value of a trace with the one of the same ONNX name in another trace, or in a record of tensors. */
export async function compare(
  trace: TraceValues,
  reference: TraceValues | Record<string, Value>,
  { tolerance = DEFAULT_TOLERANCE, signal, onProgress }: CompareOptions = {},
): Promise<Comparison> {
  if (Object(trace) !== trace || typeof trace.value !== 'function') refuse('what is compared', 'a trace', trace);
  if (Object(reference) !== reference) refuse('the reference', 'a trace or a record of values', reference);
  const keyOf = ({ name, iteration = 0 }: { name: string; iteration?: number }) => `${String(iteration)}:${name}`;
  const offered = isTrace(reference) ? valuesMadeBy(reference) : Object.keys(reference).map((name) => ({ name }));
  const offeredKeys = new Set(offered.map(keyOf));
  const made = valuesMadeBy(trace);
  // A damaged file could name one large value any number of times.
  const pending = new Set(offeredKeys);
  const shared = made.filter((value) => pending.delete(keyOf(value)));
  if (shared.length === 0) {
    const [ours, theirs] = [made, offered].map((values) => formatNames(values.map(({ name }) => name)));
    throw invalidInput(`No value has the same name on both sides: ${ours} against ${theirs}`);
  }

  const values: ValueComparison[] = [];
  for (const entry of shared) {
    const { name, iteration } = entry;
    const expected = isTrace(reference)
      ? await reference.value(name, { iteration })
      : checkValue(`the reference's ${quote(name)}`, reference[name]);
    values.push({ ...entry, ...(await compareValues(await trace.value(name, { iteration }), expected, signal)) });
    onProgress?.({ done: values.length, total: shared.length });
  }
  const highest = (figure: (value: ValueComparison) => number) =>
    values.reduce<ValueComparison | null>(
      (most, value) => (value.relativeError > 0 && figure(value) > (most ? figure(most) : -Infinity) ? value : most),
      null,
    );
  const [worst, leastSimilar] = [
    highest(({ relativeError }) => relativeError),
    highest(({ cosine }) => -(cosine ?? Infinity)),
  ];
  const unmatched = [...new Set(made.filter((value) => !offeredKeys.has(keyOf(value))).map(({ name }) => name))];
  return withTolerance({ values, worst, leastSimilar, unmatched }, tolerance);
}
