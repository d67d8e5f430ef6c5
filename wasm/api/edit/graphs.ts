// Who defines and who reads each value, by ONNX's scoping. The bodies of local functions are not among these graphs.
import { attributeOf, isStandard, subgraphsOf } from './nodes.ts';
import type { GraphProto, ModelProto, NodeProto, TensorProto } from './proto/messages.ts';

export interface Scope {
  graph: GraphProto;
  parent?: Scope;
  /** The node of the parent that has this graph as an attribute. */
  owner?: NodeProto;
}

export interface Reader {
  node: NodeProto;
  /** Which of its inputs. */
  index: number;
  scope: Scope;
}

/** An initializer, or the tensor of a Constant node. */
export interface StoredValue {
  name: string;
  tensor: TensorProto;
  scope: Scope;
  constantNode?: NodeProto;
  readers: Reader[];
  /** Its own graph, or one inside that, gives it as an output. */
  isOutput: boolean;
  /** Its graph lists it as an input too, so it may be only a default. */
  isInput: boolean;
}

/** Each graph comes before those inside it. */
export function scopesOf({ graph }: Pick<ModelProto, 'graph'>): Scope[] {
  const scopes: Scope[] = [{ graph }];
  for (const parent of scopes)
    for (const owner of parent.graph.node)
      for (const inner of subgraphsOf(owner)) scopes.push({ graph: inner, parent, owner });
  return scopes;
}

export function definedNames(graph: GraphProto): Set<string> {
  const names = new Set([
    ...[...graph.input, ...graph.initializer].map(({ name }) => name),
    ...graph.sparseInitializer.map(({ values }) => values?.name ?? ''),
    ...graph.node.flatMap(({ output }) => output),
  ]);
  names.delete('');
  return names;
}

/** The names that a node reads: its inputs, and what its subgraphs take from outside. */
export function namesReadBy(node: NodeProto): string[] {
  const captured = subgraphsOf(node).flatMap((graph) => {
    const own = definedNames(graph);
    return [...graph.node.flatMap(namesReadBy), ...graph.output.map(({ name }) => name)].filter(
      (name) => !own.has(name),
    );
  });
  return [...node.input.filter(Boolean), ...captured];
}

function storedIn(scope: Scope): StoredValue[] {
  const inputs = new Set(scope.graph.input.map(({ name }) => name));
  const stored = (name: string, tensor: TensorProto, constantNode?: NodeProto): StoredValue => ({
    name,
    tensor,
    scope,
    constantNode,
    readers: [],
    isOutput: false,
    isInput: inputs.has(name),
  });
  return [
    ...scope.graph.initializer.map((tensor) => stored(tensor.name, tensor)),
    ...scope.graph.node.flatMap((node) => {
      const tensor = isStandard(node, 'Constant') ? attributeOf(node, 'value')?.t : undefined;
      return tensor ? [stored(node.output[0], tensor, node)] : [];
    }),
  ];
}

/** Those of outer graphs come first. */
export function storedValues(proto: ModelProto): StoredValue[] {
  // A name that is defined in another way maps to undefined, and hides a stored value further out.
  const tables = new Map<Scope, Map<string, StoredValue | undefined>>();
  const find = (scope: Scope | undefined, name: string): StoredValue | undefined => {
    const table = scope && tables.get(scope);
    return table && (table.has(name) ? table.get(name) : find(scope.parent, name));
  };
  return scopesOf(proto).flatMap((scope) => {
    const values = storedIn(scope);
    const table = new Map<string, StoredValue | undefined>();
    for (const name of definedNames(scope.graph)) table.set(name, undefined);
    for (const value of values) table.set(value.name, value);
    tables.set(scope, table);
    for (const node of scope.graph.node)
      for (const [index, name] of node.input.entries()) find(scope, name)?.readers.push({ node, index, scope });
    for (const { name } of scope.graph.output) {
      const value = find(scope, name);
      if (value) value.isOutput = true;
    }
    return values;
  });
}

/** Takes values out of their graphs, with their entries among the main graph's inputs. Readers are left as they are. */
export function removeStored(proto: ModelProto, values: StoredValue | readonly StoredValue[]): void {
  const list = [values].flat();
  const doomed = new Set(list.map(({ constantNode, tensor }) => constantNode ?? tensor));
  for (const graph of new Set(list.map(({ scope }) => scope.graph))) {
    graph.node = graph.node.filter((node) => !doomed.has(node));
    graph.initializer = graph.initializer.filter((tensor) => !doomed.has(tensor));
  }
  const inputs = new Set(list.filter(({ isInput, scope }) => isInput && !scope.parent).map(({ name }) => name));
  proto.graph.input = proto.graph.input.filter(({ name }) => !inputs.has(name));
}

/**
 * Before IR version 4 every initializer had to be an input too, and was a constant all the same. From then on such an
 * input may be fed, which stops runtimes from folding it. So the entries go when the version rises.
 */
export function allowPlainInitializers(proto: ModelProto): void {
  if ((proto.irVersion ?? 0) >= 4) return;
  proto.irVersion = 4;
  for (const { graph } of scopesOf(proto)) {
    const stored = new Set(graph.initializer.map(({ name }) => name));
    graph.input = graph.input.filter(({ name }) => !stored.has(name));
  }
}

export function addInitializer(proto: ModelProto, graph: GraphProto, tensor: TensorProto): void {
  allowPlainInitializers(proto);
  graph.initializer.push(tensor);
}

/** Gives names that no value or node of the model has, and none twice. */
export function nameMaker(proto: ModelProto): (base: string) => string {
  const taken = new Set(
    scopesOf(proto).flatMap(({ graph }) => [...definedNames(graph), ...graph.node.map(({ name }) => name ?? '')]),
  );
  return (base) => {
    let name = base;
    for (let count = 2; taken.has(name); count++) name = `${base}_${String(count)}`;
    taken.add(name);
    return name;
  };
}
