// Where the tensor viewer gets a value from.
import type { Model, Value } from 'onnxlens';
import { keyOf, valuesAt } from './indexed-graph.ts';
import { feeds } from './inputs.ts';
import { graphs, onnxNode, opened } from './model.ts';
import { results, runsByGraph, type Results } from './results.ts';
import { unfinished } from './run.ts';
import type { Inspected } from './selection.ts';

/** Where there is no source, `from` says why. */
export type ValueSource =
  | { kind: 'inputs'; from: Record<string, Value> }
  | { kind: 'file'; from: Model }
  | { kind: 'run'; from: Results }
  | { kind: 'none'; from: string };

function isConstant(value: Inspected): boolean {
  return graphs.value.onnx?.valuesByKey.get(keyOf(value))?.constant ?? false;
}

function isMadeByFailedNode(value: Inspected): boolean {
  const [onnx, failed] = [graphs.value.onnx, onnxNode(unfinished.value?.node ?? '')];
  const made = onnx && failed ? valuesAt(onnx, failed, failed.outputs) : [];
  return made.some((output) => output === onnx?.valuesByKey.get(keyOf(value)));
}

export function sourceOfValue(value: Inspected): ValueSource {
  const { name, graph = '', isNextInput, attributeOf } = value;
  const [model, run] = [opened.value?.model, results.value];
  if (model && (attributeOf !== undefined || isConstant(value))) return { kind: 'file', from: model };
  if ((isNextInput ?? !run) && graph === '' && Object.hasOwn(feeds.value, name))
    return { kind: 'inputs', from: feeds.value };
  if (isMadeByFailedNode(value)) return { kind: 'none', from: 'The node that makes this value failed.' };
  if (graphs.value.onnx?.functions.has(graph))
    return {
      kind: 'none',
      from: 'Each call of this function has a value of its own. The Imported IR shows the calls.',
    };
  return run ? { kind: 'run', from: run } : { kind: 'none', from: 'Run the model to see this value.' };
}

/** How many values of this name the run had. */
export function iterationsOf(value: Inspected): number {
  return isConstant(value) ? 1 : (runsByGraph.value.get(value.graph ?? '') ?? 1);
}

export async function fetchValue({ kind, from }: ValueSource, value: Inspected): Promise<Value> {
  const { name, graph = '', iteration, attributeOf } = value;
  if (kind === 'none') throw new Error(from);
  if (kind === 'inputs') return from[name];
  if (kind === 'run') return from.trace.value(name, { graph, iteration });
  return attributeOf === undefined ? from.weight(name, { graph }) : from.attribute(attributeOf, name);
}
