// What the engine knows: the types that it infers, and the results of a node whose operands are constants.
import { OnnxLensError, type Graph, type Tensor, type TypeInfo, type Value } from 'onnxlens';
import { isElementType, isTensor } from 'onnxlens/inspect';
import { elementBits, elementCount } from '../../elements.ts';
import { lendModel, writeModel } from '../files.ts';
import { withWritten, type Opening } from '../programs.ts';
import type { ModelProto, NodeProto, TensorProto } from '../proto/messages.ts';
import { emptyMessage } from '../proto/schema.ts';
import type { SimplifyOptions } from './types.ts';

export type Settings = Pick<SimplifyOptions, 'dialect' | 'signal'>;

/** By value name. */
export type Types = ReadonlyMap<string, TypeInfo>;

/** Without the optimiser, the program computes just what the file says. */
export function asWritten({ dialect, signal }: Settings): Opening {
  return { optimize: false, dialect, signal };
}

/** Whether the engine refused the model or its values, as opposed to being stopped or running out of room. */
export function isRefusal(error: unknown): error is OnnxLensError {
  return (
    error instanceof OnnxLensError && ['invalid-model', 'unsupported', 'invalid-input', 'limit'].includes(error.code)
  );
}

export function inferTypes(proto: ModelProto, settings: Settings): Promise<Types> {
  return withWritten(lendModel(proto), asWritten(settings), async (program) => {
    const types = new Map<string, TypeInfo>();
    const repeated = new Set<string>();
    const visit = ({ values, nodes }: Graph) => {
      for (const { name, type, dims } of values) {
        if (name === null) continue;
        // The IR may hold a subgraph more than once, and then its types are those of one use.
        if (types.has(name)) repeated.add(name);
        types.set(name, { type, dims });
      }
      for (const node of nodes) node.regions.forEach(visit);
    };
    visit(await program.graph({ stage: 'imported' }));
    for (const name of repeated) types.delete(name);
    for (const [index, { name }] of proto.graph.output.entries()) types.set(name, program.outputs[index]);
    return types;
  });
}

/** A size that is not known counts as one, and a string as a byte. */
function bytesOf({ type, dims }: TypeInfo): number {
  const sizes = (dims ?? []).filter((size) => typeof size === 'number');
  return isElementType(type) ? (elementCount(sizes) * elementBits(type)) / 8 : Infinity;
}

/**
 * A result for each of the node's outputs that has a name. Undefined if they would take more than `mostBytes` or are
 * not tensors, if the engine refuses the node, or if runtimes disagree on its answer.
 */
export async function evaluate(
  proto: ModelProto,
  node: NodeProto,
  operands: readonly TensorProto[],
  { mostBytes = Infinity, ...settings }: Settings & { mostBytes?: number },
): Promise<Map<string, Tensor> | undefined> {
  const names = node.output.filter(Boolean);
  const initializer = [...new Map(operands.map((tensor) => [tensor.name, tensor])).values()];
  const graph = { ...emptyMessage('graph'), node: [node], initializer, output: names.map((name) => ({ name })) };
  const alone = { ...emptyMessage('model'), irVersion: proto.irVersion, opsetImport: proto.opsetImport, graph };
  const fits = (types: readonly TypeInfo[]) => types.reduce((sum, type) => sum + bytesOf(type), 0) <= mostBytes;
  try {
    return await withWritten(writeModel(alone), asWritten(settings), async (program) => {
      if (!fits(program.outputs)) return undefined;
      const values = await program.run<Value>({}, { signal: settings.signal });
      const tensors = names.map((name) => values[name]).filter(isTensor);
      if (tensors.length < names.length || program.warnings.length > 0) return undefined;
      if (!fits(tensors.map(({ type, dims }) => ({ type, dims: [...dims] })))) return undefined;
      return new Map(names.map((name, index) => [name, tensors[index]]));
    });
  } catch (error) {
    if (isRefusal(error)) return undefined;
    throw error;
  }
}
