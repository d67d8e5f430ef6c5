// The open model, or the description of one in a saved trace.
import { signal } from '@preact/signals';
import type { Graph, GraphNode, Model, ModelMetadata, Program } from 'onnxlens';
import type { Stage } from 'onnxlens/inspect';
import { indexGraph, type IndexedGraph } from './indexed-graph.ts';
import { modelSignal } from './per-model.ts';
import type { View } from './view.ts';

export const opened = signal<{
  name: string;
  metadata: ModelMetadata;
  model: Model | null;
  isExample?: boolean;
} | null>(null);
export const program = modelSignal<Program | null>(null);
export const graphs = modelSignal<Partial<Record<View, IndexedGraph>>>({});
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
