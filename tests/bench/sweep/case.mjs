// What the configurations of the sweep are written with.
import { graphBuilder } from '../../support/graph-builder.mjs';
import { dataType, model, tensor } from '../../support/onnx.mjs';

const ARRAYS = new Map();
let state = 1;
const uniform = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;

/** The bits of a float16 between 0.25 and 2. */
const halfBits = () => 0x3400 + Math.floor(uniform() * 0xc00);

/** A seeded tensor with values from `low` up to `high`: by default -1 to 1 for floats, and 0 to 100 for integers. */
export function filled(type, dims, [low, high] = type.startsWith('float') ? [-1, 1] : [0, type === 'bool' ? 2 : 100]) {
  const number = () => low + (high - low) * uniform();
  const whole = () => Math.floor(number());
  const draw =
    { float16: halfBits, float32: number, float64: number, int64: () => BigInt(whole()), string: () => `w${whole()}` }[
      type
    ] ?? whole;
  const length = dims.reduce((count, size) => count * size, 1);
  if (!ARRAYS.has(type)) ARRAYS.set(type, tensor(type, []).data.constructor);
  return { type, dims, data: ARRAYS.get(type).from({ length }, draw) };
}

export const weights = (...dims) => filled('float32', dims);

/**
 * `write` gets `op(type, operands, attributes, results)`, `fed(type, dims, range)`, `x(...dims)` for a float32 input
 * and `to(type, value)` for a Cast, and returns the outputs.
 */
export function buildCase(write) {
  state = 1;
  const { op, nodes, initializers } = graphBuilder();
  const feeds = {};
  const fed = (...description) => {
    const name = `x${Object.keys(feeds).length}`;
    feeds[name] = filled(...description);
    return name;
  };
  const to = (type, value) => op('Cast', [value], { to: dataType(type) });
  const outputs = [write({ op, fed, to, x: (...dims) => fed('float32', dims) })].flat();
  const opsets = { 'ai.onnx.ml': 3, 'com.microsoft': 1 };
  return { feeds, bytes: model({ opset: 20, opsets, irVersion: 9, nodes, initializers, inputs: feeds, outputs }) };
}

/** One configuration for each item: `each(['Sin', 'Cos'], (name) => [label, write])`. */
export const each = (items, configuration) => items.map(configuration);
