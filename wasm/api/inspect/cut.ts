// Cuts nodes out of a traced model as a backend-test folder.
import { invalidInput } from '../errors.ts';
import { encodeValue } from '../codec.ts';
import type { Model } from '../model.ts';
import type { ValueInfo } from '../types.ts';
import type { TraceValues } from './compare.ts';
import { isTensor } from './values.ts';
import { formatNames } from './format.ts';
import { nodesIn, valuesReadBy } from './graphs.ts';

/**
 * The files of the folder, by path. Its inputs and expected outputs are the traced values. A node inside a region
 * brings its whole If or Loop.
 */
export async function cutNodes(
  model: Model,
  trace: TraceValues,
  nodeIds: readonly string[],
): Promise<Record<string, Uint8Array>> {
  const graph = await model.graph();
  const known = new Set(nodesIn(graph).map(({ id }) => id));
  const unknown = nodeIds.filter((id) => !known.has(id));
  if (unknown.length) throw invalidInput(`The model has no node named ${formatNames(unknown)}`);
  if (nodeIds.length === 0) throw invalidInput('No nodes were chosen to cut out');

  const wanted = new Set(nodeIds);
  const chosen = new Set(
    graph.nodes.filter((node) => wanted.has(node.id) || node.regions.flatMap(nodesIn).some(({ id }) => wanted.has(id))),
  );
  const read = new Set([...chosen].flatMap(valuesReadBy));
  const nodes = graph.nodes.filter(
    (node) => chosen.has(node) || (node.op === 'Constant' && read.has(node.outputs[0] ?? '')),
  );
  const computed = new Set(graph.nodes.flatMap((node) => node.outputs));
  const weights = new Set(graph.values.filter(({ id, constant }) => constant && !computed.has(id)).map(({ id }) => id));
  const made = new Set(nodes.flatMap((node) => node.outputs));
  const readOutside = new Set([
    ...graph.outputs,
    ...graph.nodes.filter((node) => !chosen.has(node)).flatMap(valuesReadBy),
  ]);

  const files: Record<string, Uint8Array> = {};
  async function store(role: string, names: string[]): Promise<ValueInfo[]> {
    const infos: ValueInfo[] = [];
    for (const name of names) {
      const value = await trace.value(name);
      if (!isTensor(value))
        throw invalidInput(
          `The cut passes through "${name}", which is not a tensor; choose the nodes on both sides of it`,
        );
      files[`test_data_set_0/${role}_${String(infos.length)}.pb`] = await encodeValue(value, name);
      infos.push({ name, type: value.type, dims: [...value.dims] });
    }
    return infos;
  }
  const results = [...chosen].flatMap((node) => node.outputs).filter((id) => id !== null);
  const inputs = await store(
    'input',
    [...read].filter((id) => !made.has(id) && !weights.has(id)),
  );
  const outputs = await store(
    'output',
    results.filter((id) => readOutside.has(id) || !read.has(id)),
  );
  return {
    'model.onnx': await model.extract(
      nodes.map(({ id }) => id),
      inputs,
      outputs,
    ),
    ...files,
  };
}
