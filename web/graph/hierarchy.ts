// A graph as a tree of what can be drawn: nodes inside name scopes and regions, joined by flows of values.
import type { Graph, GraphNode, GraphValue } from 'onnxlens';
import { pace } from 'onnxlens/inspect';
import { scopesOf } from './scopes.ts';

export interface Item {
  kind: 'group' | 'region' | 'node' | 'input' | 'output';
  title: string;
  parent: Item | null;
  children: Item[];
  node?: GraphNode;
  value?: GraphValue;
}

export interface Flow {
  value: GraphValue;
  producer: Item;
  consumers: Item[];
}

export interface Hierarchy {
  root: Item;
  /** Parents before their children. */
  items: Item[];
  flows: Flow[];
  /** A Constant is not drawn, like any weight; it maps to its first reader. */
  itemOf: Map<GraphNode, Item>;
  open: Set<Item>;
}

const SMALL_MODEL_NODES = 80;
const SMALLEST_FAMILY = 4;

function addItem(parent: Item | null, kind: Item['kind'], title: string, node?: GraphNode, value?: GraphValue): Item {
  const item = { kind, title, parent, children: [], node, value };
  parent?.children.push(item);
  return item;
}

/** Where each input or output goes: those of one family, such as a decoder's `past_key_values.N.key`, share a group. */
function familyGroups(container: Item, names: string[]): (name: string) => Item {
  const familyOf = (name: string) => /^(.+?)\.\d/.exec(name)?.[1] ?? '';
  const sizes = new Map<string, number>();
  for (const family of names.map(familyOf)) sizes.set(family, (sizes.get(family) ?? 0) + 1);
  const large = [...sizes].filter(([family, size]) => family && size >= SMALLEST_FAMILY);
  const groups = new Map(large.map(([family]) => [family, addItem(container, 'group', family)]));
  return (name) => groups.get(familyOf(name)) ?? container;
}

/** A scope around a single thing adds a frame and no information. */
function dissolveThinGroups(item: Item): Item {
  item.children = item.children.map(dissolveThinGroups);
  for (const child of item.children) child.parent = item;
  if (item.kind !== 'group' || !item.parent || item.children.length > 1) return item;
  const [only] = item.children;
  if (only.kind === 'group') only.title = `${item.title}/${only.title}`;
  return only;
}

/** A small model is shown whole. Of a large one, only a group or an If that holds most of it is open, which shows its blocks. */
function firstOpen(hierarchy: Hierarchy): Item[] {
  const sizes = sizesOf(hierarchy);
  const total = sizes.get(hierarchy.root) ?? 0;
  const isOpen = (item: Item) =>
    total <= SMALL_MODEL_NODES ? item.kind === 'group' : item.children.length > 0 && (sizes.get(item) ?? 0) > total / 2;
  return hierarchy.items.filter((item) => !item.parent || item.kind === 'region' || isOpen(item));
}

/** `onnxNode` finds the node behind a source, whose metadata may name its group. */
export async function buildHierarchy(
  graph: Graph,
  byScope: boolean,
  signal: AbortSignal,
  onnxNode: (id: string) => GraphNode | undefined = () => undefined,
): Promise<Hierarchy> {
  const root = addItem(null, 'group', '');
  const flows: Flow[] = [];
  const itemOf = new Map<GraphNode, Item>();

  async function addGraph(
    { inputs, outputs, nodes, values }: Graph,
    container: Item,
    outer: (id: string) => Flow | undefined,
  ) {
    const known = new Map(values.map((value) => [value.id, value]));
    const valueOf = (id: string) => known.get(id) ?? { id, name: id, type: 'unknown', dims: null, constant: false };
    const defined = new Map<string, Flow>();
    const constants = new Map<string | null, GraphNode>();
    const groups = new Map<string, Item>();
    const scopes = byScope ? scopesOf(nodes, onnxNode) : [];
    const find = (id: string) => defined.get(id) ?? outer(id);
    const define = (id: string, producer: Item) => {
      const flow = { value: valueOf(id), producer, consumers: [] };
      defined.set(id, flow);
      flows.push(flow);
    };
    const groupAt = (scope: string[]): Item => {
      if (scope.length === 0) return container;
      const path = scope.join('/');
      const group = groups.get(path) ?? addItem(groupAt(scope.slice(0, -1)), 'group', scope[scope.length - 1]);
      groups.set(path, group);
      return group;
    };

    const read = new Set(nodes.flatMap((node) => node.inputs));
    for (const id of outputs) read.delete(id);
    const addEnds = (kind: 'input' | 'output', ends: GraphValue[]) => {
      const names = ends.map(({ name, id }) => name ?? id);
      const parentOf = familyGroups(container, byScope ? names : []);
      return ends.map((value, index) => addItem(parentOf(names[index]), kind, names[index], undefined, value));
    };
    const fed = inputs.map(valueOf).filter(({ constant }) => !constant);
    for (const [index, item] of addEnds('input', fed).entries()) define(fed[index].id, item);
    for (const [index, node] of nodes.entries()) {
      if (index % 512 === 0) await pace(signal);
      if (node.op === 'Constant' && read.has(node.outputs[0])) {
        constants.set(node.outputs[0], node);
        continue;
      }
      const item = addItem(groupAt(scopes.at(index) ?? []), 'node', node.op, node);
      itemOf.set(node, item);
      for (const id of node.inputs) {
        const constant = constants.get(id);
        if (constant && !itemOf.has(constant)) itemOf.set(constant, item);
        if (id !== null) find(id)?.consumers.push(item);
      }
      for (const region of node.regions) await addGraph(region, addItem(item, 'region', region.name), find);
      for (const id of node.outputs) if (id !== null) define(id, item);
    }
    const results = outputs.map((id) => find(id)?.value ?? valueOf(id));
    for (const [index, item] of addEnds('output', results).entries()) find(outputs[index])?.consumers.push(item);
  }

  await addGraph(graph, root, () => undefined);
  await pace(signal);
  dissolveThinGroups(root);
  const items = [root];
  for (const item of items) for (const child of item.children) items.push(child);
  const hierarchy = { root, items, flows, itemOf, open: new Set<Item>() };
  for (const item of firstOpen(hierarchy)) hierarchy.open.add(item);
  return hierarchy;
}

export function nodesUnder(item: Item): GraphNode[] {
  return item.node ? [item.node] : item.children.flatMap(nodesUnder);
}

/** Outermost first, from below the root down to the item itself. */
export function pathTo(item: Item): Item[] {
  const path = [];
  for (let at = item; at.parent; at = at.parent) path.push(at);
  return path.reverse();
}

/** The item, or the closed group that hides it. */
export function visibleItem(item: Item, open: ReadonlySet<Item>): Item {
  let visible = item;
  for (let at = item.parent; at; at = at.parent) if (!open.has(at)) visible = at;
  return visible;
}

/** A figure for each item from the figures of the nodes in it. */
export function rollUp(
  { items }: Hierarchy,
  ofNode: (node: GraphNode) => number | undefined,
  combine: (a: number, b: number) => number,
): Map<Item, number> {
  const figures = new Map<Item, number>();
  const add = (item: Item | null, figure: number | undefined) => {
    if (!item || figure === undefined) return;
    const before = figures.get(item);
    figures.set(item, before === undefined ? figure : combine(before, figure));
  };
  for (const item of items.toReversed()) {
    if (item.node) add(item, ofNode(item.node));
    add(item.parent, figures.get(item));
  }
  return figures;
}

/** How many nodes each item holds. */
export function sizesOf(hierarchy: Hierarchy): Map<Item, number> {
  return rollUp(
    hierarchy,
    () => 1,
    (a, b) => a + b,
  );
}
