// The last trace, and what it says by node and by value.
import { computed, signal } from '@preact/signals';
import type { Trace, Value, ValueStatistics } from 'onnxlens';
import { stepStatistics, type SavedTrace } from 'onnxlens/inspect';

export type Results =
  | { isSaved: false; trace: Trace; inputs: Record<string, Value>; fused: boolean }
  | { isSaved: true; trace: SavedTrace; inputs: Record<string, Value>; fused: boolean };

export interface NodeFigures {
  ms: number;
  /** The largest finite magnitude in its outputs. */
  magnitude?: number;
  hasNaN: boolean;
}

export const results = signal<Results | null>(null);

export function setResults(next: Results | null): void {
  const before = results.value;
  results.value = next;
  if (before?.isSaved === false) before.trace.dispose();
}

/** By ONNX node id. A fused step's time is shared equally among its sources. */
export const figuresByNode = computed(() => {
  const figures = new Map<string, NodeFigures>();
  for (const step of results.value?.trace.steps ?? []) {
    const { min, max, nan } = stepStatistics(step);
    for (const id of step.sources) {
      const node = figures.get(id) ?? { ms: 0, hasNaN: false };
      node.ms += step.ms / step.sources.length;
      node.hasNaN ||= nan > 0;
      if (min !== null && max !== null) node.magnitude = Math.max(node.magnitude ?? 0, -min, max);
      figures.set(id, node);
    }
  }
  return figures;
});

/** By ONNX name, an entry for each iteration. */
export const statisticsByValue = computed(() => {
  const values = new Map<string, ValueStatistics[]>();
  for (const { outputs } of results.value?.trace.steps ?? []) {
    for (const output of outputs) if (!values.get(output.name)?.push(output)) values.set(output.name, [output]);
  }
  return values;
});
