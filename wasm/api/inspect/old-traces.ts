// The first release saved values by name alone. This works out which graph each belongs to, where that can be known.
import { formatCount } from './format.ts';
import { graphsIn, nodesIn } from './graphs.ts';
import { definingGraph, graphOfNode, graphsDefining, isConstant, regionId, runsOfGraphs } from './identity.ts';
import type { Header } from './trace-header.ts';

/** Fills in the ids of graphs. Returns a sentence if some values can be had only by their bare names. */
export function addIdentities({ graphs, steps, values }: Header): string[] {
  const { onnx } = graphs;
  onnx.id = '';
  for (const { id, regions } of nodesIn(onnx)) for (const region of regions) region.id = regionId(id, region.name);
  const graphAround = (sources: string[]) => graphOfNode(onnx).get(sources.at(-1) ?? '') ?? '';
  const place = (target: { graph?: string }, graph: string | undefined) => {
    if (graph) target.graph = graph;
  };

  for (const step of steps) {
    place(step, graphAround(step.sources));
    for (const output of step.outputs) place(output, definingGraph(onnx, step.graph ?? '', output.name));
  }
  for (const { nodes, values: defined } of [graphs.imported, graphs.optimized].flatMap(graphsIn)) {
    const around = graphAround(nodes.at(-1)?.sources ?? []);
    for (const value of defined) place(value, definingGraph(onnx, around, value.name ?? ''));
  }

  const runs = runsOfGraphs(steps);
  const unplaced = new Set<string>();
  const ownerOf = (name: string) => {
    const owners = graphsDefining(onnx, name);
    if (owners.length <= 1 || owners.includes('')) return owners.at(0);
    // The saved tensor is of whichever graph ran first or, for a constant, came first in the file.
    const ran = owners.filter((graph) => runs.has(graph));
    if (ran.length === 1 && !owners.some((graph) => isConstant(onnx, { name, graph }))) return ran[0];
    unplaced.add(name);
    return undefined;
  };
  const owners = new Map([...new Set(values.map(({ name }) => name))].map((name) => [name, ownerOf(name)]));
  for (const value of values) place(value, owners.get(value.name));
  if (unplaced.size === 0) return [];
  const names = formatCount(unplaced.size, 'name');
  return [
    `An earlier release saved it, so it does not say which subgraph's tensor it holds for ${names} that several use.`,
  ];
}
