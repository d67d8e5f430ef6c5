// Where the tensor viewer gets a value from.
import type { Model, Value } from 'onnxlens';
import { keyOf } from './indexed-graph.ts';
import { feeds } from './inputs.ts';
import { graphs, opened } from './model.ts';
import { results, type Results } from './results.ts';
import { unfinished } from './run.ts';
import type { Inspected } from './selection.ts';

export type ValueSource =
  | { kind: 'inputs'; from: Record<string, Value> }
  | { kind: 'file'; from: Model }
  | { kind: 'run'; from: Results }
  | { kind: 'failure' | 'none'; from: null };

export function sourceOfValue({ name, isNextInput }: Inspected): ValueSource {
  const [onnx, model, run, failed] = [graphs.value.onnx, opened.value?.model, results.value, unfinished.value?.node];
  if ((isNextInput ?? !run) && Object.hasOwn(feeds.value, name)) return { kind: 'inputs', from: feeds.value };
  if (onnx?.bySource.get(failed ?? '')?.some(({ outputs }) => outputs.includes(name)))
    return { kind: 'failure', from: null };
  const isWeight =
    onnx?.valuesByKey.get(keyOf({ name }))?.constant && !onnx.nodes.some(({ outputs }) => outputs.includes(name));
  if (isWeight && model && !run) return { kind: 'file', from: model };
  return run ? { kind: 'run', from: run } : { kind: 'none', from: null };
}

/** Undefined for a value that only a run can give. */
export async function fetchValue(
  { kind, from }: ValueSource,
  name: string,
  iteration: number,
): Promise<Value | undefined> {
  if (kind === 'inputs') return from[name];
  if (kind === 'file') return from.weight(name);
  return from?.trace.value(name, { iteration });
}
