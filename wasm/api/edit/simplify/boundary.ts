// The main graph's inputs and outputs.
import { OnnxLensError, type TypeInfo, type ValueInfo } from 'onnxlens';
import { defaultDims, formatNames, isElementType } from 'onnxlens/inspect';
import { typeNumber } from '../../elements.ts';
import { allowPlainInitializers, definedNames } from '../graphs.ts';
import { makeValueInfo } from '../nodes.ts';
import type { ModelProto, TypeProto } from '../proto/messages.ts';
import type { Types } from './oracle.ts';
import { readCounts } from './usage.ts';

function dropInputs(proto: ModelProto, shouldGo: (name: string) => boolean): string[] {
  const dropped = proto.graph.input.map(({ name }) => name).filter(shouldGo);
  proto.graph.input = proto.graph.input.filter(({ name }) => !shouldGo(name));
  return dropped;
}

/** Makes constants of the inputs that have an initializer, and returns those that could be fed before. */
export function freezeDefaults(proto: ModelProto): string[] {
  if (proto.graph.initializer.length > 0) allowPlainInitializers(proto);
  const stored = new Set(proto.graph.initializer.map(({ name }) => name));
  return dropInputs(proto, (name) => stored.has(name));
}

export function dropUnusedInputs(proto: ModelProto): string[] {
  const reads = readCounts(proto);
  return dropInputs(proto, (name) => !reads.has(name));
}

export function fixDims(proto: ModelProto, inputs: readonly ValueInfo[], sizes: ReadonlyMap<string, number>): void {
  const known = Object.keys(defaultDims(inputs));
  const stray = [...sizes.keys()].filter((name) => !known.includes(name));
  if (stray.length > 0) {
    const offer = known.length > 0 ? `there are ${formatNames(known)}` : 'every size is fixed already';
    throw new OnnxLensError('invalid-input', `no input has the dimension ${formatNames(stray)}; ${offer}`);
  }
  for (const { name, type } of proto.graph.input) {
    const dims = inputs.find((input) => input.name === name)?.dims;
    for (const [axis, dimension] of type?.tensorType?.shape?.dim.entries() ?? []) {
      const size = sizes.get(typeof dims?.[axis] === 'string' ? dims[axis] : `${name}[${String(axis)}]`);
      if (size !== undefined) Object.assign(dimension, { dimValue: size, dimParam: undefined });
    }
  }
}

export function chooseOutputs({ graph }: ModelProto, names: readonly string[]): void {
  const defined = definedNames(graph);
  const declared = new Map([...graph.valueInfo, ...graph.input, ...graph.output].map((info) => [info.name, info]));
  if (names.length === 0) throw new OnnxLensError('invalid-input', 'outputs must name at least one value');
  for (const name of names.filter((each) => !defined.has(each))) {
    const results = graph.node.find((node) => node.name === name)?.output;
    const alike = [...defined].filter((each) => each.toLowerCase().includes(name.toLowerCase()));
    const hint = results
      ? `that is a node, which gives ${formatNames(results)}`
      : alike.length > 0
        ? `similar names are ${formatNames(alike)}`
        : `the outputs are ${formatNames(graph.output.map((output) => output.name))}`;
    throw new OnnxLensError('invalid-input', `the main graph has no value ${formatNames([name])}; ${hint}`);
  }
  const chosen = new Set(names);
  graph.output = [...chosen].map((name) => declared.get(name) ?? { name });
  graph.valueInfo = graph.valueInfo.filter(({ name }) => !chosen.has(name));
}

function typeProtoOf({ type, dims }: TypeInfo): TypeProto | undefined {
  if (isElementType(type)) return makeValueInfo('', type, dims).type;
  const [, container, key = '', inner = ''] = /^(\w+)<(?:(\w+), )?(.*)>$/.exec(type) ?? [];
  const elemType = inner ? typeProtoOf({ type: inner, dims: null }) : undefined;
  if (!elemType) return undefined;
  if (container === 'map') return { mapType: { keyType: typeNumber(key), valueType: elemType } };
  return container === 'sequence' ? { sequenceType: { elemType } } : { optionalType: { elemType } };
}

/** Gives each output a type if it has none, and the sizes that have become known. */
export function declareOutputs({ graph }: ModelProto, types: Types): void {
  for (const output of graph.output) {
    const inferred = types.get(output.name);
    output.type ??= inferred && typeProtoOf(inferred);
    if (!output.type?.tensorType || !inferred?.dims) continue;
    const { shape } = output.type.tensorType;
    if (!shape) output.type.tensorType.shape = typeProtoOf(inferred)?.tensorType?.shape;
    if (shape?.dim.length !== inferred.dims.length) continue;
    for (const [axis, size] of inferred.dims.entries())
      if (typeof size === 'number') Object.assign(shape.dim[axis], { dimValue: size, dimParam: undefined });
  }
}
