// Models whose cost would be a sum or a square if the engine did each of their parts on its own.
import { bool, f32, graph, i64, model, node } from '../support/onnx.mjs';
import { float32 } from './models.mjs';

const times = (count, item) => Array.from({ length: count }, (_, index) => item(index));
/** Whole numbers that 16 bits cannot hold, so that sums are exact and the packed weight keeps its size. */
const ramp = (rows, columns) =>
  f32(
    Float32Array.from({ length: rows * columns }, (_, index) => 4096 + (index % 251)),
    [rows, columns],
  );

/** Spreads a scalar over `size` elements for a moment, and gives it back plus one. */
const spreadAndShrink = (from, to) => [
  node('Expand', [from, 'size'], [`${to}_wide`]),
  node('ReduceMax', [`${to}_wide`], [`${to}_most`], { keepdims: 0 }),
  node('Add', [`${to}_most`, 'one'], [to]),
];
const spreadConstants = (bytes) => ({ size: i64([bytes / 4]), one: f32(1) });

/** Each run needs `bytes` of working memory. */
export const hungry = (bytes) => ({
  bytes: model({
    nodes: spreadAndShrink('x', 'y'),
    inputs: { x: float32() },
    initializers: spreadConstants(bytes),
    outputs: ['y'],
  }),
  feeds: { x: f32(0) },
});

/** Ifs in a row, each of which needs `bytes` for a moment. The result is their count. */
export function hungryIfs(count, bytes) {
  const branch = (nodes, index) => graph({ nodes, outputs: [`inner${index}`] });
  const nodes = times(count, (index) =>
    node('If', ['go'], [`v${index + 1}`], {
      then_branch: branch(spreadAndShrink(`v${index}`, `inner${index}`), index),
      else_branch: branch([node('Neg', [`v${index}`], [`inner${index}`])], index),
    }),
  );
  const feeds = { v0: f32(0), go: bool(1) };
  return {
    bytes: model({ nodes, inputs: feeds, initializers: spreadConstants(bytes), outputs: [`v${count}`] }),
    feeds,
  };
}

const PART_MAKERS = {
  Split: (count) => ({
    nodes: [
      node(
        'Split',
        ['whole'],
        times(count, (index) => `w${index}`),
        { num_outputs: count },
      ),
    ],
  }),
  Slice: (count, rows) => ({
    nodes: times(count, (index) => node('Slice', ['whole', `at${index}`, `at${index + 1}`], [`w${index}`])),
    initializers: Object.fromEntries(times(count + 1, (index) => [`at${index}`, i64([index * rows])])),
  }),
};

/** One stored weight is transposed and cut into `count` square matrices by `op`. Each multiplies x. */
export function cutWeight(op, count, side) {
  const { nodes, initializers } = PART_MAKERS[op](count, side);
  const products = times(count, (index) => node('MatMul', ['x', `w${index}`], [`y${index}`]));
  const sum = node(
    'Sum',
    times(count, (index) => `y${index}`),
    ['y'],
  );
  const stored = ramp(side, count * side);
  const feeds = { x: f32(new Float32Array(side).fill(1, 0, 1), [1, side]) };
  const bytes = model({
    nodes: [node('Transpose', ['stored'], ['whole']), ...nodes, ...products, sum],
    inputs: feeds,
    initializers: { stored, ...initializers },
    outputs: ['y'],
  });
  // x picks the first row of each matrix.
  const column = (row) => times(count, (index) => stored.data[(row * count + index) * side]).reduce((a, b) => a + b);
  return { bytes, feeds, y: f32([times(side, column)]) };
}

/** An unrolled recurrence that reshapes and transposes its one weight at each step, as PyTorch exports it. */
export function unrolled(steps, side) {
  const nodes = times(steps, (step) => [
    node('Constant', [], [`shape${step}`], { value: i64([side, side]) }),
    node('Reshape', ['w', `shape${step}`], [`square${step}`]),
    node('Transpose', [`square${step}`], [`turned${step}`], { perm: [1, 0] }),
    node('MatMul', [`h${step}`, `turned${step}`], [`h${step + 1}`]),
  ]).flat();
  const feeds = { h0: f32(new Float32Array(side), [1, side]) };
  const w = ramp(1, side * side);
  return { bytes: model({ nodes, inputs: feeds, initializers: { w }, outputs: [`h${steps}`] }), feeds };
}
