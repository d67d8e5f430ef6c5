// How far one value is from another.
import type { Tensor, Value } from '../../types.ts';
import { formatDims } from '../format.ts';
import { pace } from '../pace.ts';
import { elementCount, sameDims, tensorsIn, toNumbers } from '../values.ts';
import type { Difference } from './types.ts';

export interface Measurement {
  difference: Difference;
  /** The length of the difference over that of the reference, as vectors. One outlier moves it little. */
  rmsError: number;
}

export const NO_DIFFERENCE: Measurement = { difference: { maxError: 0, relativeError: 0, cosine: 1 }, rmsError: 0 };

const CHUNK = 1 << 16;
/** What a cast to bfloat16, the coarsest type of an input, may change. */
const CAST_ERROR = 2 ** -8;

function mismatched(mismatch: string, cosine: number | null = null): Measurement {
  return { difference: { maxError: Infinity, relativeError: Infinity, cosine, mismatch }, rmsError: Infinity };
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
  errorSquares = 0;
  notFinite = 0;

  add(values: Float32Array | Float64Array, references: Float32Array | Float64Array): void {
    // Locals stay in registers, and this loop sees every element of a run.
    let { maxError, largest, dot, squares, referenceSquares, errorSquares } = this;
    for (let i = 0; i < values.length; i++) {
      const a = values[i];
      const b = references[i];
      const error = Math.abs(a - b);
      if (error < Infinity || (Number.isFinite(a) && Number.isFinite(b))) {
        if (error > maxError) maxError = error;
        if (Math.abs(b) > largest) largest = Math.abs(b);
        dot += a * b;
        squares += a * a;
        referenceSquares += b * b;
        errorSquares += error * error;
      } else if (!Object.is(a, b)) this.notFinite++;
    }
    Object.assign(this, { maxError, largest, dot, squares, referenceSquares, errorSquares });
  }

  /** Doubles cannot tell large 64-bit integers apart. */
  addExactErrors(values: BigInt64Array | BigUint64Array, references: BigInt64Array | BigUint64Array): void {
    for (let i = 0; i < values.length; i++) {
      if (values[i] !== references[i])
        this.maxError = Math.max(this.maxError, Math.abs(Number(values[i] - references[i])));
    }
  }

  result(): Measurement {
    const { maxError, notFinite } = this;
    const norms = Math.sqrt(this.squares) * Math.sqrt(this.referenceSquares);
    const cosine = norms > 0 ? Math.max(-1, Math.min(1, this.dot / norms)) : Number(maxError === 0);
    if (notFinite)
      return mismatched(`NaN or infinity on one side only, in ${String(notFinite)} of the elements`, cosine);
    // Against a reference of zeros, the absolute error stands in.
    const relativeError = maxError / (this.largest || 1);
    // So does the largest error, where the squares overflow or vanish.
    const rmsError = Math.sqrt(this.errorSquares / this.referenceSquares);
    return {
      difference: { maxError, relativeError, cosine },
      rmsError: rmsError > 0 && rmsError < Infinity ? rmsError : relativeError,
    };
  }
}

/** Axes of length 1 do not count. */
export function haveLikeShapes(a: Pick<Tensor, 'dims'>, b: Pick<Tensor, 'dims'>): boolean {
  return sameDims(
    a.dims.filter((dim) => dim !== 1),
    b.dims.filter((dim) => dim !== 1),
  );
}

function chunkOf(tensor: Tensor, start: number): Float32Array | Float64Array {
  const end = Math.min(elementCount(tensor.dims), start + CHUNK);
  return tensor.data instanceof Float32Array ? tensor.data.subarray(start, end) : toNumbers(tensor, start, end);
}

function isWide(data: Tensor['data']): data is BigInt64Array | BigUint64Array {
  return data instanceof BigInt64Array || data instanceof BigUint64Array;
}

/** The keys of the maps in a value, which its tensors do not show. */
function keysIn(value: unknown): string[] {
  if (value instanceof Map) return [...value].flatMap(([key, entry]) => [String(key), ...keysIn(entry)]);
  return Array.isArray(value) ? value.flatMap(keysIn) : [];
}

export async function measure(value: Value, reference: Value, signal?: AbortSignal): Promise<Measurement> {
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
    if (!haveLikeShapes(tensor, other)) {
      return mismatched(`shape ${formatDims(tensor.dims)} against ${formatDims(other.dims)}`);
    }
    const [a, b] = [asReal(tensor), asReal(other)];
    if (elementCount(a.dims) !== elementCount(b.dims)) return mismatched(`${tensor.type} against ${other.type}`);
    if (a.type === 'string' || b.type === 'string') {
      if (Array.from<unknown>(a.data).some((item, i) => item !== b.data[i])) return mismatched('the strings differ');
      continue;
    }
    if (isWide(a.data) && isWide(b.data)) sums.addExactErrors(a.data, b.data);
    for (let start = 0; start < elementCount(a.dims); start += CHUNK) {
      sums.add(chunkOf(a, start), chunkOf(b, start));
      await pace(signal);
    }
  }
  return sums.result();
}

/** Whether two models were fed the same, allowing for the rounding of a narrower float type. */
export async function isSameInput(ours: Value, theirs: Value): Promise<boolean> {
  const typeOf = (value: Value) => tensorsIn(value).at(0)?.type;
  return (await compareValues(ours, theirs)).relativeError <= (typeOf(ours) === typeOf(theirs) ? 0 : CAST_ERROR);
}

export async function compareValues(value: Value, reference: Value, signal?: AbortSignal): Promise<Difference> {
  return (await measure(value, reference, signal)).difference;
}
