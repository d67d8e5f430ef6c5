// The open model, or the description of one in a saved trace.
import { signal } from '@preact/signals';
import type { Graph, GraphNode, GraphValue, Model, ModelMetadata, Program } from 'onnxlens';
import { graphsIn, nodesIn, type Stage } from 'onnxlens/inspect';
import { modelSignal } from './per-model.ts';
import type { View } from './view.ts';

export interface IndexedGraph {
  view: View;
  graph: Graph;
  /** With those in regions. */
  nodes: GraphNode[];
  values: Map<string, GraphValue>;
  valuesByName: Map<string | null, GraphValue>;
  /** By the id of an ONNX node. */
  bySource: Map<string, GraphNode[]>;
}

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
  const nodes = nodesIn(graph);
  const indexed: IndexedGraph = { view, graph, nodes, values: new Map(), valuesByName: new Map(), bySource: new Map() };
  for (const value of graphsIn(graph).flatMap(({ values }) => values)) {
    indexed.values.set(value.id, value);
    indexed.valuesByName.set(value.name, value);
  }
  for (const node of nodes) {
    for (const id of node.sources) if (!indexed.bySource.get(id)?.push(node)) indexed.bySource.set(id, [node]);
  }
  graphs.value = { ...graphs.value, [view]: indexed };
}

export function addIr(stage: Stage, graph: Graph, text: string): void {
  addGraph(stage, graph);
  irLines.value = { ...irLines.value, [stage]: text.trimEnd().split('\n') };
}
