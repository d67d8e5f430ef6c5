import { f32, f64, float, tensor } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';

const exact = { epsilon: float(0) };
const image = [
  [
    [1, 3],
    [10, 14],
  ],
];
const statistics = [f32([2, 1]), f32([0, 5]), f32([1, 10]), f32([4, 16])];

operatorTable('BatchNormalization', [
  {
    name: 'one channel for two',
    opset: 15,
    inputs: [f32([[[1, 2]]]), ...Array(4).fill(f32([1, 1]))],
    error: /has 1 channels|cannot reshape/,
  },
  {
    name: 'is_test',
    opset: [1, 6],
    attributes: { ...exact, is_test: 1 },
    inputs: [f32(image), ...statistics],
    outputs: [
      f32([
        [
          [0, 2],
          [5, 6],
        ],
      ]),
    ],
  },
  {
    name: 'inference',
    opset: [7, 9, 14, 15],
    attributes: exact,
    inputs: [f32([[3, 14]]), ...statistics],
    outputs: [f32([[2, 6]])],
  },
  {
    name: 'parameters of another type',
    opset: 15,
    attributes: exact,
    inputs: [f64([[3, 14]]), ...statistics],
    outputs: [f64([[2, 6]])],
  },
  {
    name: 'statistics for each position',
    opset: 7,
    attributes: { ...exact, spatial: 0 },
    inputs: [f32([[[3, 14]]]), ...statistics.map(({ data }) => f32(data, [1, 2]))],
    outputs: [f32([[[2, 6]]])],
  },
  {
    name: 'further outputs mean training',
    opset: 9,
    attributes: { ...exact, momentum: 0.5 },
    inputs: [f32(image), ...statistics],
    outputs: [
      f32([
        [
          [-2, 2],
          [4, 6],
        ],
      ]),
      f32([1.5, 11]),
      f32([2.5, 10]),
      f32([2, 12]),
      f32([1, 4]),
    ],
  },
]);

operatorTable('InstanceNormalization', [
  ...[f32, f64].map((typed) => ({
    name: typed(0).type,
    opset: [1, 6, 22],
    attributes: exact,
    inputs: [typed(image), typed([2, 1]), typed([0, 5])],
    outputs: [
      typed([
        [
          [-2, 2],
          [4, 6],
        ],
      ]),
    ],
  })),
  {
    name: 'a scale of the wrong size',
    opset: 22,
    inputs: [f32(image), f32([1]), f32([0, 0])],
    error: /must have shape \[2\]/,
  },
]);

operatorTable('GroupNormalization', [
  {
    name: 'a scale for each group',
    opset: 18,
    attributes: { ...exact, num_groups: 2 },
    inputs: [f32([[1, 3, 10, 14]]), f32([2, 1]), f32([0, 5])],
    outputs: [f32([[-2, 2, 4, 6]])],
  },
  {
    name: 'groups that do not divide',
    opset: 21,
    attributes: { num_groups: 3 },
    inputs: [f32(image), f32([1, 1]), f32([0, 0])],
    error: /do not divide into 3 groups/,
  },
]);

operatorTable('LayerNormalization', [
  {
    name: 'a scale that varies by row',
    opset: 17,
    attributes: exact,
    inputs: [f32(image), f32([[1], [2]]), f32(1)],
    outputs: [
      f32([
        [
          [0, 2],
          [-1, 3],
        ],
      ]),
    ],
  },
  {
    name: 'float64 with float32 statistics',
    opset: 17,
    attributes: exact,
    inputs: [f64(image), f64([1, 2])],
    outputs: [
      f64([
        [
          [-1, 2],
          [-1, 2],
        ],
      ]),
      undefined,
      f32([[[1], [0.5]]]),
    ],
  },
  {
    name: 'a large mean',
    opset: 17,
    attributes: exact,
    inputs: [f32([100001, 100003]), f32([1, 1])],
    outputs: [f32([-1, 1])],
  },
  {
    name: 'an axis out of range',
    opset: 17,
    attributes: { axis: 3 },
    inputs: [f32(image), f32([1, 1])],
    error: /axis 3/,
  },
  {
    op: 'RMSNormalization',
    name: "the result has the scale's type",
    opset: 23,
    attributes: exact,
    inputs: [tensor('float16', [0x4000, 0xc000]), f32([3, 4])],
    outputs: [f32([3, -4])],
  },
]);

operatorTable('LRN', [
  {
    name: 'an even size leans to later channels',
    opset: [1, 13],
    attributes: { size: 2, alpha: float(2), beta: float(1) },
    inputs: [f32([[[1], [2], [3]]])],
    outputs: [f32([[[1 / 6], [2 / 14], [0.3]]])],
  },
]);

operatorTable('LpNormalization', [
  {
    name: 'p = 1 sums magnitudes, and zeros stay',
    opset: [1, 22],
    attributes: { p: 1 },
    inputs: [
      f32([
        [1, -3],
        [0, 0],
      ]),
    ],
    outputs: [
      f32([
        [0.25, -0.75],
        [0, 0],
      ]),
    ],
  },
  {
    op: 'MeanVarianceNormalization',
    name: 'given axes',
    opset: [9, 13],
    attributes: { axes: [2] },
    inputs: [f32(image)],
    outputs: [
      f32([
        [
          [-1, 1],
          [-1, 1],
        ],
      ]),
    ],
  },
]);

const logits = [
  [
    [0, Math.log(2)],
    [Math.log(3), Math.log(2)],
  ],
];

operatorTable('Softmax', [
  {
    name: 'all axes from the second on are one',
    opset: [1, 11],
    inputs: [f32(logits)],
    outputs: [
      f32([
        [
          [1 / 8, 2 / 8],
          [3 / 8, 2 / 8],
        ],
      ]),
    ],
  },
  ...[f32, f64].map((typed) => ({
    name: `a middle axis in ${typed(0).type}`,
    opset: 13,
    attributes: { axis: 1 },
    inputs: [typed(logits)],
    outputs: [
      typed([
        [
          [0.25, 0.5],
          [0.75, 0.5],
        ],
      ]),
    ],
  })),
  { name: 'a mask', opset: 13, inputs: [f32([-Infinity, 1e30])], outputs: [f32([0, 1])] },
  {
    op: 'LogSoftmax',
    name: 'far apart',
    opset: [1, 11, 13],
    inputs: [f32([[-1000, 1000]])],
    outputs: [f32([[-2000, 0]])],
  },
  {
    op: 'Hardmax',
    name: 'all axes from the second on are one',
    opset: [1, 11],
    inputs: [f32(logits)],
    outputs: [
      f32([
        [
          [0, 0],
          [1, 0],
        ],
      ]),
    ],
  },
  {
    op: 'Hardmax',
    name: 'the first of equals wins',
    opset: 13,
    attributes: { axis: 1 },
    inputs: [f32(logits)],
    outputs: [
      f32([
        [
          [0, 1],
          [1, 0],
        ],
      ]),
    ],
  },
]);
