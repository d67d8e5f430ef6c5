// What the page and the command line say about a trace's figures.
import type { TraceStep, TraceTiming } from '../types.ts';
import { formatCount, formatTime } from './format.ts';

/** Finer than this, a clock resolves all that `formatTime` shows. */
const FINE_MS = 0.001;

/** A step's time, or `< 20 µs` where the clock could not resolve it. */
export function formatStepTime(ms: number, timing?: TraceTiming | null): string {
  if (!timing) return formatTime(ms);
  const { resolutionMs } = timing;
  if (resolutionMs === null) return '–';
  const least = Math.max(resolutionMs, FINE_MS);
  return ms < least ? `< ${formatTime(least)}` : formatTime(ms);
}

/** A sentence on why the times cannot be trusted in full, if they cannot. */
export function timingNote(timing: TraceTiming | null | undefined): string | undefined {
  if (!timing) return 'This trace was saved without a record of how it was timed: its times are those of one cold run.';
  const { runs, resolutionMs } = timing;
  if (resolutionMs === null) return "This host's clock stands still while code runs, so there are no times.";
  if (runs === 0) return 'The times are those of one cold run, so they include compiling the kernels.';
  if (resolutionMs < 100 * FINE_MS) return undefined;
  return `This host's clock is coarse: over ${formatCount(runs, 'run')} it resolves ${formatTime(resolutionMs)}.`;
}

/** Why a float16 overflow matters, and why `run` may not show it. */
export function overflowNote({ outputs }: TraceStep): string {
  const count = outputs.reduce((sum, { inf }) => sum + inf, 0);
  const infinite = count > 0 ? formatCount(count, 'element') : 'a value inside it';
  return (
    `In float16, whose largest number is 65504, ${infinite} became infinite. ` +
    'An optimised run keeps float32 between operators where it can, so it may stay finite.'
  );
}

/** `950`, `1.81 G`. */
export function formatLarge(count: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, count)) / 3));
  return power === 0 ? String(count) : `${String(Number((count / 1000 ** power).toPrecision(3)))} ${' kMGT'[power]}`;
}
