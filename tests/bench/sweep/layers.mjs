import { float } from '../../support/onnx.mjs';
import { each, filled, weights } from './case.mjs';

const same = (size, axes = 2) => Array(2 * axes).fill(size >> 1);

// The input's shape, the weights', and further attributes.
const convolutions = {
  '1×1, 3 to 3': [
    [1, 3, 360, 640],
    [3, 3, 1, 1],
  ],
  '1×1, 64 to 1': [
    [1, 64, 128, 128],
    [1, 64, 1, 1],
  ],
  '1×1, 96 to 24': [
    [1, 96, 56, 56],
    [24, 96, 1, 1],
  ],
  '1×1, 3 to 4': [
    [1, 3, 256, 256],
    [4, 3, 1, 1],
  ],
  '3×3, 1 to 4': [
    [1, 1, 256, 256],
    [4, 1, 3, 3],
  ],
  '3×3, 1 to 2, a batch of 8×8': [
    [256, 1, 8, 8],
    [2, 1, 3, 3],
  ],
  Sobel: [
    [1, 1, 512, 512],
    [2, 1, 3, 3],
  ],
  'a 7×7 blur of RGB': [[1, 3, 256, 256], [3, 1, 7, 7], { group: 3 }],
  'halving RGB': [[1, 3, 256, 256], [3, 1, 4, 4], { group: 3, strides: [2, 2] }],
  '3×3, 3 to 16, stride 2': [[1, 3, 224, 224], [16, 3, 3, 3], { strides: [2, 2] }],
  '3×3, 32 to 3': [
    [1, 32, 128, 128],
    [3, 32, 3, 3],
  ],
  '3×3, 32 to 32': [
    [1, 32, 56, 56],
    [32, 32, 3, 3],
  ],
  '3×3, dilated': [[1, 32, 56, 56], [32, 32, 3, 3], { dilations: [4, 4] }],
  '3×3, groups of 2': [[1, 64, 56, 56], [64, 2, 3, 3], { group: 32 }],
  '3×3, groups of 2, stride 2': [[1, 64, 56, 56], [64, 2, 3, 3], { group: 32, strides: [2, 2] }],
  '3×3, groups of 3': [[1, 48, 56, 56], [48, 3, 3, 3], { group: 16 }],
  '3×3, groups of 8': [[1, 64, 56, 56], [64, 8, 3, 3], { group: 8 }],
  '3×3, depthwise': [[1, 96, 56, 56], [96, 1, 3, 3], { group: 96 }],
  '5×5, a batch of small images': [
    [32, 6, 14, 14],
    [16, 6, 5, 5],
  ],
  'patches of 16': [[1, 3, 224, 224], [96, 3, 16, 16], { strides: [16, 16], pads: same(0) }],
  'one axis, 64 to 64': [
    [1, 64, 2000],
    [64, 64, 5],
  ],
  'one axis, a filter bank': [[1, 1, 16000], [64, 1, 255], { strides: [80] }],
  'one axis, depthwise': [[1, 256, 500], [256, 1, 31], { group: 256 }],
  'three axes': [
    [1, 8, 16, 32, 32],
    [16, 8, 3, 3, 3],
  ],
};
const transposedConvolutions = {
  '2×2, 64 to 32': [[1, 64, 40, 40], [64, 32, 2, 2], { strides: [2, 2] }],
  '2×2, 24 to 1': [[1, 24, 160, 160], [24, 1, 2, 2], { strides: [2, 2] }],
  '4×4, one channel': [[1, 1, 128, 128], [1, 1, 4, 4], { strides: [2, 2] }],
  '4×4, 32 to 3': [[1, 32, 64, 64], [32, 3, 4, 4], { strides: [2, 2], pads: same(2) }],
  'one axis, 64 to 1': [[1, 64, 4000], [64, 1, 16], { strides: [8] }],
};
const pools = {
  'Max 2×2': ['MaxPool', [1, 32, 112, 112], 2, 2],
  'Max 3×3, stride 2': ['MaxPool', [1, 64, 112, 112], 3, 2],
  'Max 9×9 on one channel': ['MaxPool', [1, 1, 256, 256], 9, 1],
  'Max 3×3 on heat maps': ['MaxPool', [1, 17, 96, 96], 3, 1],
  'Max 13×13': ['MaxPool', [1, 256, 20, 20], 13, 1],
  'Max 3×3 on small planes': ['MaxPool', [1, 512, 13, 13], 3, 2],
  'Average 2×2 on RGB': ['AveragePool', [1, 3, 360, 640], 2, 2],
  'Average 3×3': ['AveragePool', [1, 64, 56, 56], 3, 1],
  'Average 11×11 on RGB': ['AveragePool', [1, 3, 224, 224], 11, 1],
  'Average 31×31 on one channel': ['AveragePool', [1, 1, 256, 256], 31, 1],
  'Max along one axis': ['MaxPool', [1, 64, 4000], 3, 3],
  'Lp 3×3': ['LpPool', [1, 16, 56, 56], 3, 2],
};
const halving = { kernel_shape: [2, 2], strides: [2, 2] };
const products = {
  '256×256×256': [
    [256, 256],
    [256, 256],
  ],
  'a vector and a matrix': [
    [1, 1024],
    [1024, 512],
  ],
  'a matrix and a vector': [[512, 1024], [1024]],
  'points and a 3×3': [
    [50000, 3],
    [3, 3],
  ],
  'many 3×3': [
    [5000, 3, 3],
    [5000, 3, 3],
  ],
  'many 4×4 and a column': [
    [5000, 4, 4],
    [5000, 4, 1],
  ],
  heads: [
    [12, 128, 64],
    [12, 64, 128],
  ],
  'an outer product': [
    [512, 1],
    [1, 512],
  ],
};
const recurrent = (name, gates, [steps, batch, size], direction = 'forward') => [
  `${name}, ${steps} steps of ${batch}×${size}, ${direction}`,
  ({ op, x }) => {
    const matrix = () => filled('float32', [direction === 'forward' ? 1 : 2, gates * size, size], [-0.1, 0.1]);
    return op(name, [x(steps, batch, size), matrix(), matrix()], { hidden_size: size, direction });
  },
];

export const layers = [
  ...each(Object.entries(convolutions), ([label, [input, filter, attributes]]) => [
    `Conv, ${label}`,
    ({ op, x }) =>
      op('Conv', [x(...input), weights(...filter)], { pads: same(filter[2], filter.length - 2), ...attributes }),
  ]),
  ...each(Object.entries(transposedConvolutions), ([label, [input, filter, attributes]]) => [
    `ConvTranspose, ${label}`,
    ({ op, x }) => op('ConvTranspose', [x(...input), weights(...filter)], attributes),
  ]),
  ...each(Object.entries(pools), ([label, [name, dims, size, stride]]) => {
    const along = (value) => Array(dims.length - 2).fill(value);
    const attributes = { kernel_shape: along(size), strides: along(stride), pads: same(size - 1, dims.length - 2) };
    return [`Pool, ${label}`, ({ op, x }) => op(name, [x(...dims)], attributes)];
  }),
  ...each(['GlobalAveragePool', 'GlobalMaxPool'], (name) => [name, ({ op, x }) => op(name, [x(1, 64, 80, 80)])]),
  ['MaxPool of float64', ({ op, fed }) => op('MaxPool', [fed('float64', [1, 32, 96, 96])], halving)],
  ['MaxPool and MaxUnpool', ({ op, x }) => op('MaxUnpool', op('MaxPool', [x(1, 32, 64, 64)], halving, 2), halving)],
  ['MaxPool of uint8', ({ op, fed }) => op('MaxPool', [fed('uint8', [1, 3, 256, 256])], { kernel_shape: [3, 3] })],
  ...each(Object.entries(products), ([label, [a, b]]) => [
    `MatMul, ${label}`,
    ({ op, x }) => op('MatMul', [x(...a), x(...b)]),
  ]),
  ...each(['float64', 'int32', 'int64'], (type) => [
    `MatMul of ${type}`,
    ({ op, fed }) => op('MatMul', [fed(type, [128, 128]), fed(type, [128, 128])]),
  ]),
  ...each([1, 128], (rows) => [
    `Gemm of float64 with transB, ${rows} rows`,
    ({ op, fed }) =>
      op('Gemm', [fed('float64', [rows, 256]), filled('float64', [256, 256]), filled('float64', [256])], { transB: 1 }),
  ]),
  ['MatMul of an int32 vector', ({ op, fed }) => op('MatMul', [fed('int32', [1, 300]), fed('int32', [300, 300])])],
  ['MatMul of int32 by a vector', ({ op, fed }) => op('MatMul', [fed('int32', [512, 512]), fed('int32', [512])])],
  ['MatMul of int32 points', ({ op, fed }) => op('MatMul', [fed('int32', [20000, 4]), fed('int32', [4, 4])])],
  ['Gemm with transA', ({ op, x }) => op('Gemm', [x(256, 128), x(256, 128)], { transA: 1 })],
  ['MatMulInteger', ({ op, fed }) => op('MatMulInteger', [fed('uint8', [128, 384]), filled('int8', [384, 384])])],
  ['ConvInteger', ({ op, fed }) => op('ConvInteger', [fed('uint8', [1, 32, 56, 56]), filled('uint8', [32, 32, 3, 3])])],
  [
    'ConvInteger, a blur of RGB',
    ({ op, fed }) => op('ConvInteger', [fed('uint8', [1, 3, 256, 256]), filled('uint8', [3, 1, 5, 5])], { group: 3 }),
  ],
  [
    'Einsum, a product of heads',
    ({ op, x }) => op('Einsum', [x(2, 64, 8, 32), x(2, 64, 8, 32)], { equation: 'bqhd,bkhd->bhqk' }),
  ],
  ['Einsum, traces', ({ op, x }) => op('Einsum', [x(2000, 8, 8)], { equation: 'bii->b' })],
  ['Einsum, dot products of rows', ({ op, x }) => op('Einsum', [x(4000, 64), x(4000, 64)], { equation: 'nd,nd->n' })],
  ...each(
    [
      ['', [1, 32, 96, 96]],
      [' of 7×7', [4, 512, 7, 7]],
    ],
    ([label, dims]) => [
      `BatchNormalization${label}`,
      ({ op, x }) => {
        const size = dims[1];
        return op('BatchNormalization', [
          x(...dims),
          weights(size),
          weights(size),
          weights(size),
          filled('float32', [size], [1, 2]),
        ]);
      },
    ],
  ),
  ['InstanceNormalization', ({ op, x }) => op('InstanceNormalization', [x(1, 32, 96, 96), weights(32), weights(32)])],
  ...each([16, 768], (size) => [
    `LayerNormalization over ${size}`,
    ({ op, x }) => op('LayerNormalization', [x(196608 / size, size), weights(size), weights(size)]),
  ]),
  ['LpNormalization', ({ op, x }) => op('LpNormalization', [x(512, 384)])],
  ['LRN', ({ op, x }) => op('LRN', [x(1, 64, 56, 56)], { size: 5, alpha: float(0.01) })],
  ...each(
    [
      [[8, 32000], -1],
      [[40000, 2], -1],
      [[2000, 80], -1],
      [[1, 21, 128, 128], 1],
    ],
    ([dims, axis]) => [
      `Softmax of ${dims.join('×')} along ${axis}`,
      ({ op, x }) => op('Softmax', [x(...dims)], { axis }),
    ],
  ),
  ['Softmax of float64', ({ op, fed }) => op('Softmax', [fed('float64', [500, 200])])],
  ['LogSoftmax', ({ op, x }) => op('LogSoftmax', [x(200, 1000)])],
  recurrent('LSTM', 4, [100, 1, 128]),
  recurrent('LSTM', 4, [50, 8, 64], 'bidirectional'),
  recurrent('GRU', 3, [100, 1, 128]),
  recurrent('RNN', 1, [100, 4, 64]),
];
