import type { GraphNode } from 'onnxlens';
import { valuesAt, type IndexedGraph } from '../state/indexed-graph.ts';
import { branchOf, nodeName, onnxNode } from '../state/model.ts';

interface Entry {
  node: GraphNode;
  /** Its operator, its name and the names of its results, in lower case. */
  own: string[];
  ownText: string;
  /** With what it reads, and the branch that it is in. */
  allText: string;
}

const indices = new WeakMap<IndexedGraph, Entry[]>();

/** An IR node answers to everything about the ONNX nodes that it was made from. */
function entryFor(graph: IndexedGraph, node: GraphNode): Entry {
  const parts = [node, ...node.sources.flatMap((id) => onnxNode(id) ?? [])];
  const own = [
    ...node.sources,
    ...node.sources.map(nodeName),
    ...parts.flatMap(({ op, outputs }) => [op, ...outputs]),
  ].flatMap((name) => name?.toLowerCase() ?? []);
  const read = [
    ...parts.flatMap(({ inputs }) => inputs),
    ...valuesAt(graph, node, node.inputs).map(({ name }) => name),
  ];
  const ownText = own.join(' ');
  return { node, own, ownText, allText: [ownText, ...read, branchOf(node)].join(' ').toLowerCase() };
}

/** Every word must occur in an operator, a node's name or a value's name. An exact name or operator comes first. */
export function searchNodes(graph: IndexedGraph, query: string): GraphNode[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return [];
  const entries = indices.get(graph) ?? graph.nodes.map((node) => entryFor(graph, node));
  indices.set(graph, entries);
  const ranked: GraphNode[][] = [[], [], []];
  const mentions = (text: string) => words.every((word) => text.includes(word));
  for (const { node, own, ownText, allText } of entries) {
    if (own.includes(words.join(' '))) ranked[0].push(node);
    else if (mentions(ownText)) ranked[1].push(node);
    else if (mentions(allText)) ranked[2].push(node);
  }
  return ranked.flat();
}
