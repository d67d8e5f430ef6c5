import { f32, i64, str } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';

const shaped = (...dims) => f32([1, 2, 3, 4, 5, 6], dims);
const matrix = shaped(2, 3);

operatorTable('Reshape', [
  {
    name: 'the shape as an attribute',
    opset: 1,
    attributes: { shape: [0, -1, 1] },
    inputs: [matrix],
    outputs: [shaped(2, 3, 1)],
  },
  { name: 'to a scalar', opset: [5, 25], inputs: [f32([[7]]), i64([])], outputs: [f32(7)] },
  { name: 'the rest of nothing', opset: 13, inputs: [f32([], [0, 4]), i64([-1, 2])], outputs: [f32([], [0, 2])] },
  {
    name: 'a literal zero',
    opset: 14,
    attributes: { allowzero: 1 },
    inputs: [f32([], [3, 0]), i64([0, 5])],
    outputs: [f32([], [0, 5])],
  },
  { name: 'another count', opset: 14, inputs: [matrix, i64([4])], error: /cannot reshape/ },
  { name: 'two rests', opset: 14, inputs: [matrix, i64([-1, -1])], error: /only one size may be negative/ },
  {
    name: 'the first axis',
    op: 'Flatten',
    opset: [1, 25],
    attributes: { axis: 0 },
    inputs: [matrix],
    outputs: [shaped(1, 6)],
  },
  {
    name: 'past the last axis',
    op: 'Flatten',
    opset: 11,
    attributes: { axis: 2 },
    inputs: [matrix],
    outputs: [shaped(6, 1)],
  },
]);

operatorTable('Squeeze', [
  {
    name: 'axes as an attribute',
    opset: [1, 11],
    attributes: { axes: [-1] },
    inputs: [shaped(1, 6, 1)],
    outputs: [shaped(1, 6)],
  },
  { name: 'all by default', opset: [1, 13], inputs: [shaped(1, 6, 1)], outputs: [shaped(6)] },
  { name: 'a longer axis', opset: 13, inputs: [matrix, i64([0])], error: /cannot be removed/ },
  {
    name: 'axes count in the result',
    op: 'Unsqueeze',
    opset: [1, 11],
    attributes: { axes: [-1, 1] },
    inputs: [matrix],
    outputs: [shaped(2, 1, 3, 1)],
  },
  { name: 'a scalar axis', op: 'Unsqueeze', opset: 13, inputs: [matrix, i64(0)], outputs: [shaped(1, 2, 3)] },
  { name: 'an axis twice', op: 'Unsqueeze', opset: 13, inputs: [matrix, i64([3, -1])], error: /twice/ },
]);

operatorTable('Transpose', [
  {
    name: 'reversed by default',
    opset: [1, 25],
    inputs: [
      str([
        ['a', 'b'],
        ['c', 'd'],
      ]),
    ],
    outputs: [
      str([
        ['a', 'c'],
        ['b', 'd'],
      ]),
    ],
  },
  { name: 'a scalar', opset: 13, inputs: [f32(1)], outputs: [f32(1)] },
  { name: 'nothing', opset: 13, inputs: [f32([], [0, 2])], outputs: [f32([], [2, 0])] },
  { name: 'not a permutation', opset: 13, attributes: { perm: [0, 0] }, inputs: [matrix], error: /twice/ },
  {
    name: 'bounds are clamped',
    op: 'Shape',
    opset: 15,
    attributes: { start: -9, end: -1 },
    inputs: [matrix],
    outputs: [i64([2])],
  },
  {
    name: 'bounds that cross',
    op: 'Shape',
    opset: 15,
    attributes: { start: 2, end: 1 },
    inputs: [matrix],
    outputs: [i64([])],
  },
  { name: 'a scalar', op: 'Size', opset: 1, inputs: [f32(5)], outputs: [i64(1)] },
]);
