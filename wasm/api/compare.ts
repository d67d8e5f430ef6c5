import type { CompareOptions, Comparison, TraceValues } from './inspect/comparing/types.ts';
import type { Value } from './types.ts';

/**
 * Compares a trace with another, or with a record of tensors, and finds the node that does the outputs most harm. Its
 * code is loaded by the first call, so an app that only runs models never downloads it.
 */
export async function compare(
  trace: TraceValues,
  reference: TraceValues | Record<string, Value>,
  options?: CompareOptions,
): Promise<Comparison> {
  return (await import('./inspect/compare.ts')).compare(trace, reference, options);
}
