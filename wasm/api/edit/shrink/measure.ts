// The error of a model's outputs against the original's.
import type { Program, Tensor, Value } from 'onnxlens';
import { elementCount, isFloat, tensorsIn, toNumbers } from 'onnxlens/inspect';
import { meanErrors, type SampleErrors } from './bound.ts';
import type { GroupedSample } from './samples.ts';

/** Stands for an error that is not finite, and keeps sums of errors so. */
export const WORST_ERROR = 1000;
const PIECE = 1 << 16;

/** A sample, and what the original made of it. */
export interface Case extends GroupedSample {
  outputs: Record<string, Value>;
}

export interface Measurement {
  /** For each output, the mean over the samples. */
  errors: number[];
  /** The worst of them. */
  error: number;
  samples: SampleErrors[];
}

function forEachPair(actual: Tensor[], expected: Tensor[], visit: (a: Float64Array, b: Float64Array) => void): void {
  expected.forEach((tensor, index) => {
    const count = elementCount(tensor.dims);
    for (let start = 0; start < count; start += PIECE) {
      const end = Math.min(count, start + PIECE);
      visit(toNumbers(actual[index], start, end), toNumbers(tensor, start, end));
    }
  });
}

function normRatio(actual: Tensor[], expected: Tensor[]): number {
  let [difference, norm] = [0, 0];
  forEachPair(actual, expected, (got, wanted) => {
    for (let i = 0; i < wanted.length; i++) {
      // An infinity or a NaN that the original has too, as in masked scores, is no error.
      if (!Number.isFinite(wanted[i]) && Object.is(got[i], wanted[i])) continue;
      difference += (got[i] - wanted[i]) ** 2;
      norm += wanted[i] ** 2;
    }
  });
  if (!Number.isFinite(difference)) return WORST_ERROR;
  return norm > 0 ? Math.min(Math.sqrt(difference / norm), WORST_ERROR) : Math.sign(difference);
}

function shareChanged(actual: Tensor[], expected: Tensor[]): number {
  let [changed, count] = [0, 0];
  expected.forEach(({ data }, index) => {
    for (let i = 0; i < data.length; i++) if (data[i] !== actual[index].data[i]) changed++;
    count += data.length;
  });
  return changed / Math.max(count, 1);
}

/** The norm of the difference over that of the original; for labels, the share that change. Another shape is 1. */
function errorOf(actualValue: Value, expectedValue: Value): number {
  const [actual, expected] = [tensorsIn(actualValue), tensorsIn(expectedValue)];
  const shapes = (tensors: Tensor[]) => JSON.stringify(tensors.map(({ dims }) => dims));
  if (shapes(actual) !== shapes(expected)) return 1;
  return expected.some(({ type }) => isFloat(type)) ? normRatio(actual, expected) : shareChanged(actual, expected);
}

export async function runCase(program: Program, sample: GroupedSample, signal?: AbortSignal): Promise<Case> {
  return { ...sample, outputs: await program.run<Value>(sample.feeds, { signal }) };
}

export async function measure(
  program: Program,
  cases: readonly Case[],
  signal?: AbortSignal,
  onCase?: (done: number) => void,
): Promise<Measurement> {
  const runs: SampleErrors[] = [];
  for (const expected of cases) {
    onCase?.(runs.length);
    const { outputs } = await runCase(program, expected, signal);
    const errors = program.outputs.map(({ name }) => errorOf(outputs[name], expected.outputs[name]));
    runs.push({ group: expected.group, errors });
  }
  const errors = meanErrors(runs);
  return { errors, error: Math.max(0, ...errors), samples: runs };
}

/** If every output is labels, how many the smallest has in these cases. */
export function labelCount(cases: readonly Case[]): number | undefined {
  const outputs = Object.keys(cases[0].outputs).map((name) => cases.flatMap(({ outputs }) => tensorsIn(outputs[name])));
  if (outputs.flat().some(({ type }) => isFloat(type))) return undefined;
  return Math.min(...outputs.map((tensors) => tensors.reduce((sum, { dims }) => sum + elementCount(dims), 0)));
}
