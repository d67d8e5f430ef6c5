// Scores as probabilities with names.
import type { Tensor } from 'onnxlens';
import { elementCount, formatCount, toNumbers } from 'onnxlens/inspect';
import type { Ranked } from './types.ts';

export const sigmoid = (score: number) => 1 / (1 + Math.exp(-score));

/** One run along the last axis. */
export function rowOf(tensor: Tensor, row: number): Float64Array {
  const width = tensor.dims.at(-1) ?? 1;
  return toNumbers(tensor, row * width, (row + 1) * width);
}

export function rowsOf(tensor: Tensor, width = tensor.dims.at(-1) ?? 1): Float64Array[] {
  const numbers = toNumbers(tensor);
  return Array.from({ length: elementCount(tensor.dims) / width }, (_, row) =>
    numbers.subarray(row * width, (row + 1) * width),
  );
}

export function areFractions(scores: Float64Array): boolean {
  return scores.every((score) => score >= 0 && score <= 1);
}

export function isDistribution(scores: Float64Array): boolean {
  return areFractions(scores) && Math.abs(scores.reduce((sum, score) => sum + score, 0) - 1) < 0.01;
}

export function softmax(scores: Float64Array): Float64Array {
  const largest = scores.reduce((most, score) => Math.max(most, score), -Infinity);
  const powers = scores.map((score) => Math.exp(score - largest));
  const total = powers.reduce((sum, power) => sum + power, 0);
  return powers.map((power) => power / total);
}

/** The likeliest first. */
export function ranked(probabilities: Float64Array, count: number, labelOf: (index: number) => string): Ranked[] {
  const best: number[] = [];
  for (const [index, probability] of probabilities.entries()) {
    if (best.length >= count && !(probability > probabilities[best[count - 1]])) continue;
    const place = best.findIndex((other) => probabilities[other] < probability);
    best.splice(place < 0 ? best.length : place, 0, index);
    best.length = Math.min(best.length, count);
  }
  return best.map((index) => ({ index, label: labelOf(index), probability: probabilities[index] }));
}

/** A list of another length is not used, since each name could be off by one. `caveat` then says so. */
export function naming(labels: readonly string[] | undefined, count: number) {
  const fits = labels?.length === count;
  return {
    labelOf: (index: number) => (fits ? labels.at(index) : undefined) ?? `class ${String(index)}`,
    caveat:
      labels && !fits
        ? `; the list of ${formatCount(labels.length, 'label')} does not fit ${String(count)} classes`
        : '',
  };
}
