// The last trace, and what it says by node and by value.
import { computed, signal } from '@preact/signals';
import type { Trace, Value } from 'onnxlens';
import { iterationCounts, stepStatistics, type SavedTrace } from 'onnxlens/inspect';
import { graphs } from './model.ts';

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

/** By ONNX name; inside a Loop, from its last iteration. */
export const statisticsByValue = computed(
  () =>
    new Map(
      results.value?.trace.steps.flatMap(({ outputs }) => outputs.map((output) => [output.name, output] as const)),
    ),
);

export const iterationsByValue = computed(
  () => graphs.value.onnx && iterationCounts(graphs.value.onnx.graph, results.value?.trace.steps ?? []),
);
