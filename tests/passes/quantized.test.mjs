// Scales are powers of two, so float arithmetic is exact and each fused graph must give the very same numbers.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { graphBuilder } from '../support/graph-builder.mjs';
import { f32, i32, i64, i8, model, tensor, u8 } from '../support/onnx.mjs';
import { runBothWays } from '../support/optimiser.mjs';

const count = (dims) => dims.reduce((product, size) => product * size, 1);
const wave = (length, lowest, span) => Array.from({ length }, (_, i) => lowest + ((i * i * 7 + i * 13) % span));
const codes = (dims) => i8(wave(count(dims), -30, 61), dims);
const floats = (dims) =>
  f32(
    wave(count(dims), -20, 53).map((x) => x / 4),
    dims,
  );
const scales = (dims) =>
  f32(
    wave(count(dims), 4, 3).map((x) => 2 ** -x),
    dims,
  );
const nibbles = (dims) => tensor('int4', wave(Math.ceil(count(dims) / 2), 0, 251), dims);

/** `build(op, x)` returns the output. */
function check(name, input, expectedOps, build) {
  test(name, async () => {
    const { op, nodes, initializers } = graphBuilder();
    const outputs = [build(op, 'x')].flat();
    const bytes = model({ nodes, initializers, inputs: { x: input }, outputs, opsets: { 'com.microsoft': 1 } });
    const { wanted, found, operators } = await runBothWays(bytes, { x: input });
    assert.deepEqual(found, wanted);
    assert.equal(operators.filter((type) => type !== 'Transpose').join(' '), expectedOps);
  });
}

const quantize = (op, x, scale = 0.25, zero = u8(90)) => op('QuantizeLinear', [x, f32(scale), zero]);
const dequantize = (op, x, scale = 0.25, zero = u8(90)) => op('DequantizeLinear', [x, f32(scale), zero]);
const rounded = (op, x, scale, zero) => dequantize(op, quantize(op, x, scale, zero), scale, zero);
const weights = (op, dims, axis) => op('DequantizeLinear', [codes(dims), scales([dims[axis]])], { axis });

function conv(op, x, dims, attributes) {
  const biasScales = f32([...scales([dims[0]]).data].map((scale) => scale / 4));
  const bias = op('DequantizeLinear', [i32(wave(dims[0], -99, 200)), biasScales], { axis: 0 });
  return op('Conv', [x, weights(op, dims, 0), bias], attributes);
}

const image = floats([1, 16, 8, 8]);
const padded = { pads: [1, 1, 1, 1] };

check(
  'a residual block stays in codes',
  image,
  'QuantizeLinear ConvInteger ConvInteger QLinearAdd MaxPool',
  (op, input) => {
    const x = rounded(op, input);
    const first = rounded(op, op('Clip', [conv(op, x, [16, 16, 3, 3], padded), f32(0), f32(6)]));
    const second = rounded(op, conv(op, first, [16, 1, 3, 3], { ...padded, group: 16 }), 0.5, i8(-3));
    const sum = rounded(op, op('Relu', [op('Add', [second, x])]));
    return quantize(op, op('MaxPool', [sum], { kernel_shape: [2, 2] }));
  },
);

check('a second scale and bias, as of a BatchNorm', image, 'QuantizeLinear ConvInteger', (op, x) => {
  const product = op('Conv', [rounded(op, x), weights(op, [5, 16, 1, 1], 0), floats([5])]);
  return op('Add', [op('Mul', [product, scales([5, 1, 1])]), floats([1, 5, 1, 1])]);
});

check('a float bias and result', image, 'QuantizeLinear ConvInteger', (op, x) =>
  op('Relu', [op('Conv', [rounded(op, x), weights(op, [5, 16, 1, 1], 0), floats([5])])]),
);

check(
  'a result that is also wanted as floats is not requantised in place',
  floats([3, 9]),
  'QuantizeLinear MatMulInteger QuantizeLinear',
  (op, x) => {
    const product = op('Gemm', [rounded(op, x), weights(op, [4, 9], 0)], { transB: 1 });
    return [product, quantize(op, product)];
  },
);

check('a product of two activations', floats([2, 5, 5]), 'QuantizeLinear MatMulInteger', (op, input) => {
  const x = rounded(op, input);
  return quantize(op, op('MatMul', [x, x]), 1);
});

check(
  'scales along the depth leave the product in floats',
  floats([3, 4]),
  'QuantizeLinear DequantizeLinear MatMul',
  (op, x) => op('MatMul', [rounded(op, x), weights(op, [4, 4], 0)]),
);

check('a gated activation becomes one table', image, 'QuantizeLinear Lookup', (op, input) => {
  const x = rounded(op, input);
  return quantize(op, op('Mul', [x, rounded(op, op('Sigmoid', [x]), 1 / 256, u8(0))]), 0.125, i8(-100));
});

check('parts are split and joined as codes', image, 'QuantizeLinear Split Lookup Concat', (op, x) => {
  const [left, right] = op('Split', [rounded(op, x)], { axis: 1, num_outputs: 2 }, 2);
  return quantize(op, op('Concat', [rounded(op, right, 1), left], { axis: 1 }));
});

const wholeRange = (dims) => f32(wave(count(dims), -55, 256).fill(-55, 0, 1).fill(200, 1, 2), dims);
function dynamicProduct(op, x, type, stored, scale) {
  const [quantized, step, zero] = op('DynamicQuantizeLinear', [x], {}, 3);
  const sums = op(type, [quantized, stored, zero, i8(Array(stored.dims[0]).fill(2))]);
  return op('Mul', [op('Cast', [sums], { to: 1 }), op('Mul', [step, scale])]);
}

check(
  'dynamic quantisation, bias, residual and activation',
  wholeRange([2, 3, 8]),
  'QuantizationRange QuantizeLinear Mul MatMulInteger',
  (op, x) =>
    op('Relu', [
      op('Add', [x, op('Add', [floats([8]), dynamicProduct(op, x, 'MatMulInteger', codes([8, 8]), scales([8]))])]),
    ]),
);

check(
  'a dynamically quantised convolution',
  wholeRange([1, 4, 4, 4]),
  'QuantizationRange QuantizeLinear Mul ConvInteger',
  (op, x) => op('Add', [dynamicProduct(op, x, 'ConvInteger', codes([4, 4, 1, 1]), f32(0.5)), floats([1, 4, 1, 1])]),
);

check(
  'a scale for each row is not taken for one for each column',
  wholeRange([4, 4]),
  'QuantizationRange QuantizeLinear MatMulInteger Cast Mul Mul',
  (op, x) => dynamicProduct(op, x, 'MatMulInteger', codes([4, 4]), scales([4, 1])),
);

check('8-bit weights alone stay quantised', floats([5, 20]), 'MatMulNBits', (op, x) =>
  op('Relu', [op('Add', [x, op('Gemm', [x, weights(op, [20, 20], 1), floats([20])])])]),
);

check('so do 4-bit weights in blocks, transposed or not', floats([2, 40]), 'MatMulNBits MatMulNBits', (op, x) => {
  const blocked = (dims, small, axis) =>
    op('DequantizeLinear', [nibbles(dims), scales(small), nibbles(small)], { axis, block_size: 16 });
  return [
    op('MatMul', [x, blocked([40, 7], [3, 7], 0)]),
    op('MatMul', [x, op('Transpose', [blocked([7, 40], [7, 3], 1)])]),
  ];
});

const tokens = i64([[4, -1, 0]]);
for (const axis of [0, 1]) {
  check(
    `a table with scales along axis ${axis} is dequantised after the gather`,
    tokens,
    axis ? 'Gather DequantizeLinear' : 'Gather Gather DequantizeLinear',
    (op, x) => op('Gather', [weights(op, [6, 6], axis), x]),
  );
}

check('a 4-bit table stays packed', tokens, 'Gather Gather Unpack DequantizeLinear', (op, x) =>
  op('Gather', [op('DequantizeLinear', [nibbles([6, 32]), scales([6, 2])], { block_size: 16 }), x]),
);

const framed = (op, x, fill) => op('Pad', [x, i64([0, 0, 1, 2, 0, 0, 0, 1]), f32(fill)]);

check('padding moves into an integer convolution', image, 'QuantizeLinear ConvInteger', (op, x) =>
  conv(op, rounded(op, framed(op, rounded(op, x), 0)), [4, 16, 3, 3]),
);

check('padding with another code than the zero point stays', image, 'QuantizeLinear Pad ConvInteger', (op, x) =>
  op('ConvInteger', [op('Pad', [quantize(op, x), i64([0, 0, 1, 1, 0, 0, 1, 1]), u8(7)]), codes([4, 16, 3, 3]), u8(90)]),
);

// Each kind of product takes the same epilogues.
const products = {
  MatMul: (op, x) => op('MatMul', [x, floats([32, 32])]),
  'QuantizeLinear MatMulInteger': (op, x) => op('MatMul', [rounded(op, x), weights(op, [32, 32], 1)]),
  MatMulNBits: (op, x) => op('MatMul', [x, weights(op, [32, 32], 1)]),
};
const epilogues = {
  'a factor for each column, a bias and an activation': (op, y) =>
    op('Relu', [op('Sub', [op('Mul', [scales([32]), y]), floats([32])])]),
  'a bias, a divisor and another bias': (op, y) => op('Add', [op('Div', [op('Add', [y, floats([32])]), 4]), 0.5]),
  'a residual, then a bias': (op, y, x) => op('Add', [op('Add', [x, y]), floats([1, 32])]),
};
for (const [operators, product] of Object.entries(products)) {
  for (const [name, epilogue] of Object.entries(epilogues)) {
    check(`${operators} takes ${name}`, floats([3, 32]), operators, (op, x) => epilogue(op, product(op, x), x));
  }

  test(`${operators} takes a residual whose shape is not proven, and which may broadcast`, async () => {
    const { op, nodes, initializers } = graphBuilder();
    const outputs = [op('Relu', [op('Add', [product(op, 'x'), 'residual'])])];
    const inputs = { x: { type: 'float32', dims: ['rows', 32] }, residual: { type: 'float32', dims: ['others', 32] } };
    for (const [rows, others] of [
      [3, 3],
      [3, 1],
      [1, 3],
    ]) {
      const feeds = { x: floats([rows, 32]), residual: floats([others, 32]) };
      const result = await runBothWays(model({ nodes, initializers, inputs, outputs }), feeds);
      assert.deepEqual(result.found, result.wanted);
      assert.equal(result.operators.join(' '), operators);
    }
  });
}
