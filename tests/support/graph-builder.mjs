// Writes a graph as nested calls, for tests of the passes.
import { f32, i64, node } from './onnx.mjs';

/**
 * `op` adds a node and returns the name of its result, or a list of names for several. An operand is an earlier result,
 * or else is stored: a tensor, a number as a float32 scalar, or a list as int64.
 */
export function graphBuilder() {
  const nodes = [];
  const initializers = {};
  const named = (operand) => {
    if (typeof operand === 'string') return operand;
    const name = `c${Object.keys(initializers).length}`;
    initializers[name] = typeof operand === 'number' ? f32(operand) : Array.isArray(operand) ? i64(operand) : operand;
    return name;
  };
  const op = (type, operands, attributes, results = 1) => {
    const names = Array.from({ length: results }, (_, index) => `v${nodes.length}_${index}`);
    nodes.push(node(type, operands.map(named), names, attributes));
    return results === 1 ? names[0] : names;
  };
  return { op, nodes, initializers };
}
