// Questions about a model whose names are unique.
import { scopesOf } from '../graphs.ts';
import { isStandard, plainDomain, subgraphsOf } from '../nodes.ts';
import type { ModelProto, NodeProto, TensorProto } from '../proto/messages.ts';

const RANDOM = /^(Random(Normal|Uniform)(Like)?|Bernoulli|Multinomial)$/;

/** The outputs of every graph. Their names must stay. */
export function outputNames(proto: ModelProto): Set<string> {
  return new Set(scopesOf(proto).flatMap(({ graph }) => graph.output.map(({ name }) => name)));
}

/** How many times each value is read, as an operand or as a graph's output. */
export function readCounts(proto: ModelProto): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { graph } of scopesOf(proto))
    for (const name of [...graph.node.flatMap(({ input }) => input), ...graph.output.map(({ name }) => name)])
      if (name) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

/** The initializers of every graph, but for those that are only the default of an input. */
export function constantsOf(proto: ModelProto): Map<string, TensorProto> {
  return new Map(
    scopesOf(proto).flatMap(({ graph }) => {
      const inputs = new Set(graph.input.map(({ name }) => name));
      return graph.initializer.filter(({ name }) => !inputs.has(name)).map((tensor) => [tensor.name, tensor] as const);
    }),
  );
}

/** Dropout draws only in training, which its third input switches on. */
export function mayDrawRandomly(node: NodeProto): boolean {
  return isStandard(node) && (RANDOM.test(node.opType) || (node.opType === 'Dropout' && Boolean(node.input[2])));
}

/**
 * Whether a node may be folded, or merged with its twin. Of other domains nothing is known. DequantizeLinear stays,
 * because runtimes find their integer kernels by it.
 */
export function isPlainFunction(node: NodeProto): boolean {
  if (!['', 'ai.onnx.ml'].includes(plainDomain(node.domain)) || subgraphsOf(node).length > 0) return false;
  return !mayDrawRandomly(node) && !['Dropout', 'DequantizeLinear'].includes(node.opType);
}
