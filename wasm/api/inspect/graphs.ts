import type { Graph, GraphNode, TraceStep } from '../types.ts';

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

/** How often the region that defines each value ran, by the value's name. Values of the main graph are left out. */
export function iterationCounts(graph: Graph, steps: readonly TraceStep[]): Map<string, number> {
  const runs = new Map<string, number>();
  for (const { sources, iteration } of steps) if (iteration !== undefined) runs.set(sources[0], iteration + 1);
  const counts = new Map<string, number>();
  for (const { nodes, values } of graphsIn(graph).slice(1)) {
    const count = nodes.reduce((most, { id }) => Math.max(most, runs.get(id) ?? 0), 0);
    for (const { id, constant } of values) if (!constant) counts.set(id, Math.max(count, counts.get(id) ?? 0));
  }
  return counts;
}
