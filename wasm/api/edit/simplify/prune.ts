// Removes what no output needs.
import { definedNames, namesReadBy, scopesOf } from '../graphs.ts';
import { plainDomain } from '../nodes.ts';
import type { GraphProto, ModelProto } from '../proto/messages.ts';
import { messagesIn } from '../proto/schema.ts';

function pruneGraph(graph: GraphProto): void {
  const needed = new Set(graph.output.map(({ name }) => name));
  const kept = [];
  for (const node of [...graph.node].reverse()) {
    if (!node.output.some((name) => needed.has(name))) continue;
    for (const name of namesReadBy(node)) needed.add(name);
    kept.push(node);
  }
  for (const { name } of graph.input) needed.add(name);
  graph.node = kept.reverse();
  graph.initializer = graph.initializer.filter(({ name }) => needed.has(name));
  graph.sparseInitializer = graph.sparseInitializer.filter(({ values }) => needed.has(values?.name ?? ''));
  const defined = definedNames(graph);
  graph.valueInfo = graph.valueInfo.filter(({ name }) => defined.has(name));
}

function pruneFunctions(proto: ModelProto): void {
  if (proto.functions.length === 0) return;
  const keyOf = (domain: string | undefined, name: string) => `${plainDomain(domain)}:${name}`;
  const called = new Set(messagesIn('graph', proto.graph, 'node').map(({ domain, opType }) => keyOf(domain, opType)));
  const bodies = new Map(proto.functions.map(({ domain, name }) => [keyOf(domain, name), [] as string[]]));
  for (const each of proto.functions)
    for (const { domain, opType } of messagesIn('function', each, 'node'))
      bodies.get(keyOf(each.domain, each.name))?.push(keyOf(domain, opType));
  // A set's loop also meets what is added on the way.
  for (const key of called) for (const callee of bodies.get(key) ?? []) called.add(callee);
  proto.functions = proto.functions.filter(({ domain, name }) => called.has(keyOf(domain, name)));
}

export function prune(proto: ModelProto): void {
  for (const { graph } of scopesOf(proto).reverse()) pruneGraph(graph);
  pruneFunctions(proto);
}
