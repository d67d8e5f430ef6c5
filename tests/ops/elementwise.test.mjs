import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { bool, f32, f64, float, i8, i32, i64, model, node, str, tensor, u8 } from '../support/onnx.mjs';
import { operatorTable, runModel } from '../support/operator-table.mjs';

const MAX = 2n ** 63n - 1n;
const MIN = -(2n ** 63n);
const u64 = (values) => tensor('uint64', values);
const matrix = f32([
  [1, 2],
  [3, 4],
]);

operatorTable('Add', [
  {
    name: 'broadcast from an axis',
    opset: [1, 6],
    attributes: { broadcast: 1, axis: 0 },
    inputs: [matrix, f32([10, 20])],
    outputs: [
      f32([
        [11, 12],
        [23, 24],
      ]),
    ],
  },
  {
    name: 'broadcast as a suffix',
    opset: 6,
    attributes: { broadcast: 1 },
    inputs: [matrix, f32([10, 20])],
    outputs: [
      f32([
        [11, 22],
        [13, 24],
      ]),
    ],
  },
  {
    name: 'consumed_inputs means nothing',
    opset: 1,
    attributes: { consumed_inputs: [0, 0] },
    inputs: [f32([1]), f32([2])],
    outputs: [f32([3])],
  },
  { name: 'integers wrap', opset: 14, inputs: [i8([127, -128]), i8([1, -1])], outputs: [i8([-128, 127])] },
  { name: 'one against none', opset: 7, inputs: [f32([[1], [2]]), f32([])], outputs: [f32([], [2, 0])] },
  { name: 'shapes that do not fit', opset: 14, inputs: [matrix, f32([1, 2, 3])], error: /do not broadcast/ },
  { name: 'types that differ', opset: 14, inputs: [matrix, i32(1)], error: /float32 but .* int32/ },
  {
    name: 'from an axis',
    op: 'Greater',
    opset: 1,
    attributes: { broadcast: 1, axis: 0 },
    inputs: [matrix, f32([1, 4])],
    outputs: [
      bool([
        [0, 1],
        [0, 0],
      ]),
    ],
  },
  {
    name: 'a slope for each channel',
    op: 'PRelu',
    opset: 6,
    inputs: [
      f32([
        [
          [-1, -1],
          [-1, 1],
        ],
      ]),
      f32([2, 3]),
    ],
    outputs: [
      f32([
        [
          [-2, -2],
          [-3, 1],
        ],
      ]),
    ],
  },
  {
    name: 'slopes broadcast',
    op: 'PRelu',
    opset: [7, 16],
    inputs: [
      f32([
        [
          [-1, -1],
          [-1, 1],
        ],
      ]),
      f32([2, 3]),
    ],
    outputs: [
      f32([
        [
          [-2, -3],
          [-2, 1],
        ],
      ]),
    ],
  },
  {
    name: 'of three shapes',
    op: 'Mean',
    opset: 8,
    inputs: [f32(3), f32([0, 3]), f32([[6]])],
    outputs: [f32([[3, 4]])],
  },
  { name: 'of one', op: 'Sum', opset: [1, 13], inputs: [matrix], outputs: [matrix] },
]);

operatorTable('Div', [
  {
    name: 'truncates toward zero',
    opset: [6, 7, 14],
    inputs: [i32([7, -7, 7, -7]), i32([2, 2, -2, -2])],
    outputs: [i32([3, -3, -3, 3])],
  },
  {
    name: 'exact over int64',
    opset: 14,
    inputs: [i64([MAX, MIN, MAX - 1n, MIN]), i64([3, 7, MAX, MIN])],
    outputs: [i64([MAX / 3n, MIN / 7n, 0, 1])],
  },
  {
    name: 'exact over uint64',
    opset: 14,
    inputs: [u64([2n ** 64n - 1n, 5]), u64([2, 2n ** 64n - 1n])],
    outputs: [u64([MAX, 0])],
  },
  { name: 'the smallest int64 by -1 wraps', opset: 14, inputs: [i64([MIN]), i64(-1)], outputs: [i64([MIN])] },
  {
    name: 'the smallest int32 by -1 wraps',
    opset: 14,
    inputs: [i32([-(2 ** 31)]), i32(-1)],
    outputs: [i32([-(2 ** 31)])],
  },
  { name: 'a zero among the divisors', opset: 14, inputs: [i64([1, 2]), i64([1, 0])], error: /division by zero/ },
  { name: 'a scalar zero', opset: 14, inputs: [u8([1, 2]), u8(0)], error: /division by zero/ },
  { name: 'floats by zero', opset: 14, inputs: [f32([1, -1, 0]), f32(0)], outputs: [f32([Infinity, -Infinity, NaN])] },
  {
    name: "the divisor's sign",
    op: 'Mod',
    opset: [10, 13],
    inputs: [i64([-7, 7, MIN, MAX]), i64([3, -3, -1, 10])],
    outputs: [i64([2, -2, 0, 7])],
  },
  {
    name: "the dividend's sign",
    op: 'Mod',
    opset: 13,
    attributes: { fmod: 1 },
    inputs: [i64([-7, MAX]), i64([3, 10])],
    outputs: [i64([-1, 7])],
  },
  { name: 'by zero', op: 'Mod', opset: 13, inputs: [i32([1]), i32([0])], error: /division by zero/ },
]);

operatorTable('Pow', [
  {
    name: 'exact in int64',
    opset: 12,
    inputs: [i64([3, -1, 2]), i32([39, -3, -1])],
    outputs: [i64([3n ** 39n, -1, 0])],
  },
  {
    name: 'a half is not quite the square root',
    opset: 15,
    inputs: [f32([4, -1, -Infinity, 0, 9]), f32(0.5)],
    outputs: [f32([2, NaN, Infinity, 0, 3])],
  },
  { name: 'a float to an integer', opset: 15, inputs: [f32([-2, 0]), i64([3, 0])], outputs: [f32([-8, 1])] },
  { name: 'an integer to a float', opset: 15, inputs: [i32([9, 10]), f32(0.5)], outputs: [i32([3, 3])] },
  {
    name: 'past the width',
    op: 'BitShift',
    opset: 11,
    attributes: { direction: 'LEFT' },
    inputs: [u64([1, 1]), u64([63, 64])],
    outputs: [u64([2n ** 63n, 0])],
  },
  { name: 'unsigned', op: 'BitwiseNot', opset: 18, inputs: [u64([0])], outputs: [u64([2n ** 64n - 1n])] },
  { name: 'exact in int64', op: 'Less', opset: 13, inputs: [i64([MAX - 1n, MAX]), i64(MAX)], outputs: [bool([1, 0])] },
  {
    name: 'NaN is unordered',
    op: 'GreaterOrEqual',
    opset: 12,
    inputs: [f32([NaN, 0, -1, 1, NaN]), f32(-0)],
    outputs: [bool([0, 1, 0, 1, 0])],
  },
  {
    name: 'strings',
    op: 'Equal',
    opset: 19,
    inputs: [str([['a'], ['']]), str(['a', 'b'])],
    outputs: [
      bool([
        [1, 0],
        [0, 0],
      ]),
    ],
  },
  {
    name: 'what is not chosen may be NaN',
    op: 'Where',
    opset: [9, 16],
    inputs: [bool([1, 0, 1, 0, 1]), f32([1, NaN, 3, NaN, 5]), f32([[0]])],
    outputs: [f32([[1, 0, 3, 0, 5]])],
  },
  { name: 'exact in int64', op: 'Abs', opset: 13, inputs: [i64([MIN + 1n])], outputs: [i64([MAX])] },
  { name: 'unsigned', op: 'Sign', opset: 9, inputs: [u64([2n ** 63n, 0])], outputs: [u64([1, 0])] },
]);

// Five elements reach both a vector and the tail after it.
for (const make of [f32, f64]) {
  const nan = make(Array(5).fill(NaN));
  const ones = make(Array(5).fill(1));
  const keepsNan = (op, inputs) => ({ name: `keeps a ${nan.type} NaN`, op, opset: 24, inputs, outputs: [nan] });
  const unary =
    'Abs Ceil Celu Elu Erf Exp Gelu HardSigmoid HardSwish LeakyRelu Mish Relu Round Selu Sigmoid Sign Softplus Softsign Swish Tanh';
  operatorTable('', [
    ...unary.split(' ').map((op) => keepsNan(op, [nan])),
    ...['Min', 'Max'].flatMap((op) => [keepsNan(op, [nan, ones]), keepsNan(op, [ones, nan])]),
    keepsNan('Clip', [nan, make(0), make(1)]),
  ]);
}

operatorTable('Clip', [
  {
    name: 'bounds as attributes',
    opset: [1, 6],
    attributes: { max: 2.5 },
    inputs: [matrix],
    outputs: [
      f32([
        [1, 2],
        [2.5, 2.5],
      ]),
    ],
  },
  {
    name: 'only an upper bound',
    opset: [11, 13],
    inputs: [matrix, undefined, f32(2)],
    outputs: [
      f32([
        [1, 2],
        [2, 2],
      ]),
    ],
  },
  {
    name: 'bounds that cross give the upper',
    opset: 13,
    inputs: [matrix, f32(3), f32(2)],
    outputs: [
      f32([
        [2, 2],
        [2, 2],
      ]),
    ],
  },
  {
    name: 'exact in int64',
    opset: 12,
    inputs: [i64([MAX, MIN]), i64(MIN + 1n), i64(MAX - 1n)],
    outputs: [i64([MAX - 1n, MIN + 1n])],
  },
  {
    name: 'tiny values keep their precision',
    op: 'Elu',
    opset: 6,
    attributes: { alpha: float(1e6) },
    inputs: [f32([-1e-8])],
    outputs: [f32([-0.01])],
  },
  {
    name: 'before it was official',
    op: 'ThresholdedRelu',
    opset: [8, 10],
    inputs: [matrix],
    outputs: [
      f32([
        [0, 2],
        [3, 4],
      ]),
    ],
  },
  {
    name: 'only negative',
    op: 'IsInf',
    opset: 10,
    attributes: { detect_positive: 0 },
    inputs: [f64([Infinity, -Infinity, NaN, -1e300])],
    outputs: [bool([0, 1, 0, 0])],
  },
]);

test('a zero divisor is the fault of the model when it is constant, and of the input when it is fed', async () => {
  const x = i64([4, 6]);
  const dividing = (nodes, initializers) =>
    model({ nodes: [...nodes, node('Div', ['x', 'divisor'], ['y'])], inputs: { x }, initializers, outputs: ['y'] });
  for (const bytes of [
    dividing([], { divisor: i64([1, 0]) }),
    dividing([], { divisor: i64(0) }),
    dividing([node('Sub', ['two', 'two'], ['divisor'])], { two: i64(2) }),
  ]) {
    const loaded = await load(bytes);
    await assert.rejects(loaded.convert(), { code: 'invalid-model', message: /division by zero/ });
    loaded.dispose();
  }
  const fed = dividing([node('Sub', ['x', 'four'], ['divisor'])], { four: i64(4) });
  await assert.rejects(runModel(fed, { x }), { code: 'invalid-input', message: /division by zero/ });
  assert.deepEqual([...(await runModel(fed, { x: i64([2, 6]) }))[0].data], [-1n, 3n]);
});

const doubles = f64([-2.5, 0.5, 0, 4, NaN, -Infinity, 1.5]);
operatorTable('Round', [
  { name: 'pairs of float64', opset: 20, inputs: [doubles], outputs: [f64([-2, 0, 0, 4, NaN, -Infinity, 2])] },
  { op: 'Sign', name: 'pairs of float64', opset: 20, inputs: [doubles], outputs: [f64([-1, 1, 0, 1, NaN, -1, 1])] },
  {
    op: 'Reciprocal',
    name: 'pairs of float64',
    opset: 20,
    inputs: [doubles],
    outputs: [f64([-0.4, 2, Infinity, 0.25, NaN, 0, 2 / 3])],
  },
]);
