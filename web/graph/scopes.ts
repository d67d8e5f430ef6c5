// The group that each node belongs to, as a path such as `/encoder/layer.0`.
import type { GraphNode } from 'onnxlens';

/** Scopes are walked by recursion, and a name may hold any number of slashes. */
const DEEPEST_SCOPE = 24;

/** PyTorch's dynamo exporter lists the modules around a node, as in `['', 'blocks', 'blocks.0', 'blocks.0.act', 'gelu']`. */
function dynamoScope(list: string): string[] {
  const modules = Array.from(list.matchAll(/'([^']*)'/g), ([, name]) => name).slice(0, -1);
  return modules.map((name, depth) => {
    const prefix = `${modules[depth - 1] ?? ''}.`;
    const own = name.startsWith(prefix) ? name.slice(prefix.length) : name;
    // A bare number would make a poor title.
    return /^\d+$/.test(own) ? name.split('.').slice(-2).join('.') : own;
  });
}

/** Undefined where the node says nothing of its place. */
function statedScope({ id, name = id, metadata }: Pick<GraphNode, 'id' | 'name' | 'metadata'>): string[] | undefined {
  const modules = metadata?.['pkg.torch.onnx.name_scopes'];
  if (modules === undefined && !name.includes('/')) return undefined;
  const path = modules === undefined ? name.split('/', DEEPEST_SCOPE).slice(0, -1) : dynamoScope(modules);
  return path.filter(Boolean).slice(0, DEEPEST_SCOPE - 1);
}

function commonStart(a: string[], b: string[]): string[] {
  const length = a.findIndex((part, depth) => part !== b[depth]);
  return length < 0 ? a : a.slice(0, length);
}

/**
 * `nodes` are those of one graph, in order, and `onnxNode` finds the node behind a source. Where most nodes have a
 * scope, one that a quantiser or an optimiser added without any joins the innermost group that holds all its readers.
 */
export function scopesOf(nodes: readonly GraphNode[], onnxNode: (id: string) => GraphNode | undefined): string[][] {
  const stated = nodes.map(({ id, sources }) =>
    (sources.length ? sources : [id]).map((source) => statedScope(onnxNode(source) ?? { id: source })).find(Boolean),
  );
  if (2 * stated.filter(Boolean).length < nodes.length) return stated.map((scope) => scope ?? []);
  const readIn = new Map<string | null, string[]>();
  const scopes = new Array<string[]>(nodes.length);
  for (let index = nodes.length - 1; index >= 0; index--) {
    const { inputs, outputs } = nodes[index];
    const readers = outputs.map((id) => readIn.get(id)).filter((scope) => scope !== undefined);
    const scope = stated[index] ?? readers.reduce(commonStart, readers.at(0) ?? []);
    scopes[index] = scope;
    for (const id of inputs) if (id !== null) readIn.set(id, commonStart(readIn.get(id) ?? scope, scope));
  }
  return scopes;
}
