// The last run as one record, and what it says by node and by value.
import { computed } from '@preact/signals';
import type { Program, Trace, Value } from 'onnxlens';
import { runsOfGraphs, stepStatistics, type SavedTrace } from 'onnxlens/inspect';
import { keyOf } from './indexed-graph.ts';
import type { Given } from './inputs.ts';
import { program } from './model.ts';
import { modelSignal } from './per-model.ts';

/** Nothing in it changes afterwards. Whatever shows a run reads this, never the inputs or options in the panels. */
interface RunRecord {
  readonly inputs: Readonly<Record<string, Value>>;
  /** What the inputs were made from, such as a photograph. Those not in it were generated, or come from a saved trace. */
  readonly given: ReadonlyMap<string, Given>;
  readonly fused: boolean;
}

export interface LiveRun extends RunRecord {
  readonly isSaved: false;
  readonly program: Program;
  readonly trace: Trace;
}

export interface SavedRun extends RunRecord {
  readonly isSaved: true;
  readonly trace: SavedTrace;
}

export type Results = LiveRun | SavedRun;

export interface NodeFigures {
  ms: number;
  /** The largest finite magnitude in its outputs. */
  magnitude?: number;
  hasNaN: boolean;
}

export const results = modelSignal<Results | null>(null);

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

/** By `keyOf` the value; inside a Loop, from its last iteration. */
export const statisticsByValue = computed(
  () =>
    new Map(
      results.value?.trace.steps.flatMap(({ outputs }) => outputs.map((output) => [keyOf(output), output] as const)),
    ),
);

export const runsByGraph = computed(() => runsOfGraphs(results.value?.trace.steps ?? []));

/** A run may add to them, so they are read again after each. An open dimension has its field among the inputs instead. */
export const warnings = computed(() => {
  const run = results.value;
  const all = (run?.isSaved === false ? run.program : program.value)?.warnings ?? [];
  return all.filter((warning) => !warning.endsWith('each run takes its size from the feed'));
});
