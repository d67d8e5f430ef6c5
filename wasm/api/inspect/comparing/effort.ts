import { throwIfAborted } from '../../abort.ts';
import { checkTolerance, DEFAULT_TOLERANCE } from './judgement.ts';
import type { CompareOptions } from './types.ts';

const PROGRESS_STEPS = 1000;

/** What the stages of one comparison share. */
export interface Effort {
  /** A difference that is past this, or is more than rounding, is worth tracking down. */
  tolerance: number;
  signal?: AbortSignal;
  /** From 0 to 1. */
  report: (fraction: number) => void;
  notes: string[];
}

export function effortFor({ tolerance = DEFAULT_TOLERANCE, signal, onProgress }: CompareOptions): Effort {
  return {
    tolerance: checkTolerance(tolerance),
    signal,
    report: (fraction) => {
      onProgress?.({ done: Math.round(fraction * PROGRESS_STEPS), total: PROGRESS_STEPS });
      throwIfAborted(signal);
    },
    notes: [],
  };
}

/** The effort for the part of a task from one fraction to another. */
export function partOf(effort: Effort, from: number, to: number): Effort {
  const report = (fraction: number) => {
    effort.report(from + fraction * (to - from));
  };
  return { ...effort, report };
}
