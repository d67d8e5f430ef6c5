// Each graph is run with and without the passes, and its optimised operators are listed.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { graphBuilder } from '../support/graph-builder.mjs';
import { f32, float, i64, model, node, tensor } from '../support/onnx.mjs';
import { runBothWays } from '../support/optimiser.mjs';

let seed = 1;
function random(dims, offset = 0) {
  const next = () => offset + (seed = (seed * 48271) % 2147483647) / 2 ** 30 - 1;
  return f32(Array.from({ length: dims.reduce((a, b) => a * b, 1) }, next), dims);
}

/** `build(op, x)` returns the outputs. */
function buildModel(build, dims) {
  const { op, nodes, initializers } = graphBuilder();
  const outputs = [build(op, 'x')].flat();
  return model({ opset: 18, nodes, initializers, outputs, inputs: { x: { type: 'float32', dims } } });
}

/** Checks that the passes keep the outputs, and returns the operators that they leave. */
async function optimisedOperators(dims, build) {
  const feeds = { x: random(dims.map((size) => (typeof size === 'string' ? 6 : size))) };
  const { wanted, found, operators, ir } = await runBothWays(buildModel(build, dims), feeds);
  for (const [output, { dims: shape, data }] of Object.entries(wanted)) {
    assert.deepEqual(found[output].dims, shape);
    const largest = data.reduce((most, value) => Math.max(most, Math.abs(Number(value))), 1);
    const agrees = data.every(
      (value, index) => Math.abs(Number(value) - Number(found[output].data[index])) <= 1e-4 * largest,
    );
    if (!agrees) assert.fail(`${output} differs in\n${ir}`);
  }
  return operators.join(' ');
}

function rewrites(name, dims, build, expected) {
  test(name, async () => assert.equal(await optimisedOperators(dims, build), expected));
}

const rows = ['batch', 5, 8];
const image = ['batch', 4, 'height', 'width'];
const conv = (op, x, outputs = 4, attributes = {}) =>
  op('Conv', [x, random([outputs, 4, 3, 3])], { pads: [1, 1, 1, 1], ...attributes });
const batchNorm = (op, x, size = 4) =>
  op('BatchNormalization', [x, random([size]), random([size]), random([size]), random([size], 2)]);
const erfGate = (op, x, root) => op('Add', [op('Erf', [op('Div', [x, root])]), 1]);
const tanhGate = (op, x) =>
  op('Add', [1, op('Tanh', [op('Mul', [op('Add', [x, op('Mul', [op('Pow', [x, 3]), 0.044715])]), 0.7978846])])]);
const mean = (op, x, axes = [-1]) => op('ReduceMean', [x, i64(axes)]);
const deviation = (op, x, axes) => op('Sqrt', [op('Add', [mean(op, op('Pow', [x, 2]), axes), 1e-5])]);
const normalised = (op, x, axes) => {
  const centered = op('Sub', [x, mean(op, x, axes)]);
  return op('Div', [centered, deviation(op, centered, axes)]);
};

rewrites('GELU, halved last', rows, (op, x) => op('Mul', [op('Mul', [x, erfGate(op, x, Math.SQRT2)]), 0.5]), 'Gelu');
rewrites('GELU, halved first', rows, (op, x) => op('Mul', [erfGate(op, x, Math.SQRT2), op('Mul', [0.5, x])]), 'Gelu');
rewrites(
  'another divisor is not GELU',
  rows,
  (op, x) => op('Mul', [op('Mul', [x, erfGate(op, x, 1.42)]), 0.5]),
  'Div Erf Add Mul Mul',
);
rewrites('GELU by tanh', rows, (op, x) => op('Mul', [op('Mul', [x, 0.5]), tanhGate(op, x)]), 'GeluTanh');
rewrites('quick GELU', rows, (op, x) => op('Mul', [x, op('Sigmoid', [op('Mul', [x, 1.702])])]), 'Swish');
rewrites(
  'HardSwish by Clip',
  rows,
  (op, x) => op('Div', [op('Mul', [x, op('Clip', [op('Add', [x, 3]), 0, 6])]), 6]),
  'HardSwish',
);
rewrites(
  'LayerNorm',
  rows,
  (op, x) => op('Add', [op('Mul', [normalised(op, x), random([8])]), random([8])]),
  'LayerNormalization',
);
rewrites(
  'RMSNorm',
  rows,
  (op, x) => op('Mul', [random([8]), op('Mul', [x, op('Div', [1, deviation(op, x)])])]),
  'RMSNormalization',
);
rewrites(
  'a norm over a middle axis stays',
  rows,
  (op, x) => normalised(op, x, [1]),
  'ReduceMean Sub Pow ReduceMean Add Sqrt Div',
);

const dense = (op, x) => op('MatMul', [x, random([8, 8])]);
rewrites(
  'a dense layer',
  rows,
  (op, x) => op('Tanh', [op('Add', [x, op('Mul', [op('Add', [dense(op, x), random([8])]), random([8])])])]),
  'MatMul',
);
rewrites(
  'a transposed operand and a divisor',
  rows,
  (op, x) => op('Div', [op('MatMul', [x, op('Transpose', [x], { perm: [0, 2, 1] })]), 3]),
  'MatMul',
);
rewrites(
  'nothing is added under an activation',
  rows,
  (op, x) => op('Add', [op('Relu', [dense(op, x)]), x]),
  'MatMul Add',
);
rewrites(
  'a product that is also an output',
  rows,
  (op, x) => [dense(op, x)].flatMap((y) => [y, op('Relu', [y])]),
  'MatMul Relu',
);

rewrites(
  'a residual block',
  image,
  (op, x) => op('Relu', [op('Add', [batchNorm(op, conv(op, op('Relu', [batchNorm(op, conv(op, x))]))), x])]),
  'Transpose Conv Conv Transpose',
);
rewrites(
  'a residual that turns out to broadcast',
  image,
  (op, x) => op('Relu', [op('Add', [conv(op, x), conv(op, x, 4, { strides: [8, 8] })])]),
  'Transpose Conv Conv Transpose',
);
rewrites(
  'padding',
  image,
  (op, x) => conv(op, op('Pad', [x, i64([0, 0, 1, 0, 0, 0, 2, 3])])),
  'Transpose Conv Transpose',
);
rewrites(
  'padding with ones stays',
  image,
  (op, x) => conv(op, op('Pad', [conv(op, x), i64([0, 0, 1, 0, 0, 0, 2, 3]), 1])),
  'Transpose Conv Pad Conv Transpose',
);
rewrites(
  'a transposed convolution in groups with a BatchNorm',
  image,
  (op, x) => batchNorm(op, op('ConvTranspose', [x, random([4, 3, 2, 2])], { group: 2, strides: [2, 2] }), 6),
  'Transpose ConvTranspose Transpose',
);
rewrites(
  'squeeze and excite',
  image,
  (op, x) => [conv(op, x)].map((y) => mean(op, op('Mul', [y, op('Sigmoid', [conv(op, mean(op, y, [2, 3]))])]), [2])),
  'Transpose Conv ReduceMean Conv Mul ReduceMean Transpose',
);
rewrites(
  'a split, a slice, a concatenation and a shuffle',
  [2, 4, 3, 5],
  (op, x) => {
    const [left, right] = op('Split', [conv(op, x, 8)], { axis: 1, num_outputs: 2 }, 2);
    const joined = op('Concat', [op('Slice', [left, i64([0, 1]), i64([2, 3])]), conv(op, right)], { axis: -3 });
    const swapped = op('Transpose', [op('Reshape', [joined, i64([2, 2, 3, 3, 5])])], { perm: [0, 2, 1, 3, 4] });
    return op('Reshape', [swapped, i64([2, -1, 3, 5])]);
  },
  'Transpose Conv Split Slice Conv Concat Reshape Transpose Reshape Transpose',
);
rewrites(
  'resizing, norms, a softmax and a shape',
  image,
  (op, x) => {
    const resized = op('Resize', [conv(op, x), '', f32([1, 1, 2, 1.5])], { mode: 'linear' });
    const norm = op('InstanceNormalization', [normalised(op, resized, [1]), random([4]), random([4])], {
      epsilon: float(0.1),
    });
    return [
      op('Shape', [resized], { start: 1 }),
      op('Transpose', [op('Softmax', [norm], { axis: 1 })], { perm: [0, 2, 3, 1] }),
    ];
  },
  'Transpose Conv Resize LayerNormalization InstanceNormalization Shape Gather Softmax',
);
rewrites(
  'an instance norm that is written out, between convolutions',
  image,
  (op, x) => conv(op, op('Sin', [normalised(op, conv(op, x), [2, 3])])),
  'Transpose Conv InstanceNormalization Sin Conv Transpose',
);
rewrites(
  'a BatchNorm after an activation',
  image,
  (op, x) => op('Relu', [batchNorm(op, op('Tanh', [conv(op, x, 20)]), 20)]),
  'Transpose Conv Conv Transpose',
);

test('a float16 model is widened once and rounded once', async () => {
  const half = (bits, dims) => tensor('float16', bits, dims);
  const [one, two, tiny] = [0x3c00, 0x4000, 0x1000];
  const x = half([one, two], [1, 2]);
  const nodes = [
    node('MatMul', ['x', 'identity'], ['a']),
    node('Transpose', ['a'], ['b']),
    node('Add', ['b', 'tiny'], ['c']),
    node('Add', ['c', 'tiny'], ['y']),
  ];
  const initializers = { identity: half([one, 0, 0, one], [2, 2]), tiny: half([tiny], []) };
  const loaded = await load(model({ nodes, initializers, inputs: { x }, outputs: ['y'] }));
  const program = await loaded.convert();
  assert.equal((await program.graph()).nodes.map(({ op }) => op).join(' '), 'Cast MatMul Transpose Add Add Cast');
  // Each addend is half the step after 1, and would be lost alone.
  assert.deepEqual([...(await program.run({ x })).y.data], [one + 1, two]);
  program.dispose();
  loaded.dispose();
});

test('random graphs keep their outputs', async () => {
  const pick = (choices) => choices[Math.floor(((random([1]).data[0] + 1) / 2) * choices.length) % choices.length];
  // Every axis has size 4, so that an operator applied along the wrong one still runs, and only its values tell.
  const constant = () => random(pick([[], [1], [4], [4, 1], [4, 1, 1], [1, 4, 1, 1], [4, 1, 1, 1], [4, 4, 4]]), 2);
  const axis = () => pick([0, 1, 1, 2, -1, -3]);
  const steps = [
    (op, x) => conv(op, x),
    (op, x) => op('Conv', [x, random([4, 1, 1, 1]), random([4])], { group: 4 }),
    (op, x) => op('ConvTranspose', [x, random([4, 2, 3, 3])], { group: 2, pads: [1, 1, 1, 1] }),
    (op, x) =>
      conv(op, op('Pad', [x, i64([1, 0, 1, 2]), '', i64([-1, 2])], { mode: pick(['constant', 'edge']) }), 4, {
        pads: [0, 0, 0, 0],
      }),
    (op, x) => op('MaxPool', [x], { kernel_shape: [2, 3], auto_pad: 'SAME_LOWER' }),
    (op, x, y) => op('MatMul', [x, pick([y, random([4, 4])])]),
    (op, x) => batchNorm(op, x),
    (op, x) => op(pick(['Relu', 'Tanh', 'Neg']), [x]),
    (op, x) => op(pick(['Add', 'Sub', 'Mul', 'Div', 'PRelu']), [x, constant()]),
    (op, x) => op(pick(['Add', 'Sub', 'Mul']), [constant(), x]),
    (op, x, y) => op(pick(['Add', 'Add', 'Sub', 'Max']), [x, y]),
    (op, x, y) =>
      op('Add', [
        x,
        op('ReduceMean', [y, i64(pick([[1], [0], [2, 3], [0, 2, 3], [1, 2]]))], { keepdims: pick([0, 1]) }),
      ]),
    (op, x) =>
      op('Transpose', [x], {
        perm: pick([
          [0, 2, 3, 1],
          [0, 3, 1, 2],
          [0, 1, 3, 2],
          [1, 0, 2, 3],
        ]),
      }),
    (op, x) => op('Softmax', [x], { axis: axis() }),
    (op, x, y, along = axis()) =>
      op('Slice', [op('Concat', [x, y], { axis: along }), i64([2]), i64([6]), i64([along])]),
    (op, x, y, along = axis()) =>
      op('Concat', op('Split', [x, i64([1, 3])], { axis: along }, 2).reverse(), { axis: along }),
  ];
  for (let round = 0; round < 300; round++) {
    await optimisedOperators([4, 4, 4, 4], (op, x) => {
      const values = [x];
      for (let count = 0; count < 6; count++) values.push(pick(steps)(op, values.at(-1), pick(values)));
      return [...new Set([values.at(-1), pick(values.slice(1))])];
    });
  }
});
