import { bool, f32, f64, float, i32, i64, str } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';

const MAX = 2n ** 63n - 1n;
const MIN = -(2n ** 63n);
const matrix = f32([
  [1, 2, 3],
  [4, 5, 6],
]);
const line = f32([1, 2, 3]);
const five = i32([0, 1, 2, 3, 4]);

operatorTable('Concat', [
  {
    name: 'the axis defaults to 1',
    opset: 1,
    inputs: [matrix, f32([[7], [8]])],
    outputs: [
      f32([
        [1, 2, 3, 7],
        [4, 5, 6, 8],
      ]),
    ],
  },
  {
    name: 'an empty part',
    opset: [4, 13],
    attributes: { axis: -1 },
    inputs: [f32([], [2, 0]), matrix],
    outputs: [matrix],
  },
  {
    name: 'strings',
    opset: 13,
    attributes: { axis: 0 },
    inputs: [str(['a']), str(['', 'é'])],
    outputs: [str(['a', '', 'é'])],
  },
  {
    name: 'other sizes differ',
    opset: 13,
    attributes: { axis: 0 },
    inputs: [matrix, f32([[1]])],
    error: /may differ only on axis 0/,
  },
  {
    name: 'ranks differ',
    opset: 13,
    attributes: { axis: 1 },
    inputs: [matrix, line],
    error: /may differ only on axis 1/,
  },
  { name: 'types differ', opset: 13, attributes: { axis: 0 }, inputs: [line, five], error: /float32 but .* int32/ },
]);

const slice = (name, [start, end, step], values) => ({
  name,
  opset: [10, 13],
  inputs: [five, i64([start]), i64([end]), undefined, i64([step])],
  outputs: [i32(values)],
});
operatorTable('Slice', [
  {
    name: 'attributes',
    opset: [1, 9],
    attributes: { starts: [-2], ends: [MAX], axes: [1] },
    inputs: [matrix],
    outputs: [
      f32([
        [2, 3],
        [5, 6],
      ]),
    ],
  },
  slice('backward from the extremes', [MAX, MIN, -2], [4, 2, 0]),
  slice('the largest step', [1, MAX, MAX], [1]),
  slice('the smallest step', [-1, MIN, MIN], [4]),
  slice('an end before the start', [3, 1, 1], []),
  slice('a backward end of -1 is the last element', [4, -1, -1], []),
  {
    name: 'int32 bounds, axes out of order',
    opset: 13,
    inputs: [matrix, i32([1, 1]), i32([2, 2]), i32([-1, 0])],
    outputs: [f32([[5]])],
  },
  {
    name: 'backward over an empty axis',
    opset: 13,
    inputs: [f32([]), i64([-1]), i64([MIN]), i64([0]), i64([-1])],
    outputs: [f32([])],
  },
  { name: 'a step of 0', opset: 13, inputs: [five, i64([0]), i64([1]), i64([0]), i64([0])], error: /step is 0/ },
  { name: 'an axis twice', opset: 13, inputs: [five, i64([0, 0]), i64([1, 1]), i64([0, -1])], error: /twice/ },
  { name: 'lists of different lengths', opset: 13, inputs: [matrix, i64([0, 0]), i64([1])], error: /one length/ },
]);

operatorTable('Split', [
  { name: 'sizes as floats', opset: 1, inputs: [line, f32([1, 2])], outputs: [f32([1]), f32([2, 3])] },
  {
    name: 'sizes as an attribute',
    opset: [1, 2, 11],
    attributes: { axis: 1, split: [2, 1] },
    inputs: [matrix],
    outputs: [
      f32([
        [1, 2],
        [4, 5],
      ]),
      f32([[3], [6]]),
    ],
  },
  { name: 'an empty part', opset: [13, 18], inputs: [line, i64([0, 3])], outputs: [f32([]), line] },
  {
    name: 'a smaller last part',
    opset: 18,
    attributes: { num_outputs: 3 },
    inputs: [five],
    outputs: [i32([0, 1]), i32([2, 3]), i32([4])],
  },
  { name: 'sizes that do not add up', opset: 13, inputs: [line, i64([2])], error: /add up to 2/ },
  { name: 'a negative size', opset: 13, inputs: [line, i64([-1])], error: /negative size/ },
]);

operatorTable('Expand', [
  {
    name: 'both ways',
    opset: [8, 13],
    inputs: [f32([[1], [2]]), i64([1, 1, 2])],
    outputs: [
      f32([
        [
          [1, 1],
          [2, 2],
        ],
      ]),
    ],
  },
  { name: 'an empty shape', opset: 13, inputs: [line, i64([])], outputs: [line] },
  { name: 'to nothing', opset: 13, inputs: [line, i64([0, 1])], outputs: [f32([], [0, 3])] },
  { name: 'a size that does not fit', opset: 13, inputs: [line, i64([2])], error: /do not broadcast/ },
  { name: 'a negative size', opset: 13, inputs: [line, i64([-1])], error: /negative size/ },
]);

operatorTable('Tile', [
  {
    name: 'one axis',
    opset: 1,
    inputs: [f32([[1], [2]]), f32(2), f32(1)],
    outputs: [
      f32([
        [1, 1],
        [2, 2],
      ]),
    ],
  },
  {
    name: 'every axis',
    opset: [6, 13],
    inputs: [bool([[1, 0]]), i64([2, 2])],
    outputs: [
      bool([
        [1, 0, 1, 0],
        [1, 0, 1, 0],
      ]),
    ],
  },
  { name: 'no repeats', opset: 13, inputs: [matrix, i64([0, 2])], outputs: [f32([], [0, 6])] },
  { name: 'a scalar', opset: 13, inputs: [f32(3), i64([])], outputs: [f32(3)] },
  { name: 'too few repeats', opset: 13, inputs: [matrix, i64([2])], error: /1 repeats/ },
]);

/** The same padding as each opset spells it. */
function padRows([opsets, mode, data, pads, expected, value]) {
  return opsets.map((opset) => ({
    name: `${mode} ${pads}`,
    opset,
    attributes: { mode, ...(opset < 11 && { [opset < 2 ? 'paddings' : 'pads']: pads, value: float(value ?? 0) }) },
    inputs: opset < 11 ? [data] : [data, i64(pads), ...(value ? [f32(value)] : [])],
    ...(expected instanceof RegExp ? { error: expected } : { outputs: [f32(expected)] }),
  }));
}
const always = [1, 2, 11, 13, 18, 25];
operatorTable('Pad', [
  ...[
    [
      always,
      'constant',
      matrix,
      [1, 0, 0, 1],
      [
        [0, 0, 0, 0],
        [1, 2, 3, 0],
        [4, 5, 6, 0],
      ],
    ],
    [always, 'constant', line, [-1, 2], [2, 3, 9, 9], 9],
    [
      always,
      'reflect',
      matrix,
      [1, 2, 0, 0],
      [
        [6, 5, 4, 5, 6],
        [3, 2, 1, 2, 3],
        [6, 5, 4, 5, 6],
      ],
    ],
    [
      always,
      'edge',
      matrix,
      [0, 1, 1, -1],
      [
        [1, 1, 2],
        [4, 4, 5],
        [4, 4, 5],
      ],
    ],
    [[2, 11, 19, 25], 'wrap', line, [4, 5], [3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1, 2]],
    [[2, 18], 'reflect', line, [5, 5], [2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3, 2]],
    [[18], 'reflect', f32([7]), [2, 1], [7, 7, 7, 7]],
    [[19], 'wrap', line, [-1, 3], [2, 3, 2, 3, 2]],
    [[18], 'constant', line, [-4, 3], [9, 9], 9],
    [[18], 'constant', f32([]), [1, 1], [9, 9], 9],
    [[18], 'edge', f32([]), [1, 1], /no elements to repeat/],
    [[2, 18], 'constant', line, [-2, -2], /remove more than the 3/],
    [[2, 18], 'constant', matrix, [1, 1], /2 pads for 2 axes/],
    [[18], 'mirror', line, [1, 1], /mirror/],
  ].flatMap(padRows),
  {
    name: 'chosen axes',
    opset: 18,
    inputs: [i64([[MAX]]), i64([1, 0]), i64(MIN), i32([-1])],
    outputs: [i64([[MIN, MAX]])],
  },
  { name: 'strings', opset: 13, inputs: [str(['a']), i64([1, 0])], outputs: [str(['', 'a'])] },
  {
    name: 'a value as an attribute, for float64',
    opset: 2,
    attributes: { pads: [0, 1], value: 0.5 },
    inputs: [f64([1])],
    outputs: [f64([1, 0.5])],
  },
]);

operatorTable('CenterCropPad', [
  {
    name: 'the odd element is at the end',
    opset: 18,
    inputs: [matrix, i32([3, 2])],
    outputs: [
      f32([
        [1, 2],
        [4, 5],
        [0, 0],
      ]),
    ],
  },
]);

const eight = i32([0, 1, 2, 3, 4, 5, 6, 7], [1, 8, 1, 1]);
const blocks = i32([
  [
    [
      [0, 2],
      [4, 6],
    ],
    [
      [1, 3],
      [5, 7],
    ],
  ],
]);
operatorTable('DepthToSpace', [
  { name: 'depth first', opset: [1, 11, 13], attributes: { blocksize: 2 }, inputs: [eight], outputs: [blocks] },
  {
    name: 'channel first',
    opset: 11,
    attributes: { blocksize: 2, mode: 'CRD' },
    inputs: [eight],
    outputs: [{ ...eight, dims: [1, 2, 2, 2] }],
  },
  {
    name: 'an empty batch',
    opset: 13,
    attributes: { blocksize: 2 },
    inputs: [f32([], [0, 4, 1, 3])],
    outputs: [f32([], [0, 1, 2, 6])],
  },
  { name: 'too few channels', opset: 13, attributes: { blocksize: 3 }, inputs: [eight], error: /cannot reshape/ },
  { name: 'blocks of 0', opset: 13, attributes: { blocksize: 0 }, inputs: [eight], error: /blocksize is 0/ },
  {
    name: 'undoes it',
    op: 'SpaceToDepth',
    opset: [1, 13],
    attributes: { blocksize: 2 },
    inputs: [blocks],
    outputs: [eight],
  },
]);

operatorTable('ConstantOfShape', [
  { name: 'a float zero by default', opset: [9, 25], inputs: [i64([])], outputs: [f32(0)] },
  {
    name: 'exact int64',
    opset: 9,
    attributes: { value: i64([MAX]) },
    inputs: [i64([2, 1])],
    outputs: [i64([[MAX], [MAX]])],
  },
  { name: 'two values', opset: 9, attributes: { value: i64([1, 2]) }, inputs: [i64([2])], error: /one element/ },
]);

operatorTable('Range', [
  {
    name: 'across all of int64',
    opset: [11, 27],
    inputs: [i64(MIN), i64(MAX), i64(MAX)],
    outputs: [i64([MIN, -1, MAX - 1n])],
  },
  { name: 'downward', opset: 11, inputs: [f32(1), f32(0), f32(-0.4)], outputs: [f32([1, 0.6, 0.2])] },
  { name: 'away from the limit', opset: 11, inputs: [i32(0), i32(5), i32(-1)], outputs: [i32([])] },
  { name: 'a delta of 0', opset: 11, inputs: [i32(0), i32(5), i32(0)], error: /delta is 0/ },
  { name: 'a NaN', opset: 11, inputs: [f32(0), f32(NaN), f32(1)], error: /no length/ },
]);

operatorTable('Trilu', [
  {
    name: 'upper by default',
    opset: 14,
    inputs: [matrix],
    outputs: [
      f32([
        [1, 2, 3],
        [0, 5, 6],
      ]),
    ],
  },
  {
    name: 'what is cleared may be NaN',
    opset: 14,
    attributes: { upper: 0 },
    inputs: [
      f32([
        [
          [NaN, 1],
          [2, 3],
        ],
        [
          [4, 5],
          [6, NaN],
        ],
      ]),
      i64(-1),
    ],
    outputs: [
      f32([
        [
          [0, 0],
          [2, 0],
        ],
        [
          [0, 0],
          [6, 0],
        ],
      ]),
    ],
  },
  { name: 'the smallest k', opset: 14, inputs: [matrix, i64(MIN)], outputs: [matrix] },
  { name: 'the largest k', opset: 14, attributes: { upper: 0 }, inputs: [matrix, i64([MAX])], outputs: [matrix] },
  { name: 'a vector', opset: 14, inputs: [line], error: /rank at least 2/ },
  {
    name: 'another type and diagonal',
    op: 'EyeLike',
    opset: [9, 22],
    attributes: { k: 1, dtype: 9 },
    inputs: [matrix],
    outputs: [
      bool([
        [0, 1, 0],
        [0, 0, 1],
      ]),
    ],
  },
]);

operatorTable('Dropout', [
  { name: 'a mask of floats', opset: 7, inputs: [line], outputs: [line, f32([1, 1, 1])] },
  { name: 'a mask of booleans', opset: [10, 13], inputs: [line], outputs: [line, bool([1, 1, 1])] },
]);

const image = f32([
  [
    [
      [1, 2],
      [3, 4],
    ],
    [
      [5, 6],
      [7, 8],
    ],
  ],
]);
operatorTable('', [
  {
    name: 'withdrawn',
    op: 'ImageScaler',
    opset: 7,
    attributes: { scale: 0.5, bias: float([0, 10]) },
    inputs: [image],
    outputs: [f32([0.5, 1, 1.5, 2, 12.5, 13, 13.5, 14], image.dims)],
  },
  {
    name: 'withdrawn',
    op: 'Affine',
    opset: 7,
    attributes: { alpha: 0.5, beta: 0.25 },
    inputs: [line],
    outputs: [f32([0.75, 1.25, 1.75])],
  },
  {
    name: 'by margins',
    op: 'Crop',
    opset: 7,
    attributes: { border: [1, 0, 0, 1] },
    inputs: [image],
    outputs: [f32([2, 6], [1, 2, 1, 1])],
  },
  {
    name: 'by size',
    op: 'Crop',
    opset: 7,
    attributes: { border: [0, 1, 0, 0], scale: [1, 1] },
    inputs: [image],
    outputs: [f32([3, 7], [1, 2, 1, 1])],
  },
  { name: 'withdrawn', op: 'DynamicSlice', opset: 9, inputs: [line, i64([1]), i64([2])], outputs: [f32([2])] },
  {
    name: 'withdrawn',
    op: 'ScaledTanh',
    opset: 7,
    attributes: { alpha: 1.5, beta: 0.5 },
    inputs: [f32([2])],
    outputs: [f32([1.5 * Math.tanh(1)])],
  },
  {
    name: 'withdrawn',
    op: 'ParametricSoftplus',
    opset: 7,
    attributes: { alpha: 1.5, beta: 0.5 },
    inputs: [f32([2])],
    outputs: [f32([1.5 * Math.log1p(Math.E)])],
  },
]);
