import type { Graph, GraphNode } from '../types.ts';

/** A graph and all the regions inside it. */
export function graphsIn(graph: Graph): Graph[] {
  return [graph, ...graph.nodes.flatMap((node) => node.regions.flatMap(graphsIn))];
}

export function nodesIn(graph: Graph): GraphNode[] {
  return graphsIn(graph).flatMap(({ nodes }) => nodes);
}

/** The values that a node reads, with those that its regions take from outside. */
export function valuesReadBy(node: GraphNode): string[] {
  const captured = node.regions.flatMap((region) => {
    const own = new Set(region.values.map(({ id }) => id));
    return [...region.nodes.flatMap(valuesReadBy), ...region.outputs].filter((id) => !own.has(id));
  });
  return [...node.inputs.filter((id) => id !== null), ...captured];
}
