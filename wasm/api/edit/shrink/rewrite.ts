// Makes a copy of the model in which weights are stored as a plan says.
import { copyModel } from '../files.ts';
import { removeStored, scopesOf, storedValues, type StoredValue } from '../graphs.ts';
import { attributeOf, importOpset, makeNode } from '../nodes.ts';
import type { ModelProto, NodeProto } from '../proto/messages.ts';
import { Constants, floatValues, roundedValues } from './decoders.ts';
import type { Rounded } from './round.ts';
import type { Precision } from './types.ts';
import { isLookup, productLayout, usesOf, type Copy, type Use, type Weight } from './weights.ts';

const MICROSOFT = 'com.microsoft';

export interface Storage {
  weight: Weight;
  precision: Precision;
  rounded?: Rounded;
}

/** Whether one of onnxruntime's operators can take the place of this node, and read the quantised values. */
export function readsBlocks(use: Use, { dims, transposed }: Copy, { blockSize }: Rounded): boolean {
  if (dims.length !== 2 || blockSize < 16 || !Number.isInteger(Math.log2(blockSize))) return false;
  if (isLookup(use)) return !transposed;
  const isUnscaled = ['alpha', 'beta'].every((name) => (attributeOf(use.node, name)?.f ?? 1) === 1);
  return productLayout(use) === transposed && isUnscaled;
}

function blockNodes(
  constants: Constants,
  use: Use,
  { rows, depth }: Weight,
  { bits, blockSize }: Rounded,
  values: ReturnType<typeof roundedValues>,
): NodeProto[] {
  const { input, output, name } = use.node;
  const options = (more: object) => ({ name, domain: MICROSOFT, attributes: { bits, block_size: blockSize, ...more } });
  if (isLookup(use)) {
    const inputs = [values.inRows(), input[1], values.scales()];
    return [makeNode('GatherBlockQuantized', inputs, output, options({ gather_axis: 0, quantize_axis: 1 }))];
  }
  const bias = input.at(2);
  const product = bias ? [constants.newName()] : output;
  return [
    makeNode('MatMulNBits', [input[0], values.inBlocks(), values.scales()], product, options({ K: depth, N: rows })),
    ...(bias ? [makeNode('Add', [product[0], bias], output)] : []),
  ];
}

/** Gives a copy its old name and shape again, at the start of its own graph. */
function redefine(constants: Constants, { name, scope }: StoredValue, dims: number[], source: string, swap: boolean) {
  const shaped = swap ? constants.newName() : name;
  scope.graph.node.unshift(
    makeNode('Reshape', [source, constants.shape(swap ? dims.toReversed() : dims)], [shaped]),
    ...(swap ? [makeNode('Transpose', [shaped], [name], { attributes: { perm: [1, 0] } })] : []),
  );
}

function namesRead(proto: ModelProto): Set<string> {
  return new Set(
    scopesOf(proto).flatMap(({ graph }) => [
      ...graph.node.flatMap(({ input }) => input),
      ...graph.output.map(({ name }) => name),
    ]),
  );
}

export function changesWeight({ weight, precision }: Storage): boolean {
  return precision !== weight.type || weight.copies.length > 1;
}

export async function rewrite(original: ModelProto, plan: readonly Storage[], standard: boolean): Promise<ModelProto> {
  const proto = copyModel(original);
  const stored = storedValues(proto);
  const constants = new Constants(proto);
  const changes = plan.filter(changesWeight).map((storage) => ({
    ...storage,
    values: storage.rounded && roundedValues(constants, storage.weight, storage.rounded),
  }));

  const replaced: Use[] = [];
  for (const { weight, rounded, values } of standard ? [] : changes) {
    if (!rounded || !values) continue;
    for (const copy of weight.copies) {
      for (const use of usesOf(stored[copy.place]).filter((each) => readsBlocks(each, copy, rounded))) {
        const { node } = use.scope.graph;
        node.splice(node.indexOf(use.node), 1, ...blockNodes(constants, use, weight, rounded, values));
        replaced.push(use);
      }
    }
  }
  if (replaced.length > 0) importOpset(proto, MICROSOFT, 1);
  let read = namesRead(proto);
  for (const { through, scope } of replaced) {
    if (through && !read.has(through.output[0])) scope.graph.node = scope.graph.node.filter((node) => node !== through);
  }

  read = namesRead(proto);
  for (const { weight, precision, values } of changes) {
    let source: string | undefined;
    for (const { place, name, dims, transposed } of weight.copies) {
      removeStored(proto, stored[place]);
      if (!read.has(name)) continue;
      source ??= values ? values.decoded() : await floatValues(constants, weight, precision);
      redefine(constants, stored[place], dims, source, transposed !== (!values && weight.copies[0].transposed));
    }
  }
  proto.graph.node = [...constants.nodes, ...proto.graph.node];
  return proto;
}
