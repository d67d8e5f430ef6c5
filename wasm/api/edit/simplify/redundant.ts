// Removes nodes that pass their operand on unchanged, and nodes that repeat an earlier one.
import { typeNumber } from '../../elements.ts';
import { scopesOf } from '../graphs.ts';
import { attributeOf, intAttribute, isStandard, opsetOf } from '../nodes.ts';
import { encode } from '../proto/encode.ts';
import type { ModelProto, NodeProto } from '../proto/messages.ts';
import { renameValues } from './normalise.ts';
import type { Types } from './oracle.ts';
import { isPlainFunction, outputNames, readCounts } from './usage.ts';

/** Where their result has their operand's shape, it has its elements too. */
const SHAPE_CHANGERS = ['Reshape', 'Expand', 'Flatten', 'Tile'];
const FIRST_OPSET_WITHOUT_IS_TEST = 7;

function isNoOp(proto: ModelProto, node: NodeProto, types: Types): boolean {
  if (!isStandard(node)) return false;
  const [operand, result] = [types.get(node.input[0]), types.get(node.output[0])];
  switch (node.opType) {
    case 'Identity':
      return true;
    case 'Concat':
      return node.input.length === 1;
    case 'Dropout':
      return !node.input[2] && (opsetOf(proto) ?? 0) >= FIRST_OPSET_WITHOUT_IS_TEST;
    case 'Cast':
      // A cast to an 8-bit float saturates, even from the same type.
      return (
        !!operand && !operand.type.startsWith('float8') && typeNumber(operand.type) === intAttribute(node, 'to', -1)
      );
    case 'Transpose':
      return attributeOf(node, 'perm')?.ints.every((axis, index) => Number(axis) === index) ?? false;
    default:
      if (!SHAPE_CHANGERS.includes(node.opType) || operand?.dims?.length !== result?.dims?.length) return false;
      return operand?.dims?.every((size, axis) => typeof size === 'number' && size === result?.dims?.[axis]) ?? false;
  }
}

/** Equal for nodes that compute the same. */
function signatureOf({ domain, opType, input, output, attribute }: NodeProto): string {
  const attributes = attribute.map((each) => encode('attribute', each).join()).sort();
  return JSON.stringify([domain ?? '', opType, input, output.map(Boolean), attributes]);
}

/** Returns whether anything changed. */
export function removeRedundantNodes(proto: ModelProto, types: Types): boolean {
  const [outputs, reads] = [outputNames(proto), readCounts(proto)];
  // What the readers of a removed node read in its place, and values that take over the name of a graph's output.
  const [replacements, takeovers] = [new Map<string, string>(), new Map<string, string>()];
  const scopes = scopesOf(proto);
  for (const { graph } of scopes) {
    const [computed, firsts] = [new Set<string>(), new Map<string, NodeProto>()];
    const remove = (node: NodeProto): boolean => {
      const [[operand], [result, ...others]] = [node.input, node.output];
      if (isNoOp(proto, node, types) && !others.some((name) => reads.has(name))) {
        if (!outputs.has(result)) return Boolean(replacements.set(result, operand));
        const canTakeOver = computed.has(operand) && !outputs.has(operand) && !takeovers.has(operand);
        if (canTakeOver) takeovers.set(operand, result);
        return canTakeOver;
      }
      if (!isPlainFunction(node) || node.output.some((name) => outputs.has(name))) return false;
      const signature = signatureOf(node);
      const first = firsts.get(signature);
      if (!first) firsts.set(signature, node);
      else for (const [index, name] of node.output.entries()) replacements.set(name, first.output[index]);
      return Boolean(first);
    };
    graph.node = graph.node.filter((node) => {
      node.input = node.input.map((name) => replacements.get(name) ?? name);
      if (remove(node)) return false;
      for (const name of node.output) computed.add(name);
      return true;
    });
  }
  for (const { graph } of scopes) {
    graph.valueInfo = graph.valueInfo.filter(({ name }) => !takeovers.has(name));
    renameValues(graph, (name) => takeovers.get(name) ?? name);
  }
  return replacements.size + takeovers.size > 0;
}
