// A graph with the tables that the page looks things up in. Names repeat between regions, so values are found by scope.
import type { Graph, GraphNode, GraphValue, ValueId } from 'onnxlens';
import { valueKey } from 'onnxlens/inspect';
import type { View } from './view.ts';

/** The main graph, or one region. */
export interface Scope {
  /** Empty for the main graph. */
  id: string;
  values: Map<string, GraphValue>;
  outer: Scope | null;
  /** The id of the local function that it is in, or else empty. */
  root: string;
}

/** A value in all its iterations. Without a graph it is the main graph's. */
export type ValueName = Omit<ValueId, 'iteration'>;

export interface IndexedGraph {
  view: View;
  graph: Graph;
  /** With those in regions and local functions. */
  nodes: GraphNode[];
  scopeOf: Map<GraphNode, Scope>;
  /** The ONNX value that each one is. Those that only the IR has are missing. */
  names: Map<GraphValue, ValueName>;
  /** By `keyOf` that ONNX value. */
  valuesByKey: Map<string, GraphValue>;
  /** By the id of an ONNX node. */
  bySource: Map<string, GraphNode[]>;
  /** By id, the same tables with a local function's body as the graph to draw. */
  functions: Map<string, IndexedGraph>;
}

export function keyOf({ name, graph }: ValueName): string {
  return valueKey({ name, graph });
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
    functions: new Map(),
  };
  const add = ({ id = '', nodes, values }: Graph, outer: Scope | null) => {
    const scope = { id, outer, root: outer?.root ?? id, values: new Map(values.map((value) => [value.id, value])) };
    for (const value of values) {
      if (value.name === null) continue;
      const name = { name: value.name, graph: view === 'onnx' ? id : value.graph };
      indexed.names.set(value, name);
      indexed.valuesByKey.set(keyOf(name), value);
    }
    for (const node of nodes) {
      indexed.nodes.push(node);
      indexed.scopeOf.set(node, scope);
      for (const source of node.sources)
        if (!indexed.bySource.get(source)?.push(node)) indexed.bySource.set(source, [node]);
      for (const region of node.regions) add(region, scope);
    }
  };
  add(graph, null);
  for (const body of graph.functions ?? []) {
    add(body, null);
    indexed.functions.set(body.id ?? '', { ...indexed, graph: body });
  }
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
