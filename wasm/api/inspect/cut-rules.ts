// The tolerance of a cut-out case: wide enough for another runtime's rounding, and far too narrow for a fault.
import type { Tensor } from '../types.ts';
import type { TestRules } from './mismatch.ts';
import { isFloat, toNumbers } from './values.ts';
import { DEFAULT_RULES } from './verdict.ts';

/** What rounding may add to an element, as a share of the tensor's largest magnitude. */
const ROUNDING: Partial<Record<string, number>> = { float16: 2e-3, bfloat16: 2e-2 };
const FLOAT32_ROUNDING = 5e-5;
/** The largest magnitude counts as at most this many medians, or a mask's -10,000 would excuse everything. */
const MOST_MEDIANS = 200;
const SAMPLES = 10_000;
/** Another runtime may round several times worse than the two ways of onnxlens differ. */
const MARGIN = 4;
/** Fusion that moves an output by more than this share is a fault, which the case is there to show. */
const MOST_SHARE = 0.02;

function magnitudeOf(tensor: Tensor): number {
  const sizes = toNumbers(tensor)
    .map(Math.abs)
    .filter((size) => size > 0 && size < Infinity);
  const stride = Math.ceil(sizes.length / SAMPLES);
  const sample = sizes.filter((_, index) => index % stride === 0).sort();
  return Math.min(
    sizes.reduce((a, b) => Math.max(a, b), 0),
    MOST_MEDIANS * (sample.at(sample.length / 2) ?? 0),
  );
}

/** The `atol` with which `actual` would just pass. */
function neededFor(actual: Tensor, expected: Tensor, rtol: number): number {
  const got = toNumbers(actual);
  return toNumbers(expected).reduce((most, wanted, index) => {
    const excess = Math.abs(got[index] - wanted) - rtol * Math.abs(wanted);
    return excess > most && excess < Infinity ? excess : most;
  }, 0);
}

export interface CutOutput {
  /** From the trace. */
  expected: Tensor;
  /** From the cut, run with its operators fused. */
  actual: Tensor;
  /** If it was quantised on the way: the distance between two of its levels, since rounding may go either way. */
  step?: number;
}

/** ONNX's default `atol` of 1e-7 suits its own small cases, but fails any sum of a thousand products near zero. */
export function rulesForCut(outputs: readonly CutOutput[]): TestRules {
  const floats = outputs.filter(({ expected }) => isFloat(expected.type));
  const rtol = Math.max(DEFAULT_RULES.rtol, ...floats.map(({ expected }) => ROUNDING[expected.type] ?? 0));
  const limits = floats.map(({ expected, actual, step }) => {
    const magnitude = magnitudeOf(expected);
    const rounding = (ROUNDING[expected.type] ?? FLOAT32_ROUNDING) * magnitude;
    const fusion = Math.min((step ? 1.1 : MARGIN) * neededFor(actual, expected, rtol), MOST_SHARE * magnitude);
    return Math.max(rounding, fusion, 1.1 * (step ?? 0));
  });
  return { rtol, atol: Number(Math.max(DEFAULT_RULES.atol, ...limits).toPrecision(2)) };
}
