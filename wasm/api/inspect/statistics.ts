import type { Tensor, TraceStep, ValueStatistics } from '../types.ts';
import { elementCount, forEachChunk } from './values.ts';

export type Statistics = Pick<ValueStatistics, 'min' | 'max' | 'mean' | 'nan' | 'inf' | 'zeros'>;

/** The same figures that a trace holds, for a tensor from anywhere. */
export async function statisticsOf(tensor: Tensor, signal?: AbortSignal): Promise<Statistics> {
  const found = { min: Infinity, max: -Infinity, sum: 0, nan: 0, inf: 0, zeros: 0 };
  await forEachChunk(
    tensor,
    (numbers) => {
      for (const value of numbers) {
        if (Number.isFinite(value)) {
          if (value < found.min) found.min = value;
          if (value > found.max) found.max = value;
          if (value === 0) found.zeros++;
          found.sum += value;
        } else if (Number.isNaN(value)) found.nan++;
        else found.inf++;
      }
    },
    signal,
  );
  const { min, max, sum, ...counts } = found;
  const finite = tensor.type === 'string' ? 0 : elementCount(tensor.dims) - counts.nan - counts.inf;
  return finite ? { min, max, mean: sum / finite, ...counts } : { min: null, max: null, mean: null, ...counts };
}

/** The figures of all of a step's outputs taken together. */
export function stepStatistics({ outputs }: TraceStep): Statistics {
  if (outputs.length === 1) return outputs[0];
  const all: Statistics = { min: null, max: null, mean: null, nan: 0, inf: 0, zeros: 0 };
  let counted = 0;
  for (const { dims, min, max, mean, nan, inf, zeros } of outputs) {
    all.nan += nan;
    all.inf += inf;
    all.zeros += zeros;
    if (min === null || max === null || mean === null) continue;
    const finite = Math.max(1, elementCount(dims) - nan - inf);
    all.min = Math.min(all.min ?? min, min);
    all.max = Math.max(all.max ?? max, max);
    all.mean = ((all.mean ?? 0) * counted + mean * finite) / (counted + finite);
    counted += finite;
  }
  return all;
}

/** Counts of the finite elements in `bins` equal parts of `min` to `max`. */
export async function histogram(tensor: Tensor, min: number, max: number, bins: number, signal?: AbortSignal) {
  const counts = new Array<number>(bins).fill(0);
  // The width of the whole float64 range overflows, and half that of the smallest is zero.
  const scale = Number.isFinite(max - min) ? 1 : 0.5;
  const [low, width] = [min * scale, max * scale - min * scale || 1];
  await forEachChunk(
    tensor,
    (numbers) => {
      for (const value of numbers) {
        if (Number.isFinite(value)) counts[Math.min(bins - 1, Math.floor(((value * scale - low) / width) * bins))]++;
      }
    },
    signal,
  );
  return counts;
}

/** The `k` largest elements, largest first, leaving out NaN. */
export async function topK(tensor: Tensor, k: number, signal?: AbortSignal) {
  const best: { index: number; value: number }[] = [];
  await forEachChunk(
    tensor,
    (numbers, offset) => {
      for (let i = 0; i < numbers.length; i++) {
        const value = numbers[i];
        if (Number.isNaN(value) || (best.length === k && (k === 0 || value <= best[k - 1].value))) continue;
        const place = best.findIndex((entry) => entry.value < value);
        best.splice(place < 0 ? best.length : place, 0, { index: offset + i, value });
        if (best.length > k) best.pop();
      }
    },
    signal,
  );
  return best;
}

export function totalTime(steps: readonly TraceStep[]): number {
  return steps.reduce((sum, step) => sum + step.ms, 0);
}

/** Slowest first. */
export function timeByOperator(steps: readonly TraceStep[]): { op: string; count: number; ms: number }[] {
  const totals = new Map<string, { op: string; count: number; ms: number }>();
  for (const { op, ms } of steps) {
    const total = totals.get(op) ?? { op, count: 0, ms: 0 };
    total.count++;
    total.ms += ms;
    totals.set(op, total);
  }
  return [...totals.values()].sort((a, b) => b.ms - a.ms);
}
