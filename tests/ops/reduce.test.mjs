import { bool, f32, f64, i8, i32, i64, tensor, u8 } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';

const BIG = 2n ** 62n;
const matrix = f32([
  [1, -2, 3],
  [4, 5, 6],
]);
const logSumExp = (...values) => Math.log(values.reduce((sum, value) => sum + Math.exp(value), 0));

// Each operator: the opset at which its axes became an input, what it makes of each row, and of no elements.
for (const [op, since, rows, ofNothing] of [
  ['ReduceSum', 13, [2, 15], 0],
  ['ReduceMean', 18, [2 / 3, 5], NaN],
  ['ReduceProd', 18, [-6, 120], 1],
  ['ReduceMin', 18, [-2, 4], Infinity],
  ['ReduceMax', 18, [3, 6], -Infinity],
  ['ReduceL1', 18, [6, 15], 0],
  ['ReduceL2', 18, [Math.sqrt(14), Math.sqrt(77)], 0],
  ['ReduceSumSquare', 18, [14, 77], 0],
  ['ReduceLogSum', 18, [Math.log(2), Math.log(15)], -Infinity],
  ['ReduceLogSumExp', 18, [logSumExp(1, -2, 3), logSumExp(4, 5, 6)], -Infinity],
]) {
  operatorTable(op, [
    {
      name: 'axes as an attribute',
      opset: [1, since - 1],
      attributes: { axes: [-1] },
      inputs: [matrix],
      outputs: [f32(rows, [2, 1])],
    },
    {
      name: 'axes as an input',
      opset: since,
      attributes: { keepdims: 0 },
      inputs: [f64([...matrix.data], [2, 3]), i64([1])],
      outputs: [f64(rows)],
    },
    {
      name: 'no elements',
      opset: since,
      inputs: [f32([], [2, 0]), i64([1])],
      outputs: [f32([[ofNothing], [ofNothing]])],
    },
    {
      name: 'keeps NaN',
      opset: since,
      attributes: { keepdims: 0 },
      inputs: [f32([1, NaN, 2]), i64([])],
      outputs: [f32(NaN)],
    },
  ]);
}

operatorTable('ReduceSum', [
  {
    name: 'axes apart',
    opset: 13,
    inputs: [
      i32([
        [
          [1, 2],
          [3, 4],
        ],
        [
          [5, 6],
          [7, 8],
        ],
      ]),
      i64([2, 0]),
    ],
    outputs: [i32([[[14], [22]]])],
  },
  { name: 'exact in int64', opset: 13, inputs: [i64([BIG, 1])], outputs: [i64([BIG + 1n])] },
  { name: 'a scalar', opset: 13, inputs: [f32(2)], outputs: [f32(2)] },
  {
    name: 'float16 is summed in float32',
    opset: 13,
    inputs: [tensor('float16', [0x6800, 0x3c00, 0x3c00])],
    outputs: [tensor('float16', [0x6801])],
  },
  { name: 'an axis out of range', opset: 13, inputs: [matrix, i64([2])], error: /axis 2 is out of range/ },
  {
    name: 'no axes leave the other steps',
    op: 'ReduceSumSquare',
    opset: 18,
    attributes: { noop_with_empty_axes: 1 },
    inputs: [f32([-2, 3])],
    outputs: [f32([4, 9])],
  },
  { name: 'integers truncate', op: 'ReduceMean', opset: 18, inputs: [i32([-3, -4])], outputs: [i32([-3])] },
  {
    name: 'integers do not overflow',
    op: 'ReduceL2',
    opset: 18,
    inputs: [i32([300000, 400000])],
    outputs: [i32([500000])],
  },
  {
    name: 'large and infinite values',
    op: 'ReduceLogSumExp',
    opset: 18,
    inputs: [
      f32([
        [1000, 1000],
        [-Infinity, -Infinity],
        [Infinity, 0],
      ]),
      i64([1]),
    ],
    outputs: [f32([1000 + Math.LN2, -Infinity, Infinity], [3, 1])],
  },
  { name: 'no int8', op: 'ReduceMax', opset: 20, inputs: [i8([])], outputs: [i8([-128])] },
  { name: 'no uint8', op: 'ReduceMin', opset: 20, inputs: [u8([])], outputs: [u8([255])] },
  { name: 'no booleans', op: 'ReduceMin', opset: 20, inputs: [bool([])], outputs: [bool([1])] },
  {
    name: 'unsigned',
    op: 'ReduceMax',
    opset: 12,
    inputs: [tensor('uint64', [1, 3n * BIG])],
    outputs: [tensor('uint64', [3n * BIG])],
  },
]);

operatorTable('ArgMax', [
  {
    name: 'the axis defaults to 0',
    opset: [1, 11, 13],
    inputs: [
      f32([
        [1, 5],
        [1, 6],
      ]),
    ],
    outputs: [i64([[0, 1]])],
  },
  {
    name: 'the last of a tie',
    opset: 12,
    attributes: { select_last_index: 1, keepdims: 0 },
    inputs: [i8([3, 3, -1])],
    outputs: [i64(1)],
  },
  { name: 'exact in int64', opset: 13, inputs: [i64([BIG, BIG + 1n])], outputs: [i64([1])] },
  { name: 'NaN wins', op: 'ArgMin', opset: 13, inputs: [f32([-Infinity, NaN, NaN])], outputs: [i64([1])] },
  { name: 'an empty axis', opset: 13, inputs: [f32([])], error: /is empty/ },
]);

operatorTable('CumSum', [
  {
    name: 'backward and exclusive',
    opset: [11, 14],
    attributes: { reverse: 1, exclusive: 1 },
    inputs: [matrix, i32(-1)],
    outputs: [
      f32([
        [1, 3, 0],
        [11, 6, 0],
      ]),
    ],
  },
  { name: 'exact in int64', opset: 14, inputs: [i64([BIG, 1]), i64([0])], outputs: [i64([BIG, BIG + 1n])] },
  { name: 'an axis out of range', opset: 14, inputs: [matrix, i64(2)], error: /axis 2/ },
  {
    name: 'exclusive',
    op: 'CumProd',
    opset: 26,
    attributes: { exclusive: 1 },
    inputs: [
      i32([
        [2, 3],
        [4, 5],
      ]),
      i64(0),
    ],
    outputs: [
      i32([
        [1, 1],
        [2, 3],
      ]),
    ],
  },
]);

operatorTable('Det', [
  {
    name: 'a row swap, a singular matrix and a NaN',
    opset: [11, 22],
    inputs: [
      f32([
        [
          [0, 2],
          [3, 0],
        ],
        [
          [0, 1],
          [0, 2],
        ],
        [
          [0, 1],
          [NaN, 2],
        ],
      ]),
    ],
    outputs: [f32([-6, 0, NaN])],
  },
  { name: 'an empty matrix', opset: 22, inputs: [f64([], [0, 0])], outputs: [f64(1)] },
  { name: 'not square', opset: 22, inputs: [matrix], error: /square/ },
]);

operatorTable('NegativeLogLikelihoodLoss', [
  { name: 'a negative label', opset: 13, inputs: [f32([[1, 2]]), i64([-1])], error: /label is -1/ },
  { name: 'too many weights', opset: 13, inputs: [f32([[1, 2]]), i64([0]), f32([1, 2, 3])], error: /cannot reshape/ },
  {
    name: 'an ignored label is not read',
    opset: [12, 22],
    attributes: { ignore_index: -100 },
    inputs: [
      f32([
        [-Infinity, -1],
        [-2, -3],
      ]),
      i32([-100, 1]),
      f32([5, 7]),
    ],
    outputs: [f32(3)],
  },
  { name: 'a label out of range', opset: 13, inputs: [matrix, i64([0, 3])], error: /index 3/ },
  {
    name: 'large scores',
    op: 'SoftmaxCrossEntropyLoss',
    opset: 12,
    attributes: { reduction: 'none' },
    inputs: [f32([[1000, 0]]), i64([1])],
    outputs: [f32([1000]), f32([[0, -1000]])],
  },
]);
