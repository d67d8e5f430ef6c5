// Replaces nodes whose results are known by initializers, and an If whose condition is known by its branch.
import type { Tensor } from 'onnxlens';
import { pace } from 'onnxlens/inspect';
import { addInitializer, nameMaker, scopesOf } from '../graphs.ts';
import { attributeOf, isStandard, makeNode } from '../nodes.ts';
import type { GraphProto, ModelProto, NodeProto } from '../proto/messages.ts';
import { rawSize, tensorOf, tensorProto } from '../tensors.ts';
import { evaluate, type Settings, type Types } from './oracle.ts';
import { ShapeTracker } from './shapes.ts';
import { constantsOf, isPlainFunction, outputNames, readCounts } from './usage.ts';

/** A mask that a node makes from a shape, or a weight that it widens, is better left to be computed. */
const MOST_GROWTH = 65536;

/** A graph's outputs keep their nodes, since runtimes differ on an output that is an initializer. */
export function liftConstantNodes(proto: ModelProto): void {
  const outputs = outputNames(proto);
  for (const { graph } of scopesOf(proto))
    graph.node = graph.node.filter((node) => {
      const tensor = isStandard(node, 'Constant') ? attributeOf(node, 'value')?.t : undefined;
      if (!tensor || outputs.has(node.output[0])) return true;
      addInitializer(proto, graph, { ...tensor, name: node.output[0] });
      return false;
    });
}

/** Resolves to whether anything changed. */
export async function foldConstants(proto: ModelProto, types: Types, settings: Settings): Promise<boolean> {
  const [constants, outputs, reads] = [constantsOf(proto), outputNames(proto), readCounts(proto)];
  const freshName = nameMaker(proto);
  const shapes = new ShapeTracker(types, constants, (node, operands) => evaluate(proto, node, operands, settings));
  const countBefore = constants.size;

  const store = (graph: GraphProto, name: string, tensor: Tensor) => {
    const stored = tensorProto(name, tensor);
    addInitializer(proto, graph, stored);
    constants.set(name, stored);
  };

  const resultsOf = async (node: NodeProto) => {
    const names = node.input.filter(Boolean);
    const operands = names.flatMap((name) => constants.get(name) ?? []);
    if (operands.length < names.length) {
      const shape = await shapes.follow(node);
      return shape && new Map([[node.output[0], shape]]);
    }
    const freed = operands.filter(({ name }) => reads.get(name) === 1).reduce((sum, each) => sum + rawSize(each), 0);
    return evaluate(proto, node, operands, { ...settings, mostBytes: freed + MOST_GROWTH });
  };

  for (const { graph } of scopesOf(proto)) {
    const kept = [];
    for (const node of graph.node) {
      await pace(settings.signal);
      const mayFold = isPlainFunction(node) && !node.output.some((name) => outputs.has(name));
      const results = mayFold ? await resultsOf(node) : undefined;
      for (const [name, tensor] of results ?? []) store(graph, name, tensor);
      if (results) continue;
      kept.push(node);
      const shape = isStandard(node, 'Reshape') && !constants.has(node.input[1]) && shapes.constantShapeFor(node);
      if (!shape) continue;
      node.input[1] = freshName(`${node.output[0]}_shape`);
      node.attribute = node.attribute.filter(({ name }) => name !== 'allowzero');
      store(graph, node.input[1], shape);
    }
    graph.node = kept;
  }
  return constants.size > countBefore;
}

/** Resolves to whether anything changed. */
export async function inlineBranches(proto: ModelProto): Promise<boolean> {
  const constants = constantsOf(proto);
  const freshName = nameMaker(proto);
  let hasChanged = false;
  for (const { graph } of scopesOf(proto).reverse()) {
    const nodeNames = new Set(graph.node.map(({ name }) => name));
    const nodes = [];
    for (const node of graph.node) {
      const condition = isStandard(node, 'If') ? constants.get(node.input[0]) : undefined;
      const flags = condition && (await tensorOf(condition)).data;
      const branch = flags?.length === 1 ? attributeOf(node, flags[0] ? 'then_branch' : 'else_branch')?.g : undefined;
      if (branch?.output.length !== node.output.length || branch.sparseInitializer.length > 0) {
        nodes.push(node);
        continue;
      }
      for (const tensor of branch.initializer) addInitializer(proto, graph, tensor);
      for (const inner of branch.node) {
        // onnxruntime refuses a graph in which two nodes have one name.
        if (inner.name && nodeNames.has(inner.name)) inner.name = freshName(inner.name);
        nodeNames.add(inner.name);
        nodes.push(inner);
      }
      for (const [index, name] of node.output.entries())
        if (name) nodes.push(makeNode('Identity', [branch.output[index].name], [name]));
      hasChanged = true;
    }
    graph.node = nodes;
  }
  return hasChanged;
}
