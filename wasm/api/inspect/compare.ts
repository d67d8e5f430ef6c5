import { refuse } from '../checks.ts';
import type { Value } from '../types.ts';
import { effortFor } from './comparing/effort.ts';
import { findDifferences } from './comparing/findings.ts';
import { judge } from './comparing/judgement.ts';
import type { CompareOptions, Comparison, TraceValues } from './comparing/types.ts';

export type { TraceValues };

/** Compares a trace with another, or with a record of tensors, and finds the node that does the outputs most harm. */
export async function compare(
  trace: TraceValues,
  reference: TraceValues | Record<string, Value>,
  options: CompareOptions = {},
): Promise<Comparison> {
  if (Object(trace) !== trace || typeof trace.value !== 'function') refuse('what is compared', 'a trace', trace);
  if (Object(reference) !== reference) refuse('the reference', 'a trace or a record of values', reference);
  const effort = effortFor(options);
  return judge(await findDifferences(trace, reference, effort), effort.tolerance);
}
