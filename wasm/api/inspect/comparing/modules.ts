// Finds the ONNX value that each PyTorch module returned, for references saved by forward hooks.
import { haveLikeShapes } from './difference.ts';
import type { Side } from './side.ts';
import type { Wire } from './wiring.ts';

/** `a.b.c` gives `a`, `a.b` and `a.b.c`. */
function pathsTo(module: string): string[] {
  return module.split('.').map((_, index, parts) => parts.slice(0, index + 1).join('.'));
}

function scopesIn(name: string): string[] {
  return name.split('/').slice(1, -1);
}

/**
 * The modules that hooks tell of, by the path that node names give them. That leaves out a ModuleDict, or any other
 * parent that is never called.
 */
function knownModules(hooks: readonly Wire[], wires: readonly Wire[]): Map<string, string> {
  const modules = new Set(hooks.flatMap(({ name }) => pathsTo(name)));
  const called = new Set(wires.flatMap(({ node = '' }) => scopesIn(node).map((scope) => scope.split('.')[0])));
  const known = new Map<string, string>();
  for (const module of modules) {
    const [, above = '', parent, own] = /^(.*\.)?([^.\d][^.]*)\.([^.\d][^.]*(?:\.\d+)*)$/.exec(module) ?? [];
    // Two such parents may each have a child of one name, which then stands for neither.
    if (parent && !called.has(parent)) known.set(above + own, known.has(above + own) ? above + own : module);
  }
  for (const module of modules) known.set(module, module);
  return known;
}

/**
 * The TorchScript exporter names a node `/blocks/blocks.0/act_1/Gelu`: each module that was called gives its own name,
 * with that of its list if it is an item, and a later call of a module gets a number.
 */
function modulesInName(name: string, known: ReadonlyMap<string, string>): string[] {
  const modules: string[] = [];
  let previous = '';
  for (const scope of scopesIn(name)) {
    const parent = modules.at(-1);
    const own = scope.startsWith(`${previous}.`) ? scope.slice(previous.length + 1) : scope;
    const path = parent === undefined ? own : `${parent}.${own}`;
    modules.push(known.get(path) ?? known.get(path.replace(/_\d+$/, '')) ?? path);
    previous = scope;
  }
  return modules;
}

/** The dynamo exporter gives a Python list: `['', 'blocks', 'blocks.0', 'gelu']`, whose last item is the operator. */
function modulesInScopes(scopes: string): string[] {
  return Array.from(scopes.matchAll(/'([^']*)'/g), (match) => match[1]).slice(0, -1);
}

/** The TorchScript exporter folds a BatchNorm into the Conv before it, and renames the weight and the bias. */
function hasBatchNormFolded(wire: Wire): boolean {
  const operands = wire.reads.filter(({ isConstant }) => isConstant);
  return wire.op === 'Conv' && operands.filter(({ name }) => name.startsWith('onnx::Conv_')).length > 1;
}

/** `hooks` are in the order in which the modules returned. A module that ran twice stands for its last call. */
export function matchModules(side: Side, hooks: readonly Wire[]): Map<Wire, Wire> {
  const known = knownModules(hooks, side.wiring.wires);
  const modulesOf = new Map<Wire, string[]>();
  for (const wire of side.wiring.wires) {
    if (wire.node === undefined || wire.isConstant) continue;
    const scopes = side.scopes.get(wire.node);
    // A quantiser that drops an activation keeps its output's name, so that tells more than the node's.
    const name = [wire.name, wire.node].find((each) => each.startsWith('/')) ?? '';
    modulesOf.set(wire, scopes === undefined ? modulesInName(name, known) : modulesInScopes(scopes));
  }

  /** For each module that has nodes, the values that leave it. */
  const results = new Map<string, Wire[]>();
  for (const [wire, modules] of modulesOf) {
    for (const module of modules) {
      if (!results.has(module)) results.set(module, []);
      const leaves = wire.isOutput || wire.readers.some((reader) => !modulesOf.get(reader)?.includes(module));
      if (leaves && side.has(wire)) results.get(module)?.push(wire);
    }
  }

  const fits = (a: Wire, b: Wire) => a.dims && b.dims && haveLikeShapes({ dims: a.dims }, { dims: b.dims });
  const matches = new Map<Wire, Wire>();
  for (const [index, hook] of hooks.entries()) {
    const leaving = results.get(hook.name) ?? [];
    const wire = leaving.findLast((each) => fits(each, hook)) ?? (leaving.length === 1 ? leaving[0] : undefined);
    if (!wire) continue;
    const conv = wire.op === 'DequantizeLinear' ? wire.reads.at(0)?.reads.at(0) : wire;
    if (conv && hasBatchNormFolded(conv) && modulesInName(conv.node ?? '', known).at(-1) === hook.name) {
      // What the convolution alone returned is nowhere in the model. The BatchNorm returned next, and has no nodes.
      const next = hooks.at(index + 1);
      if (next && !results.has(next.name) && fits(next, hook)) matches.set(next, wire);
    } else {
      matches.set(hook, wire);
    }
  }
  return matches;
}
