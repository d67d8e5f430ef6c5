// The open model, or the description of one in a saved trace.
import { computed, signal } from '@preact/signals';
import type { Dialect, Graph, GraphNode, Model, ModelMetadata, Program, UnsupportedOperator } from 'onnxlens';
import type { Stage } from 'onnxlens/inspect';
import { indexGraph, type IndexedGraph } from './indexed-graph.ts';
import { modelSignal } from './per-model.ts';
import { openFunction, view as shownView, type View } from './view.ts';

export const opened = signal<{
  name: string;
  metadata: ModelMetadata;
  model: Model | null;
  isExample?: boolean;
} | null>(null);
export const dialect = modelSignal<Dialect>('onnx');
export const program = modelSignal<Program | null>(null);
export const graphs = modelSignal<Partial<Record<View, IndexedGraph>>>({});
export const shownGraph = computed(() => {
  const graph = graphs.value[shownView.value];
  return graph?.functions.get(openFunction.value) ?? graph;
});
/** The one that the canvas has laid out. */
export const drawnGraph = modelSignal<IndexedGraph | null>(null);
export const irLines = modelSignal<Partial<Record<Stage, string[]>>>({});

export function addGraph(view: View, graph: Graph): void {
  graphs.value = { ...graphs.value, [view]: indexGraph(view, graph) };
}

export function addIr(stage: Stage, graph: Graph, text: string): void {
  addGraph(stage, graph);
  irLines.value = { ...irLines.value, [stage]: text.trimEnd().split('\n') };
}

export function onnxNode(id: string): GraphNode | undefined {
  return graphs.value.onnx?.bySource.get(id)?.at(0);
}

/** The region that a node of any view stands in, such as `if/then_branch`; empty in the main graph. */
export function branchOf({ sources }: Pick<GraphNode, 'sources'>): string {
  const source = onnxNode(sources.at(0) ?? '');
  return (source && graphs.value.onnx?.scopeOf.get(source)?.id) ?? '';
}

/** The file's name for a node. Its id differs where another branch has a node of that name. */
export function nodeName(id: string): string {
  return onnxNode(id)?.name ?? id;
}

/** The model lists the call of a local function for what is wrong inside it; here the node inside has the entry too. */
export function unsupportedAt(id: string): UnsupportedOperator | undefined {
  const node = onnxNode(id);
  const isInFunction = node && graphs.value.onnx?.scopeOf.get(node)?.root;
  return opened.value?.model?.unsupported.find(({ op, domain, nodes }) =>
    isInFunction ? node.op === op && node.domain === domain : nodes.includes(id),
  );
}
