import { f32, f64, float, i64, str, u8 } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';

const ramp = f32([0, 10, 20, 30]);
const square = f32([
  [
    [
      [1, 2],
      [3, 4],
    ],
  ],
]);
const row = (...values) => f32([[[values]]]);

operatorTable('Upsample', [
  {
    name: 'a scale for each side',
    opset: 1,
    attributes: { mode: 'bilinear', height_scale: float(1), width_scale: float(2) },
    inputs: [row(0, 10)],
    outputs: [row(0, 5, 10, 10)],
  },
  {
    name: 'scales as an attribute',
    opset: 7,
    attributes: { scales: [1, 1, 1, 1.5] },
    inputs: [row(1, 2)],
    outputs: [row(1, 1, 2)],
  },
  { name: 'scales as an input', opset: 9, inputs: [str(['a', 'b']), f32([3])], outputs: [str([...'aaabbb'])] },
]);

const toSize = (name, attributes, size, values, opset = 19) => ({
  name,
  opset,
  attributes,
  inputs: [ramp, f32([]), f32([]), i64([size])],
  outputs: [f32(values)],
});
const linear = (coordinates, more) => ({ mode: 'linear', coordinate_transformation_mode: coordinates, ...more });
operatorTable('Resize', [
  { name: 'nearest rounds up when shrinking', opset: 10, inputs: [ramp, f32([0.6])], outputs: [f32([0, 20])] },
  {
    name: 'linear is asymmetric',
    opset: 10,
    attributes: { mode: 'linear' },
    inputs: [f64([0, 10]), f32([2])],
    outputs: [f64([0, 5, 10, 10])],
  },
  toSize('empty scales are left out', {}, 2, [0, 20], [11, 13]),
  toSize('a half goes up', { nearest_mode: 'round_prefer_ceil' }, 2, [10, 30]),
  toSize(
    "TensorFlow's half pixel",
    { coordinate_transformation_mode: 'tf_half_pixel_for_nn', nearest_mode: 'floor' },
    3,
    [0, 20, 30],
    11,
  ),
  toSize('half pixel to one', linear('half_pixel'), 1, [15]),
  toSize("PyTorch's half pixel to one", linear('pytorch_half_pixel', { mode: 'cubic' }), 1, [0]),
  toSize('corners to one', linear('align_corners'), 1, [0]),
  toSize('antialias, inside only', linear('half_pixel', { antialias: 1, exclude_outside: 1 }), 2, [50 / 7, 160 / 7]),
  toSize('to nothing', {}, 0, []),
  {
    name: 'a scale is read as a float32',
    opset: 13,
    attributes: { coordinate_transformation_mode: 'asymmetric', nearest_mode: 'floor' },
    inputs: [f32([0, 1, 2, 3, 4, 5, 6]), undefined, f32([0.6])],
    outputs: [f32([0, 1, 3, 5])],
  },
  {
    name: 'an infinity spoils only what it touches',
    opset: 13,
    attributes: linear('align_corners'),
    inputs: [f32([1, Infinity]), undefined, undefined, i64([3])],
    outputs: [f32([1, Infinity, Infinity])],
  },
  {
    name: 'integers are rounded and clamped',
    opset: 13,
    attributes: { mode: 'cubic' },
    inputs: [u8([0, 255]), undefined, f32([2])],
    outputs: [u8([0, 58, 197, 255])],
  },
  {
    name: 'one axis shrinks and one grows',
    opset: 18,
    attributes: linear('half_pixel', { axes: [-1, 2] }),
    inputs: [square, undefined, undefined, i64([1, 4])],
    outputs: [f32([1.5, 2, 3, 3.5], [1, 1, 4, 1])],
  },
  {
    name: 'a region partly outside',
    opset: 13,
    attributes: linear('tf_crop_and_resize', { extrapolation_value: -1.5 }),
    inputs: [ramp, f32([0.5, 1.25]), undefined, i64([4])],
    outputs: [f32([15, 22.5, 30, -1.5])],
  },
  {
    name: 'scales and sizes',
    opset: 13,
    inputs: [ramp, undefined, f32([2]), i64([8])],
    error: /both scales and sizes/,
  },
  { name: 'neither', opset: 13, inputs: [ramp], error: /neither scales nor sizes/ },
  { name: 'a negative scale', opset: 13, inputs: [ramp, undefined, f32([-1])], error: /positive number/ },
  { name: 'too few scales', opset: 13, inputs: [square, undefined, f32([2, 2])], error: /must have 4/ },
  { name: 'from nothing', opset: 13, inputs: [f32([]), undefined, undefined, i64([2])], error: /is empty/ },
]);

const points = (...pairs) => f32([[pairs]]);
operatorTable('GridSample', [
  {
    name: 'the old name of the mode',
    opset: 16,
    attributes: { mode: 'bilinear' },
    inputs: [square, points([0, 0], [1, -0.5])],
    outputs: [row(2.5, 1)],
  },
  {
    name: 'far outside, and NaN',
    opset: 20,
    inputs: [square, points([1e30, 0], [0, -Infinity], [NaN, 0])],
    outputs: [row(0, 0, NaN)],
  },
  {
    name: 'the same in float64',
    opset: 20,
    inputs: [f64([1, 2, 3, 4], square.dims), points([1, -0.5], [0, -Infinity], [NaN, 0])],
    outputs: [f64([[[[1, 0, NaN]]]])],
  },
  {
    name: 'the cubic filter reaches past the border',
    opset: 20,
    attributes: { mode: 'cubic', padding_mode: 'border' },
    inputs: [row(0, 10), points([1.25, 0], [9, 0])],
    outputs: [row(10.3515625, 10)],
  },
  {
    name: 'reflection of one pixel',
    opset: 22,
    attributes: { padding_mode: 'reflection', align_corners: 1 },
    inputs: [row(7), points([3, -5])],
    outputs: [row(7)],
  },
  {
    name: 'one axis of integers',
    opset: 20,
    attributes: { mode: 'nearest', padding_mode: 'border' },
    inputs: [u8([[[5, 6]]]), f32([[[9], [-0.4]]])],
    outputs: [u8([[[6, 5]]])],
  },
  {
    name: 'a grid for other axes',
    opset: 20,
    inputs: [square, f32([[[[0, 0, 0]]]])],
    error: /must have shape \[., \?, \?, 2\]/,
  },
  {
    name: 'swaps the axes',
    op: 'AffineGrid',
    opset: 20,
    inputs: [
      f32([
        [
          [0, 1, 0],
          [1, 0, 2],
        ],
      ]),
      i64([1, 3, 1, 2]),
    ],
    outputs: [points([0, 1.5], [0, 2.5])],
  },
]);

const region = f32([[0, 0, 2, 2]]);
operatorTable('RoiAlign', [
  {
    name: 'no half-pixel shift',
    opset: 10,
    attributes: { sampling_ratio: 1 },
    inputs: [square, region, i64([0])],
    outputs: [row(4)],
  },
  {
    name: 'a half-pixel shift',
    opset: [16, 22],
    attributes: { sampling_ratio: 1 },
    inputs: [square, region, i64([0])],
    outputs: [row(2.5)],
  },
  { name: 'no regions', opset: 16, inputs: [square, f32([], [0, 4]), i64([])], outputs: [f32([], [0, 1, 1, 1])] },
  { name: 'a batch that is not there', opset: 16, inputs: [square, region, i64([1])], error: /batch index 1/ },
  { name: 'a NaN corner', opset: 16, inputs: [square, f32([[0, NaN, 1, 1]]), i64([0])], error: /region 0 holds/ },
  {
    name: 'a bin outside is 0',
    op: 'MaxRoiPool',
    opset: [1, 22],
    attributes: { pooled_shape: [1, 2], spatial_scale: 0.5 },
    inputs: [
      f32([
        [
          [
            [-4, -2],
            [-3, -1],
          ],
        ],
      ]),
      f32([[0, 0, 0, 6, 0]]),
    ],
    outputs: [row(-2, 0)],
  },
]);

operatorTable('Col2Im', [
  {
    name: 'overlaps add up and padding is dropped',
    opset: 18,
    attributes: { pads: [1, 0] },
    inputs: [
      f32([
        [
          [1, 2],
          [10, 20],
        ],
      ]),
      i64([2]),
      i64([2]),
    ],
    outputs: [f32([[[12, 20]]])],
  },
  {
    name: 'too few windows',
    opset: 18,
    inputs: [f32([[[1], [2]]]), i64([3]), i64([2])],
    error: /must have shape \[\?, 2, 2\]/,
  },
]);

operatorTable('DeformConv', [
  {
    name: 'groups on one axis',
    opset: [19, 22],
    attributes: { group: 2, offset_group: 2, strides: [2] },
    inputs: [
      f32([
        [
          [1, 3],
          [10, 30],
        ],
      ]),
      f32([[[2]], [[3]]]),
      f32([[[0.5], [1.5]]]),
      f32([100, 0]),
      f32([[[1], [2]]]),
    ],
    outputs: [f32([[[104], [90]]])],
  },
  { name: 'too few offsets', opset: 19, inputs: [square, row(1), square], error: /must have shape \[., 2, ., .\]/ },
]);
