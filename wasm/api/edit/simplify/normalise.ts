// What the other steps rely on: a name means one value in the whole model, and a node follows those that it reads.
import { definedNames, nameMaker, namesReadBy, scopesOf } from '../graphs.ts';
import { subgraphsOf } from '../nodes.ts';
import type { GraphProto, ModelProto, NodeProto } from '../proto/messages.ts';

/** Renames definitions and uses in this graph alone. */
export function renameValues(graph: GraphProto, renamed: (name: string) => string): void {
  const sparse = graph.sparseInitializer.flatMap(({ values }) => values ?? []);
  for (const named of [...graph.input, ...graph.output, ...graph.valueInfo, ...graph.initializer, ...sparse])
    named.name = renamed(named.name);
  for (const node of graph.node) [node.input, node.output] = [node.input.map(renamed), node.output.map(renamed)];
}

/** The main graph keeps its names, and so does the first subgraph to use one. */
export function makeNamesUnique(proto: ModelProto): void {
  const freshName = nameMaker(proto);
  const taken = new Set<string>();
  const visit = (graph: GraphProto, outer: (name: string) => string) => {
    const own = new Map([...definedNames(graph)].map((name) => [name, taken.has(name) ? freshName(name) : name]));
    for (const name of own.keys()) taken.add(name);
    const renamed = (name: string) => own.get(name) ?? outer(name);
    renameValues(graph, renamed);
    for (const inner of graph.node.flatMap(subgraphsOf)) visit(inner, renamed);
  };
  visit(proto.graph, (name) => name);
}

/** Nodes that are in order keep it. A cycle is left for the engine to report. */
export function sortNodes(proto: ModelProto): void {
  for (const { graph } of scopesOf(proto)) {
    const producers = new Map(graph.node.flatMap((node) => node.output.map((name) => [name, node] as const)));
    const [entered, sorted] = [new Set<NodeProto>(), new Set<NodeProto>()];
    const stack = [...graph.node].reverse();
    for (let node = stack.at(-1); node; node = stack.at(-1)) {
      if (entered.has(node)) {
        sorted.add(node);
        stack.pop();
        continue;
      }
      entered.add(node);
      for (const name of namesReadBy(node)) {
        const producer = producers.get(name);
        if (producer && !entered.has(producer)) stack.push(producer);
      }
    }
    graph.node = [...sorted];
  }
}
