import { f32, f64, float, i32, i64, tensor } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';

const a = [
  [1, 2, 3],
  [4, 5, 6],
];
const b = [
  [1, 0],
  [0, 1],
  [2, -1],
];
const ab = [
  [7, -1],
  [16, -1],
];

operatorTable('MatMul', [
  { name: 'matrices', opset: [1, 9, 13], inputs: [f32(a), f32(b)], outputs: [f32(ab)] },
  { name: 'two vectors give a scalar', opset: 13, inputs: [f32([1, 2]), f32([3, 4])], outputs: [f32(11)] },
  { name: 'a vector on the right', opset: 13, inputs: [f32([a]), f32([1, 0, 1])], outputs: [f32([[4, 10]])] },
  { name: 'a vector on the left', opset: 13, inputs: [f32([1, 2, 3]), f32([b, b])], outputs: [f32([ab[0], ab[0]])] },
  ...[f32, f64, i32].map((typed) => ({
    name: `both batches broadcast in ${typed(0).type}`,
    opset: 13,
    inputs: [typed([1, 2, 3, 4], [2, 1, 1, 2]), typed([1, 0, 0, 1, 1, 1], [3, 2, 1])],
    outputs: [typed([1, 2, 3, 3, 4, 7], [2, 3, 1, 1])],
  })),
  {
    name: 'int64 is exact',
    opset: 13,
    inputs: [i64([[2n ** 60n, -1]]), i64([[2], [1]])],
    outputs: [i64([[2n ** 61n - 1n]])],
  },
  {
    name: 'float16',
    opset: 13,
    inputs: [tensor('float16', [[0x4000]]), tensor('float16', [[0x4200]])],
    outputs: [tensor('float16', [[0x4600]])],
  },
  {
    name: 'an empty sum is zero',
    opset: 13,
    inputs: [f32([], [3, 0]), f32([], [0, 1])],
    outputs: [f32([[0], [0], [0]])],
  },
  { name: 'inner sizes differ', opset: 13, inputs: [f32(a), f32(a)], error: /inner sizes are 3 and 2/ },
  { name: 'a scalar', opset: 13, inputs: [f32(a), f32(1)], error: /must have rank at least 1/ },
]);

operatorTable('Gemm', [
  {
    name: 'a row of biases',
    opset: [1, 6],
    attributes: { broadcast: 1 },
    inputs: [f32(a), f32(b), f32([1, 2])],
    outputs: [
      f32([
        [8, 1],
        [17, 1],
      ]),
    ],
  },
  {
    name: 'a column of biases',
    opset: [7, 13],
    inputs: [f32(a), f32(b), f32([[1], [2]])],
    outputs: [
      f32([
        [8, 0],
        [18, 1],
      ]),
    ],
  },
  {
    name: 'both transposed and scaled',
    opset: 11,
    attributes: { transA: 1, transB: 1, alpha: float(2), beta: 0.5 },
    inputs: [
      f32(b),
      f32(a),
      f32([
        [2, 4],
        [6, 8],
      ]),
    ],
    outputs: [
      f32([
        [15, 34],
        [1, 2],
      ]),
    ],
  },
  {
    name: 'a beta of zero ignores C',
    opset: 13,
    attributes: { beta: float(0) },
    inputs: [f32(a), f32(b), f32([NaN])],
    outputs: [f32(ab)],
  },
  {
    name: 'integers with fractional factors',
    opset: 13,
    attributes: { alpha: 0.5, beta: 0.5 },
    inputs: [i32(a), i32(b), i32([3])],
    outputs: [
      i32([
        [5, 1],
        [9, 1],
      ]),
    ],
  },
  {
    name: 'C larger than the product',
    opset: 13,
    inputs: [f32([a[0]]), f32(b), f32(ab)],
    error: /but the product has shape \[1, 2\]/,
  },
  { name: 'a stack of matrices', opset: 13, inputs: [f32([a]), f32(b)], error: /must have rank 2/ },
]);

const line = f32([[[1, 2, 3, 4]]]);
const pair = f32([[[1, 10]]]);

operatorTable('Conv', [
  {
    name: 'SAME_UPPER',
    opset: [1, 11, 22],
    attributes: { auto_pad: 'SAME_UPPER' },
    inputs: [line, pair],
    outputs: [f32([[[21, 32, 43, 4]]])],
  },
  {
    name: 'SAME_LOWER with a dilation',
    opset: 11,
    attributes: { auto_pad: 'SAME_LOWER', dilations: [3] },
    inputs: [line, pair],
    outputs: [f32([[[20, 30, 41, 2]]])],
  },
  {
    name: 'padding wider than the kernel',
    opset: 11,
    attributes: { pads: [3, 0], strides: [2] },
    inputs: [line, pair, f32([5])],
    outputs: [f32([[[5, 15, 37]]])],
  },
  ...[f32, f64].map((typed) => ({
    name: `groups with a multiplier in ${typed(0).type}`,
    opset: 22,
    attributes: { group: 2 },
    inputs: [typed([1, 2, 3, 4], [1, 2, 1, 2]), typed([1, 2, 3, 4], [4, 1, 1, 1]), typed([0, 0, 0, 1])],
    outputs: [typed([1, 2, 2, 4, 9, 12, 13, 17], [1, 4, 1, 2])],
  })),
  {
    name: 'no input channels',
    opset: 22,
    inputs: [f32([], [1, 0, 2]), f32([], [1, 0, 1]), f32([7])],
    outputs: [f32([[[7, 7]]])],
  },
  {
    name: 'channels differ',
    opset: 13,
    inputs: [line, f32([[[1], [1]]])],
    error: /weight has 2 input channels, input "x0" has 1/,
  },
  {
    name: 'a window larger than the data',
    opset: 13,
    attributes: { dilations: [4] },
    inputs: [line, pair],
    error: /window spans 5/,
  },
  { name: 'a stride of zero', opset: 13, attributes: { strides: [0] }, inputs: [line, pair], error: /strides/ },
  {
    name: 'a wrong kernel_shape',
    opset: 13,
    attributes: { kernel_shape: [3] },
    inputs: [line, pair],
    error: /kernel_shape/,
  },
  { name: 'a bias of the wrong size', opset: 13, inputs: [line, pair, f32([1, 2])], error: /must have shape \[1\]/ },
]);

const triple = f32([[[1, 10, 100]]]);

operatorTable('ConvTranspose', [
  {
    name: 'SAME_UPPER',
    opset: [1, 11, 22],
    attributes: { auto_pad: 'SAME_UPPER', strides: [2] },
    inputs: [f32([[[1, 2]]]), triple],
    outputs: [f32([[[1, 10, 102, 20]]])],
  },
  {
    name: 'output_shape crops the start first',
    opset: 11,
    attributes: { output_shape: [4], strides: [2] },
    inputs: [f32([[[1, 2]]]), triple],
    outputs: [f32([[[10, 102, 20, 200]]])],
  },
  ...[f32, f64].map((typed) => ({
    name: `groups and output_padding in ${typed(0).type}`,
    opset: 22,
    attributes: { group: 2, strides: [2], output_padding: [1] },
    inputs: [
      typed([
        [
          [1, 2],
          [3, 4],
        ],
      ]),
      typed([
        [[1], [2]],
        [[3], [4]],
      ]),
      typed([0, 0, 0, 1]),
    ],
    outputs: [
      typed([
        [
          [1, 0, 2, 0],
          [2, 0, 4, 0],
          [9, 0, 12, 0],
          [13, 1, 17, 1],
        ],
      ]),
    ],
  })),
  {
    name: 'pads that leave nothing',
    opset: 22,
    attributes: { pads: [3, 3] },
    inputs: [line, pair],
    error: /leave nothing/,
  },
]);

operatorTable('com.microsoft:FusedConv', [
  {
    name: 'a residual and a Clip',
    opset: 1,
    attributes: { activation: 'Clip', activation_params: float([0, 40]) },
    inputs: [line, pair, undefined, f32([[[-30, 1, 1]]])],
    outputs: [f32([[[0, 33, 40]]])],
  },
]);
operatorTable('com.microsoft:FusedGemm', [
  {
    name: 'LeakyRelu',
    opset: 1,
    attributes: { activation: 'LeakyRelu', activation_alpha: 0.5 },
    inputs: [f32(a), f32(b)],
    outputs: [
      f32([
        [7, -0.5],
        [16, -0.5],
      ]),
    ],
  },
]);
operatorTable('com.microsoft:FusedMatMul', [
  {
    name: 'transposed and scaled',
    opset: 1,
    attributes: { transB: 1, alpha: 0.5 },
    inputs: [f32([a]), f32([a])],
    outputs: [
      f32([
        [
          [7, 16],
          [16, 38.5],
        ],
      ]),
    ],
  },
]);
