// The selected nodes and the value in the tensor viewer. The three views are linked through ONNX node ids.
import { batch, signal } from '@preact/signals';
import type { GraphNode } from 'onnxlens';
import { graphs, type IndexedGraph } from './model.ts';
import type { View } from './view.ts';

export const selection = signal<{ view: View; nodes: GraphNode[] } | null>(null);
export const inspected = signal<{ name: string; iteration?: number } | null>(null);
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

function firstOutputName(view: View, node: GraphNode): string | undefined {
  const names = node.outputs.map((id) => graphs.value[view]?.values.get(id ?? '')?.name);
  return names.find((name) => typeof name === 'string');
}

export function selectNodes(view: View, chosen: GraphNode[], { extend = false, reveal = true } = {}): void {
  const graph = graphs.value[view];
  const before = extend && graph ? nodesSelectedIn(graph) : [];
  const [had, picked] = [new Set(before), new Set(chosen)];
  const nodes = chosen.every((node) => had.has(node))
    ? before.filter((node) => !picked.has(node))
    : [...new Set([...before, ...chosen])];
  const name = nodes.length === 1 ? firstOutputName(view, nodes[0]) : undefined;
  batch(() => {
    selection.value = nodes.length ? { view, nodes } : null;
    inspected.value = name === undefined ? null : { name };
    if (reveal) reveals.value++;
  });
}

/** Selects the ONNX nodes behind a step or a compared value, and shows that value. */
export function selectSources(sources: readonly string[], name: string | undefined, iteration?: number): void {
  batch(() => {
    selectNodes(
      'onnx',
      sources.flatMap((id) => graphs.value.onnx?.bySource.get(id) ?? []),
    );
    if (name) inspected.value = { name, iteration };
  });
}

export function inspectValue(name: string | null): void {
  batch(() => {
    selection.value = null;
    inspected.value = name === null ? null : { name };
  });
}
