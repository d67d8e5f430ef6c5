import type { TraceStep, TraceTiming, TraceTotals } from './types.ts';

/** A trace without its tensors, as the engine describes it and a trace file stores it. */
export interface TraceRecord {
  steps: TraceStep[];
  truncated: boolean;
  /** These two are indices into `steps`. */
  firstNaN: number | null;
  firstOverflow: number | null;
  /** In a fused trace, the ONNX nodes behind those two, as an unfused run recorded them. */
  firstNaNOrigin?: TraceStep;
  firstOverflowOrigin?: TraceStep;
  totals: TraceTotals;
  timing: TraceTiming;
}

/** The step that names the ONNX node at fault. It is one of `steps`, unless fusion has changed what that shows. */
export function stepAtFault(steps: readonly TraceStep[], index: number | null, origin?: TraceStep): TraceStep | null {
  if (index === null) return null;
  const step = steps[index];
  if (!origin) return step;
  const faults = ({ op, sources, outputs }: TraceStep) =>
    JSON.stringify([op, sources, outputs.map(({ nan, inf }) => [nan, inf])]);
  return faults(origin) === faults(step) ? step : origin;
}
