// A graph with the tables that the page looks things up in. Names repeat between regions, so values are found by scope.
import type { Graph, GraphNode, GraphValue } from 'onnxlens';
import type { View } from './view.ts';

/** The main graph, or one region. */
export interface Scope {
  /** Empty for the main graph. */
  id: string;
  values: Map<string, GraphValue>;
  outer: Scope | null;
}

export interface ValueName {
  name: string;
  /** The graph that defines it; missing for the main graph. */
  graph?: string;
}

export interface IndexedGraph {
  view: View;
  graph: Graph;
  /** With those in regions. */
  nodes: GraphNode[];
  scopeOf: Map<GraphNode, Scope>;
  /** The ONNX value that each one is. Those that only the IR has are missing. */
  names: Map<GraphValue, ValueName>;
  /** By `keyOf` that ONNX value. */
  valuesByKey: Map<string, GraphValue>;
  /** By the id of an ONNX node. */
  bySource: Map<string, GraphNode[]>;
}

export function keyOf({ name, graph = '' }: ValueName): string {
  return `${graph}\0${name}`;
}

export function indexGraph(view: View, graph: Graph): IndexedGraph {
  const indexed: IndexedGraph = {
    view,
    graph,
    nodes: [],
    scopeOf: new Map(),
    names: new Map(),
    valuesByKey: new Map(),
    bySource: new Map(),
  };
  const add = ({ nodes, values }: Graph, id: string, outer: Scope | null) => {
    const scope = { id, outer, values: new Map(values.map((value) => [value.id, value])) };
    for (const value of values) {
      if (value.name === null) continue;
      const name = { name: value.name, graph: (view === 'onnx' ? id : '') || undefined };
      indexed.names.set(value, name);
      indexed.valuesByKey.set(keyOf(name), value);
    }
    for (const node of nodes) {
      indexed.nodes.push(node);
      indexed.scopeOf.set(node, scope);
      for (const source of node.sources)
        if (!indexed.bySource.get(source)?.push(node)) indexed.bySource.set(source, [node]);
      for (const region of node.regions) add(region, `${node.id}/${region.name}`, scope);
    }
  };
  add(graph, '', null);
  return indexed;
}

/** What a node means by each of these ids: the innermost value that has it. */
export function valuesAt(graph: IndexedGraph, node: GraphNode, ids: readonly (string | null)[]): GraphValue[] {
  return ids.flatMap((id) => {
    for (let scope = graph.scopeOf.get(node) ?? null; scope && id !== null; scope = scope.outer) {
      const value = scope.values.get(id);
      if (value) return value;
    }
    return [];
  });
}
