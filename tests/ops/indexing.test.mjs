import { bool, f32, i8, i32, i64, str, tensor } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';

const BIG = 2n ** 62n;
const matrix = f32([
  [1, 2, 3],
  [4, 5, 6],
]);
const line = f32([1, 2, 3]);

operatorTable('Gather', [
  {
    name: 'a scalar index drops the axis',
    opset: [1, 11, 13],
    attributes: { axis: -1 },
    inputs: [matrix, i32(-1)],
    outputs: [f32([3, 6])],
  },
  { name: 'no indices', opset: 13, inputs: [matrix, i64([])], outputs: [f32([], [0, 3])] },
  { name: 'strings', opset: 13, inputs: [str(['a', 'b']), i64([[1], [0]])], outputs: [str([['b'], ['a']])] },
  { name: 'past the end', opset: 13, inputs: [line, i64([3])], error: /index 3 is out of range/ },
  { name: 'an index that 32 bits would wrap', opset: 13, inputs: [line, i64([2 ** 32])], error: /index 4294967296/ },
  { name: 'from nothing', opset: 13, inputs: [f32([]), i64([0])], error: /size 0/ },
]);

operatorTable('GatherElements', [
  {
    name: 'indices smaller than the data',
    opset: [11, 13],
    inputs: [matrix, i64([[-1, 0]])],
    outputs: [f32([[4, 2]])],
  },
  {
    name: 'indices larger than the data',
    opset: 13,
    attributes: { axis: 1 },
    inputs: [matrix, i64([[0], [0], [0]])],
    error: /exceeds/,
  },
  { name: 'before the start', opset: 13, inputs: [line, i64([-4])], error: /index -4/ },
]);

operatorTable('GatherND', [
  {
    name: 'negative indices',
    opset: [11, 13],
    inputs: [
      matrix,
      i64([
        [-1, -3],
        [0, 2],
      ]),
    ],
    outputs: [f32([4, 3])],
  },
  {
    name: 'batches',
    opset: 12,
    attributes: { batch_dims: 1 },
    inputs: [
      matrix,
      i64([
        [[2], [0]],
        [[1], [1]],
      ]),
    ],
    outputs: [
      f32([
        [3, 1],
        [5, 5],
      ]),
    ],
  },
  {
    name: 'an index that only the flat data has',
    opset: 13,
    inputs: [matrix, i64([0, 3])],
    error: /axis 1, which has size 3/,
  },
  { name: 'tuples too long', opset: 13, inputs: [line, i64([0, 0])], error: /do not fit/ },
]);

operatorTable('ScatterElements', [
  {
    name: 'under its old name',
    op: 'Scatter',
    opset: 9,
    attributes: { axis: 1 },
    inputs: [matrix, i64([[-1]]), f32([[9]])],
    outputs: [
      f32([
        [1, 2, 9],
        [4, 5, 6],
      ]),
    ],
  },
  {
    name: 'adds exactly',
    opset: 16,
    attributes: { reduction: 'add' },
    inputs: [i64([BIG, 0]), i32([0, 0]), i64([1, 2])],
    outputs: [i64([BIG + 3n, 0])],
  },
  {
    name: 'keeps NaN',
    opset: 18,
    attributes: { reduction: 'max' },
    inputs: [f32([NaN, 1]), i64([0, 1, 1]), f32([1, NaN, 5])],
    outputs: [f32([NaN, NaN])],
  },
  {
    name: 'updates of another shape',
    opset: 18,
    inputs: [line, i64([0, 1]), f32([1])],
    error: /must have shape \[2\]/,
  },
]);

operatorTable('ScatterND', [
  {
    name: 'rows',
    opset: [11, 18],
    inputs: [matrix, i64([[-1]]), f32([[7, 8, 9]])],
    outputs: [
      f32([
        [1, 2, 3],
        [7, 8, 9],
      ]),
    ],
  },
  {
    name: 'multiplies narrow integers',
    opset: 16,
    attributes: { reduction: 'mul' },
    inputs: [i8([3, 1]), i64([[0], [0]]), i8([-2, 5])],
    outputs: [i8([-30, 1])],
  },
  { name: 'no updates', opset: 18, inputs: [line, i64([], [0, 1]), f32([])], outputs: [line] },
  { name: 'past the end', opset: 18, inputs: [line, i64([[3]]), f32([1])], error: /index 3/ },
]);

operatorTable('TensorScatter', [
  {
    name: 'a negative index',
    opset: 24,
    inputs: [f32([[[1], [2]]]), f32([[[9]]]), i64([-1])],
    error: /write index is -1/,
  },
  {
    name: 'an update that is too narrow',
    opset: 24,
    inputs: [f32([[[1, 2]]]), f32([[[9]]]), i64([0])],
    error: /must have shape \[1, 1, 2\]/,
  },
  {
    name: 'wraps around',
    opset: 24,
    attributes: { axis: 1, mode: 'circular' },
    inputs: [
      matrix,
      f32([
        [7, 8],
        [9, 0],
      ]),
      i64([2, 1]),
    ],
    outputs: [
      f32([
        [8, 2, 7],
        [4, 9, 0],
      ]),
    ],
  },
  {
    name: 'past the end',
    opset: 24,
    attributes: { axis: 1 },
    inputs: [
      matrix,
      f32([
        [7, 8],
        [9, 0],
      ]),
      i64([2, 1]),
    ],
    error: /index 3/,
  },
]);

operatorTable('ReverseSequence', [
  { name: 'a negative length', opset: 10, inputs: [f32([[1], [2]]), i64([-1])], error: /length is -1/ },
  {
    name: 'a length of 0',
    opset: 10,
    attributes: { batch_axis: 0, time_axis: 1 },
    inputs: [matrix, i64([0, 2])],
    outputs: [
      f32([
        [1, 2, 3],
        [5, 4, 6],
      ]),
    ],
  },
  { name: 'one step', opset: 10, inputs: [f32([[1, 2, 3]]), i64([1, 0, 1])], outputs: [f32([[1, 2, 3]])] },
  { name: 'one sequence', opset: 10, inputs: [f32([[1], [2], [3]]), i64([2])], outputs: [f32([[2], [1], [3]])] },
  { name: 'a length past the end', opset: 10, inputs: [matrix, i64([1, 1, 3])], error: /out of range/ },
]);

operatorTable('OneHot', [
  {
    name: 'an index past the depth is off',
    opset: 9,
    inputs: [i64([2, 1]), i64(2), i32([5, 7])],
    outputs: [
      i32([
        [5, 5],
        [5, 7],
      ]),
    ],
  },
  {
    name: 'a negative index counts back',
    opset: 11,
    attributes: { axis: 0 },
    inputs: [f32([-1, 0.9, 2, -3]), f32([2]), str(['n', 'y'])],
    outputs: [
      str([
        ['n', 'y', 'n', 'n'],
        ['y', 'n', 'n', 'n'],
      ]),
    ],
  },
  { name: 'a scalar, depth 1', opset: 11, inputs: [i32(0), i64(1), f32([-Infinity, 0])], outputs: [f32([0])] },
]);

operatorTable('TopK', [
  {
    name: 'k as an attribute',
    opset: 1,
    attributes: { k: 1, axis: 0 },
    inputs: [matrix],
    outputs: [f32([[4, 5, 6]]), i64([[1, 1, 1]])],
  },
  {
    name: 'NaN is largest and ties go first',
    opset: [10, 11, 24],
    inputs: [f32([-0, NaN, 0, Infinity]), i64([3])],
    outputs: [f32([NaN, Infinity, 0]), i64([1, 3, 0])],
  },
  {
    name: 'a late NaN',
    opset: 11,
    inputs: [f32(Array(99).fill(1).with(70, NaN)), i64([1])],
    outputs: [f32([NaN]), i64([70])],
  },
  {
    name: 'a late smallest',
    opset: 11,
    attributes: { largest: 0 },
    inputs: [f32(Array(99).fill(1).with(70, -2)), i64([2])],
    outputs: [f32([-2, 1]), i64([70, 0])],
  },
  {
    name: 'smallest, exactly',
    opset: 11,
    attributes: { largest: 0 },
    inputs: [i64([BIG + 1n, BIG, -1]), i64([2])],
    outputs: [i64([-1, BIG]), i64([2, 1])],
  },
  {
    name: 'unsigned',
    opset: 11,
    inputs: [tensor('uint64', [1, 3n * BIG]), i64([1])],
    outputs: [tensor('uint64', [3n * BIG])],
  },
  { name: 'none', opset: 11, inputs: [line, i64([0])], outputs: [f32([]), i64([])] },
  { name: 'too many', opset: 11, inputs: [line, i64([4])], error: /k is 4/ },
]);

operatorTable('NonZero', [
  {
    name: 'NaN counts and -0 does not',
    opset: [9, 13],
    inputs: [
      f32([
        [NaN, -0],
        [0, 1e-40],
      ]),
    ],
    outputs: [
      i64([
        [0, 1],
        [0, 1],
      ]),
    ],
  },
  { name: 'nothing', opset: 13, inputs: [i32([[0]])], outputs: [i64([], [2, 0])] },
  { name: 'a scalar', opset: 13, inputs: [bool(1)], outputs: [i64([], [0, 1])] },
  {
    name: 'a short condition',
    op: 'Compress',
    opset: [9, 11],
    attributes: { axis: 1 },
    inputs: [matrix, bool([0, 1])],
    outputs: [f32([[2], [5]])],
  },
  { name: 'nothing', op: 'Compress', opset: 11, inputs: [matrix, bool([0])], outputs: [f32([])] },
]);

operatorTable('Unique', [
  {
    name: 'strings',
    opset: 11,
    inputs: [
      str([
        ['b', 'a'],
        ['b', ''],
      ]),
    ],
    outputs: [str(['', 'a', 'b']), i64([3, 1, 0]), i64([2, 1, 2, 0]), i64([1, 1, 2])],
  },
  {
    name: 'columns as they come',
    opset: 11,
    attributes: { axis: -1, sorted: 0 },
    inputs: [
      i32([
        [2, -1, 2],
        [0, 0, 0],
      ]),
    ],
    outputs: [
      i32([
        [2, -1],
        [0, 0],
      ]),
      undefined,
      i64([0, 1, 0]),
    ],
  },
  { name: 'nothing', opset: 11, inputs: [f32([])], outputs: [f32([]), i64([]), i64([]), i64([])] },
]);

// Six boxes in a row that do not touch, then one that covers exactly half of the sixth.
const boxes = f32([[...[0, 2, 4, 6, 8, 10].map((x) => [0, x, 1, x + 1]), [0.5, 11, 0, 10]]]);
const scores = f32([[[7, 6, 5, 4, 3, 2, 1]]]);
const first = (count) => [
  i64(
    Array.from({ length: count }, (_, box) => [0, 0, box]),
    [count, 3],
  ),
];
operatorTable('NonMaxSuppression', [
  {
    name: 'an overlap above the threshold',
    opset: [10, 11],
    inputs: [boxes, scores, i64([BIG]), f32([0.49])],
    outputs: first(6),
  },
  { name: 'an overlap at the threshold', opset: 11, inputs: [boxes, scores, i64(9), f32(0.5)], outputs: first(7) },
  {
    name: 'a score at the threshold',
    opset: 11,
    inputs: [boxes, scores, i64(9), undefined, f32(5)],
    outputs: first(2),
  },
  { name: 'none by default', opset: 11, inputs: [boxes, scores], outputs: first(0) },
  { name: 'no boxes', opset: 11, inputs: [f32([], [1, 0, 4]), f32([], [1, 2, 0]), i64(9)], outputs: first(0) },
  { name: 'too few scores', opset: 11, inputs: [boxes, f32([[[1]]]), i64(9)], error: /must have shape \[1, \?, 7\]/ },
]);
