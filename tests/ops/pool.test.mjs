import { f32, f64, float, i64, i8 } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';

const line = f32([[[1, 5, 3, 2, 4]]]);
const planes = [
  [
    [
      [1, 9, 2],
      [4, 3, 5],
    ],
    [
      [0, 1, 2],
      [8, 3, 7],
    ],
  ],
];

operatorTable('MaxPool', [
  {
    name: 'padding never wins',
    opset: [1, 8, 10, 11, 12, 22],
    attributes: { kernel_shape: [2], pads: [1, 1] },
    inputs: [f32([[[-1, -2]]])],
    outputs: [f32([[[-1, -1, -2]]])],
  },
  {
    name: 'int8',
    opset: 12,
    attributes: { kernel_shape: [2], pads: [1, 0] },
    inputs: [i8([[[-128, 127]]])],
    outputs: [i8([[[-128, 127]]])],
  },
  {
    name: 'ceil_mode drops a window that starts in the padding',
    opset: [10, 22],
    attributes: { kernel_shape: [2], strides: [2], pads: [1, 1], ceil_mode: 1 },
    inputs: [line],
    outputs: [f32([[[1, 5, 4]]])],
  },
  {
    name: 'indices count channels',
    opset: [8, 22],
    attributes: { kernel_shape: [2, 2] },
    inputs: [f32(planes)],
    outputs: [f32([[[[9, 9]], [[8, 7]]]]), i64([[[[1, 1]], [[9, 11]]]])],
  },
  {
    name: 'column-major indices',
    opset: 12,
    attributes: { kernel_shape: [2, 2], storage_order: 1 },
    inputs: [f64(planes)],
    outputs: [f64([[[[9, 9]], [[8, 7]]]]), i64([[[[2, 2]], [[7, 11]]]])],
  },
  {
    name: 'NaN spreads',
    opset: 22,
    attributes: { kernel_shape: [2] },
    inputs: [f32([[[1, NaN, 3, 4]]])],
    outputs: [f32([[[NaN, NaN, 4]]])],
  },
  {
    name: 'a kernel of the wrong rank',
    opset: 22,
    attributes: { kernel_shape: [2, 2] },
    inputs: [line],
    error: /kernel_shape/,
  },
  { name: 'no kernel', opset: 22, inputs: [line], error: /kernel_shape is missing/ },
]);

operatorTable('AveragePool', [
  {
    name: 'padding is left out',
    opset: [1, 7, 10, 11, 19, 22],
    attributes: { kernel_shape: [3], strides: [2], pads: [1, 1] },
    inputs: [line],
    outputs: [f32([[[3, 10 / 3, 3]]])],
  },
  ...[f32, f64].map((typed) => ({
    name: `padding counts but ceil_mode's overhang does not, in ${typed(0).type}`,
    opset: 19,
    attributes: { kernel_shape: [3], strides: [2], pads: [1, 0], count_include_pad: 1, ceil_mode: 1 },
    inputs: [typed([[[1, 5, 3, 2, 4]]])],
    outputs: [typed([[[2, 10 / 3, 3]]])],
  })),
]);

operatorTable('LpPool', [
  {
    name: 'p is a float',
    opset: 1,
    attributes: { kernel_shape: [2], p: float(1) },
    inputs: [f32([[[3, -4]]])],
    outputs: [f32([[[7]]])],
  },
  {
    name: 'with padding',
    opset: [2, 11, 18, 22],
    attributes: { kernel_shape: [2], pads: [0, 1] },
    inputs: [f32([[[3, -4]]])],
    outputs: [f32([[[5, 4]]])],
  },
]);

operatorTable('GlobalAveragePool', [
  { name: 'two channels', opset: [1, 22], inputs: [f32(planes)], outputs: [f32([[[[4]], [[3.5]]]])] },
  {
    op: 'GlobalMaxPool',
    name: 'two channels',
    opset: [1, 22],
    inputs: [f32(planes)],
    outputs: [f32([[[[9]], [[8]]]])],
  },
  { op: 'GlobalLpPool', name: 'the default p', opset: [1, 2, 22], inputs: [f32([[[3, -4]]])], outputs: [f32([[[5]]])] },
  { name: 'no spatial axis', opset: 22, inputs: [f32([[1, 2]])], error: /at least 3/ },
]);

operatorTable('MaxUnpool', [
  {
    name: 'an output with more channels',
    opset: 22,
    attributes: { kernel_shape: [2] },
    inputs: [f32([[[1]]]), i64([[[0]]]), i64([1, 2, 2])],
    error: /output_shape/,
  },
  {
    name: 'two channels',
    opset: [9, 11, 22],
    attributes: { kernel_shape: [2], strides: [2] },
    inputs: [f32([[[5], [6]]]), i64([[[1], [2]]])],
    outputs: [
      f32([
        [
          [0, 5],
          [6, 0],
        ],
      ]),
    ],
  },
  {
    name: 'an index out of range',
    opset: 22,
    attributes: { kernel_shape: [2] },
    inputs: [f32([[[5]]]), i64([[[2]]])],
    error: /index 2 is outside/,
  },
  {
    name: 'too small an output_shape',
    opset: 22,
    attributes: { kernel_shape: [2] },
    inputs: [f32([[[5]]]), i64([[[0]]]), i64([1, 1, 1])],
    error: /output_shape/,
  },
]);
