// Which value a name means. The main graph's id is the empty string, and steps and statistics leave it out.
import type { Graph, GraphValue, TraceStep, ValueId } from '../types.ts';

interface Scope {
  outer: string | undefined;
  values: Map<string, GraphValue>;
}

interface GraphIndex {
  scopes: Map<string, Scope>;
  graphByNode: Map<string, string>;
}

const indexes = /* @__PURE__ */ new WeakMap<Graph, GraphIndex>();

/** As the engine makes it. */
export const regionId = (nodeId: string, regionName: string) => `${nodeId}/${regionName}`;

function indexOf(onnx: Graph): GraphIndex {
  const known = indexes.get(onnx);
  if (known) return known;
  const index: GraphIndex = { scopes: new Map(), graphByNode: new Map() };
  const add = ({ nodes, values }: Graph, id: string, outer?: string) => {
    // A damaged trace file may repeat an id, which must not make a graph its own ancestor.
    if (index.scopes.has(id)) return;
    index.scopes.set(id, { outer, values: new Map(values.map((value) => [value.id, value])) });
    for (const node of nodes) {
      index.graphByNode.set(node.id, id);
      for (const region of node.regions) add(region, regionId(node.id, region.name), id);
    }
  };
  add(onnx, '');
  for (const body of onnx.functions ?? []) add(body, body.id ?? '');
  indexes.set(onnx, index);
  return index;
}

/** A key for maps: equal for equal identities. */
export function valueKey({ name, graph = '', iteration = 0 }: ValueId): string {
  return JSON.stringify([graph, name, iteration]);
}

/** By node id, the id of the graph that holds the node. `onnx` is from `model.graph()`, here and below. */
export function graphOfNode(onnx: Graph): ReadonlyMap<string, string> {
  return indexOf(onnx).graphByNode;
}

/** The id of the graph whose value a name means inside `graphId`: that graph itself, or the nearest around it. */
export function definingGraph(onnx: Graph, graphId: string, name: string): string | undefined {
  const scope = indexOf(onnx).scopes.get(graphId);
  if (scope?.values.has(name)) return graphId;
  return scope?.outer === undefined ? undefined : definingGraph(onnx, scope.outer, name);
}

/** The ids of all graphs that define a name. */
export function graphsDefining(onnx: Graph, name: string): string[] {
  return [...indexOf(onnx).scopes].filter(([, { values }]) => values.has(name)).map(([id]) => id);
}

/** Whether it is a weight or the output of a Constant node, and so the same in every iteration. */
export function isConstant(onnx: Graph, { name, graph = '' }: ValueId): boolean {
  return indexOf(onnx).scopes.get(graph)?.values.get(name)?.constant ?? false;
}

/** How often each graph ran, by its id. A subgraph that took no recorded step is left out. */
export function runsOfGraphs(steps: readonly TraceStep[]): Map<string, number> {
  const runs = new Map([['', 1]]);
  for (const { graph, iteration = 0 } of steps) {
    if (graph !== undefined) runs.set(graph, Math.max(runs.get(graph) ?? 0, iteration + 1));
  }
  return runs;
}

/** The identity of an operand or a result of a step. A value of an outer Loop has that Loop's iteration. */
export function valueAtStep(onnx: Graph, steps: readonly TraceStep[], step: TraceStep, name: string): ValueId {
  const own = step.graph ?? '';
  // The names inside a function call are not in the ONNX graph.
  const graph = definingGraph(onnx, own, name) ?? own;
  if (graph === '' || isConstant(onnx, { name, graph })) return { name, graph };
  if (graph === own) return { name, graph, iteration: step.iteration };
  // The step of an If or a Loop comes after those of its regions.
  for (let index = step.index; index < steps.length; index++) {
    if (steps[index].graph === graph) return { name, graph, iteration: steps[index].iteration };
  }
  return { name, graph, iteration: runsOfGraphs(steps).get(graph) };
}
