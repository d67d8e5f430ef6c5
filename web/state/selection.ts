// The selected nodes and the value in the tensor viewer. The three views are linked through ONNX node ids.
import { batch, signal } from '@preact/signals';
import type { GraphNode } from 'onnxlens';
import { valuesAt, type IndexedGraph, type ValueName } from './indexed-graph.ts';
import { graphs } from './model.ts';
import { modelSignal } from './per-model.ts';
import type { View } from './view.ts';

export interface Inspected extends ValueName {
  iteration?: number;
  /** An input as the next run will get it, and not as the last one did. */
  isNextInput?: boolean;
  /** The viewer starts at the first NaN. */
  seeksNaN?: boolean;
}

export const selection = modelSignal<{ view: View; nodes: GraphNode[] } | null>(null);
export const inspected = modelSignal<Inspected | null>(null);
/** Counts the times the graph was asked to bring the selection into view. */
export const reveals = signal(0);

export function selectedSources(): string[] {
  return [...new Set(selection.value?.nodes.flatMap(({ sources }) => sources))];
}

/** The selected nodes, or what they became or came from in another view. */
export function nodesSelectedIn(graph: IndexedGraph): GraphNode[] {
  if (selection.value?.view === graph.view) return selection.value.nodes;
  return [...new Set(selectedSources().flatMap((id) => graph.bySource.get(id) ?? []))];
}

function firstOutput(graph: IndexedGraph, node: GraphNode): ValueName | null {
  return (
    valuesAt(graph, node, node.outputs)
      .map((value) => graph.names.get(value))
      .find(Boolean) ?? null
  );
}

export function selectNodes(view: View, chosen: GraphNode[], { extend = false, reveal = true } = {}): void {
  const graph = graphs.value[view];
  const before = extend && graph ? nodesSelectedIn(graph) : [];
  const [had, picked] = [new Set(before), new Set(chosen)];
  const nodes = chosen.every((node) => had.has(node))
    ? before.filter((node) => !picked.has(node))
    : [...new Set([...before, ...chosen])];
  batch(() => {
    selection.value = nodes.length ? { view, nodes } : null;
    inspected.value = graph && nodes.length === 1 ? firstOutput(graph, nodes[0]) : null;
    if (reveal) reveals.value++;
  });
}

/** Selects the ONNX nodes behind a step or a compared value, and shows that value. */
export function selectSources(sources: readonly string[], value?: Inspected): void {
  batch(() => {
    selectNodes(
      'onnx',
      sources.flatMap((id) => graphs.value.onnx?.bySource.get(id) ?? []),
    );
    if (value?.name) inspected.value = value;
  });
}

export function inspectValue(value: Inspected | null): void {
  batch(() => {
    selection.value = null;
    inspected.value = value;
  });
}
