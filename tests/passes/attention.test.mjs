import assert from 'node:assert/strict';
import { test } from 'node:test';
import { graphBuilder } from '../support/graph-builder.mjs';
import { bool, dataType, f32, i64, model } from '../support/onnx.mjs';
import { assertClose } from '../support/operator-table.mjs';
import { runBothWays } from '../support/optimiser.mjs';
import { positive, signed } from '../support/samples.mjs';

const sizes = { one: 1, batch: 2, length: 5, past: 3, total: 8 };
const lowest = -3.4028234663852886e38;

/** `write` gets `op(type, inputs, attributes)` and `input(dims, make)`, and returns the outputs' names. */
function build(write) {
  const { op, nodes, initializers } = graphBuilder();
  const [inputs, feeds] = [{}, {}];
  const input = (dims, make = signed) => {
    const name = `x${Object.keys(inputs).length}`;
    feeds[name] = make(...dims.map((dim) => sizes[dim] ?? dim));
    inputs[name] = { type: feeds[name].type, dims };
    return name;
  };
  const size = (x, axis) => op('Unsqueeze', [op('Gather', [op('Shape', [x]), i64(axis)]), [0]]);
  const shape = (...parts) => op('Concat', parts, { axis: 0 });
  const heads = (heads, make, perm = [0, 2, 1, 3]) => {
    const x = input(['batch', 'length', heads * 4], make);
    return op('Transpose', [op('Reshape', [x, shape(size(x, 0), size(x, 1), [heads, 4])])], { perm });
  };
  const outputs = [write({ op, input, size, shape, heads })].flat();
  return { feeds, bytes: model({ opset: 18, nodes, inputs, initializers, outputs }) };
}

/** The operators named in `counts` must occur that often once optimised, and the results must not change. */
function check(name, counts, write) {
  test(name, async () => {
    const { bytes, feeds } = build(write);
    const { wanted, found, ir } = await runBothWays(bytes, feeds);
    assertClose(Object.values(found), Object.values(wanted));
    for (const [op, count] of Object.entries(counts))
      assert.equal(ir.split(new RegExp(`= ${op}\\b`)).length - 1, count, `${op} in\n${ir}`);
  });
}

const fused = { Attention: 1, Softmax: 0, MatMul: 0, Transpose: 0 };
const keyOrder = [0, 2, 3, 1];
/** Every third element is `hidden`, and so is all of the first row. */
const maskOf =
  (make, shown, hidden) =>
  (...dims) =>
    make(
      signed(...dims).data.map((_, i) => (i % 3 === 1 || i < dims.at(-1) ? hidden : shown)),
      dims,
    );

function attention(graph, onScores, onWeights = (weights) => weights, axis = -1) {
  const { op, heads } = graph;
  const scores = op('MatMul', [heads(3), heads(3, signed, keyOrder)]);
  const weights = onWeights(op('Softmax', [onScores(scores)], { axis }));
  return op('Transpose', [op('MatMul', [weights, heads(3, positive)])], { perm: [0, 2, 1, 3] });
}

for (const hidden of [-10000, lowest, -Infinity]) {
  check(`an additive mask of ${hidden}, with a fully masked row`, fused, (g) =>
    attention(g, (s) => g.op('Add', [g.input(['batch', 1, 1, 'length'], maskOf(f32, 0, hidden)), g.op('Div', [s, 2])])),
  );
}

check('a guard against NaN', { ...fused, Where: 0 }, (g) =>
  attention(
    g,
    (s) => g.op('Add', [s, g.input(['length', 'length'], maskOf(f32, 0, -Infinity))]),
    (p) => g.op('Where', [g.op('IsNaN', [p]), 0, p]),
  ),
);

check('a fill, with a fully masked row', fused, (g) =>
  attention(g, (s) => g.op('Where', [g.input(['batch', 1, 1, 'length'], maskOf(bool, 0, 1)), lowest, s])),
);

check('biases on both sides of a fill', fused, (g) =>
  attention(g, (s) => {
    const filled = g.op('Where', [
      g.input(['length', 'length'], maskOf(bool, 1, 0)),
      g.op('Add', [s, g.input([3, 1, 'length'])]),
      -1,
    ]);
    return g.op('Add', [filled, g.input(['length', 1])]);
  }),
);

check('sizes read from the masked scores and from the result', fused, (g) => {
  const scores = g.op('MatMul', [g.heads(3), g.heads(3, signed, keyOrder)]);
  const masked = g.op('Add', [scores, g.input(['one', 1, 'one', 'length'])]);
  const mixed = g.op('MatMul', [g.op('Softmax', [masked]), g.heads(3, positive)]);
  return g.op('Reshape', [
    g.op('Transpose', [mixed], { perm: [0, 2, 1, 3] }),
    g.shape(g.size(mixed, 0), g.size(masked, 2), [12]),
  ]);
});

check('float16 with the softmax in float32', fused, ({ op, input }) => {
  const cast = (x, type) => op('Cast', [x], { to: dataType(type) });
  // Whole scores and equal weights, so that nothing rounds in either form.
  const half = (dims, number) =>
    cast(
      input(dims, (...all) => f32(signed(...all).data.map(number), all)),
      'float16',
    );
  const scores = op('MatMul', [
    half([2, 5, 3], (_, i) => i % 4),
    op('Transpose', [half([2, 4, 3], () => 1)], { perm: [0, 2, 1] }),
  ]);
  const weights = cast(op('Softmax', [cast(scores, 'float32')]), 'float16');
  return op('MatMul', [weights, half([2, 4, 2], (_, i) => i)]);
});

check('a soft cap', { ...fused, Tanh: 0 }, (g) =>
  attention(g, (s) => g.op('Mul', [g.op('Tanh', [g.op('Div', [s, 3])]), 1.5])),
);

check('a mask that enlarges the batch', { Attention: 1 }, ({ op, input }) => {
  const scores = op('Add', [op('MatMul', [input([1, 1, 4]), input([1, 4, 6])]), input([3, 5, 1])]);
  return op('MatMul', [op('Softmax', [scores]), input([1, 6, 2], positive)]);
});

check(
  'scales on both operands, and the key transposed through three axes',
  { ...fused, Mul: 0 },
  ({ op, heads, shape, size }) => {
    const key = heads(3);
    const swapped = op('Transpose', [op('Reshape', [key, shape([-1], size(key, 2), [4])])], { perm: [0, 2, 1] });
    const restored = op('Reshape', [swapped, shape(size(key, 0), [3, 4], size(key, 2))]);
    const scores = op('MatMul', [op('Mul', [heads(3), 0.7]), op('Mul', [restored, 0.6])]);
    return op('Transpose', [op('MatMul', [op('Softmax', [scores]), heads(3, positive)])], { perm: [0, 2, 1, 3] });
  },
);

function cachedGroups({ op, input, heads, shape, size }, axis) {
  const cached = (make) => op('Concat', [input(['batch', 2, 'past', 4], make), heads(2, make)], { axis: 2 });
  const repeated = (x) => {
    const target = shape(size(x, 0), axis === 2 ? [2, 3] : [3, 2], size(x, 2), [4]);
    const expanded = op('Expand', [
      op('Unsqueeze', [x, [axis]]),
      op('Where', [op('Equal', [target, Array(5).fill(-1)]), Array(5).fill(1), target]),
    ]);
    return op('Reshape', [expanded, shape(size(x, 0), [6], size(x, 2), [4])]);
  };
  const [key, value] = [cached(signed), cached(positive)];
  const scores = op('MatMul', [heads(6), op('Transpose', [repeated(key)], { perm: [0, 1, 3, 2] })]);
  return [
    op('MatMul', [op('Softmax', [op('Add', [scores, input(['length', 'total'])])]), repeated(value)]),
    key,
    value,
  ];
}

check('a cache whose heads are repeated', { Attention: 1, Expand: 0 }, (g) => cachedGroups(g, 2));
check('heads that are tiled are not groups', { Attention: 1, Expand: 2 }, (g) => cachedGroups(g, 1));

check('heads folded into the batch, apart from the mask', fused, ({ op, input }) => {
  const folded = (make) =>
    op('Reshape', [op('Transpose', [input([2, 5, 3, 4], make)], { perm: [0, 2, 1, 3] }), [6, -1, 4]]);
  const scores = op('MatMul', [folded(), op('Transpose', [folded()], { perm: [0, 2, 1] })]);
  const masked = op('Reshape', [op('Add', [op('Reshape', [scores, [2, 3, 5, 5]]), input([2, 1, 5, 5])]), [6, 5, 5]]);
  return op('Transpose', [op('Reshape', [op('MatMul', [op('Softmax', [masked]), folded(positive)]), [2, 3, 5, 4]])], {
    perm: [0, 2, 1, 3],
  });
});

check('five axes are left', { Attention: 0 }, ({ op, input }) => {
  const operand = () => input([2, 1, 2, 3, 3], positive);
  return op('MatMul', [op('Softmax', [op('MatMul', [operand(), operand()])]), operand()]);
});
check('a softmax over the queries is left', { Attention: 0 }, (g) => attention(g, (s) => s, undefined, 2));
check('a scale after the mask is left', { Attention: 0 }, (g) =>
  attention(g, (s) => g.op('Mul', [g.op('Add', [s, g.input(['length'])]), 2])),
);
check('weights that are an output are left', { Attention: 0 }, (g) => {
  let weights;
  return [
    attention(
      g,
      (s) => s,
      (p) => (weights = p),
    ),
    weights,
  ];
});

function rotary({ op, input, heads }, starts) {
  const x = heads(3);
  const half = (start) => op('Slice', [x, [start], [start + 2], [-1]]);
  const turned = op('Concat', [op('Neg', [half(starts[0])]), half(starts[1])], { axis: -1 });
  const table = () => input([1, 1, 'length', 4]);
  return op('Add', [op('Mul', [x, table()]), op('Mul', [table(), turned])]);
}

check('rotary embedding', { RotaryEmbedding: 1, Slice: 0 }, (g) => rotary(g, [2, 0]));
check('halves that do not swap are left', { RotaryEmbedding: 0 }, (g) => rotary(g, [0, 2]));
