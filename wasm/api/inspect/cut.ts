// Cuts nodes out of a traced model as a backend-test folder.
import { invalidInput } from '../errors.ts';
import { encodeValue } from '../codec.ts';
import { load } from '../loading/load.ts';
import type { Model } from '../model.ts';
import type { Dialect, Graph, GraphNode, Tensor, ValueInfo } from '../types.ts';
import type { TraceValues } from './compare.ts';
import { rulesForCut } from './cut-rules.ts';
import { isTensor, toNumbers } from './values.ts';
import { formatNames } from './format.ts';
import { nodesIn, valuesReadBy } from './graphs.ts';

/** The nodes of this graph that are among `ids`, or have such a node inside. */
function nodesAround(graph: Graph, ids: ReadonlySet<string>): GraphNode[] {
  return graph.nodes.filter(
    (node) => ids.has(node.id) || node.regions.some((region) => nodesAround(region, ids).length > 0),
  );
}

/** The innermost branch that ran and holds all the nodes, and then the graphs around it. A Loop is never entered. */
function scopesOf(graph: Graph, wanted: ReadonlySet<string>, ran: ReadonlySet<string>): Graph[] {
  const [node, ...others] = nodesAround(graph, wanted);
  const branches = node.regions.filter((region) => nodesAround(region, wanted).length > 0);
  const isOneBranch = others.length === 0 && node.op === 'If' && !wanted.has(node.id) && branches.length === 1;
  if (!isOneBranch || nodesAround(branches[0], ran).length === 0) return [graph];
  return [...scopesOf(branches[0], wanted, ran), graph];
}

/** The nodes of the cut, with the Constant nodes that they read, and the names that cross its boundary. */
function planCut(scopes: Graph[], wanted: ReadonlySet<string>) {
  const [graph] = scopes;
  const chosen = new Set(nodesAround(graph, wanted));
  const read = new Set([...chosen].flatMap(valuesReadBy));
  const visible = scopes.toReversed().flatMap((scope) => scope.nodes);
  const nodes = visible.filter(
    (node) => chosen.has(node) || (node.op === 'Constant' && read.has(node.outputs[0] ?? '')),
  );
  const stored = scopes.flatMap((scope) => scope.values.filter(({ constant }) => constant).map(({ id }) => id));
  const results = [...chosen].flatMap((node) => node.outputs).filter((id) => id !== null);
  const inside = new Set([...stored, ...results]);
  const readOutside = new Set([
    ...graph.outputs,
    ...graph.nodes.filter((node) => !chosen.has(node)).flatMap(valuesReadBy),
  ]);
  return {
    nodes,
    inputs: [...read].filter((id) => !inside.has(id)),
    outputs: results.filter((id) => readOutside.has(id) || !read.has(id)),
  };
}

async function runOnce(bytes: Uint8Array, inputs: Tensor[], dialect?: Dialect): Promise<Record<string, Tensor>> {
  const model = await load(bytes);
  const program = await model.convert({ dialect }).finally(() => {
    model.dispose();
  });
  return program.run(inputs).finally(() => {
    program.dispose();
  });
}

/**
 * The files of the folder, by path. Its inputs and expected outputs are the traced values, and `data.json` states its
 * tolerance. Nodes of one branch of an If are cut out of that branch; a node inside a Loop brings the whole Loop.
 * `dialect` is the one that the trace was made in.
 */
export async function cutNodes(
  model: Model,
  trace: TraceValues,
  nodeIds: readonly string[],
  { dialect }: { dialect?: Dialect } = {},
): Promise<Record<string, Uint8Array>> {
  const graph = await model.graph();
  const known = new Set(nodesIn(graph).map(({ id }) => id));
  const unknown = nodeIds.filter((id) => !known.has(id));
  if (unknown.length) throw invalidInput(`The model has no node named ${formatNames(unknown)}`);
  if (nodeIds.length === 0) throw invalidInput('No nodes were chosen to cut out');

  const wanted = new Set(nodeIds);
  const scopes = scopesOf(graph, wanted, new Set(trace.steps.flatMap(({ sources }) => sources)));
  const cut = planCut(scopes, wanted);
  async function tensorsOf(names: string[]): Promise<Tensor[]> {
    const tensors: Tensor[] = [];
    for (const name of names) {
      const scope = scopes.find((each) => each.values.some(({ id }) => id === name));
      const value = await trace.value(name, { graph: scope?.id });
      if (!isTensor(value))
        throw invalidInput(
          `The cut passes through "${name}", which is not a tensor; choose the nodes on both sides of it`,
        );
      tensors.push(value);
    }
    return tensors;
  }
  const [inputs, outputs] = [await tensorsOf(cut.inputs), await tensorsOf(cut.outputs)];

  // onnxruntime infers both branches of an If, and the one that is not taken may not fit these sizes.
  const hasRegions = cut.nodes.some(({ regions }) => regions.length > 0);
  const declare = (names: string[], tensors: Tensor[]): ValueInfo[] =>
    tensors.map(({ type, dims }, index) => ({
      name: names[index],
      type,
      dims: dims.map((dim) => (hasRegions ? null : dim)),
    }));
  const bytes = await model.extract(
    cut.nodes.map(({ id }) => id),
    declare(cut.inputs, inputs),
    declare(cut.outputs, outputs),
  );

  async function stepOf(output: string): Promise<number | undefined> {
    const producer = (name: string | null) => cut.nodes.find((node) => node.outputs.includes(name));
    const last = producer(output);
    if (last?.op !== 'DequantizeLinear' || !producer(last.inputs[0])) return undefined;
    const [scale] = await tensorsOf([last.inputs[1] ?? '']);
    return toNumbers(scale).reduce((a, b) => Math.max(a, b), 0);
  }
  const actual = await runOnce(bytes, inputs, dialect);
  const judged = [];
  for (const [index, name] of cut.outputs.entries())
    judged.push({ expected: outputs[index], actual: actual[name], step: await stepOf(name) });

  const files: Record<string, Uint8Array> = {
    'model.onnx': bytes,
    'data.json': new TextEncoder().encode(`${JSON.stringify(rulesForCut(judged))}\n`),
  };
  for (const [role, names, tensors] of [
    ['input', cut.inputs, inputs],
    ['output', cut.outputs, outputs],
  ] as const) {
    for (const [index, tensor] of tensors.entries())
      files[`test_data_set_0/${role}_${String(index)}.pb`] = await encodeValue(tensor, names[index]);
  }
  return files;
}
