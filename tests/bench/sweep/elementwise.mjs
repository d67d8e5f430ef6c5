import { f32, tensor } from '../../support/onnx.mjs';
import { each, filled, weights } from './case.mjs';

const MAP = [1, 32, 96, 96];
const FRAME = [1, 720, 1280, 3];
const ranges = { Log: [0.01, 9], Sqrt: [0, 9], Acosh: [1, 9], Sin: [-9, 9], Cos: [-9, 9], Exp: [-9, 9], Atan: [-9, 9] };

const floatFunctions =
  `Abs Neg Relu LeakyRelu Sigmoid Tanh HardSigmoid HardSwish Gelu Elu Selu Celu Mish Softplus Softsign
  ThresholdedRelu Shrink Sign Floor Round Reciprocal Sqrt Exp Log Erf Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh
  IsNaN IsInf`.split(/\s+/);

const typedFunctions = [
  ...['Abs', 'Neg', 'Relu', 'Sign'].map((name) => [name, 'int32']),
  ...['Abs', 'Sqrt', 'Exp', 'Tanh', 'Round'].map((name) => [name, 'float64']),
  ['Abs', 'int64'],
  ['Not', 'bool'],
  ['BitwiseNot', 'uint8'],
  ['Sigmoid', 'float16'],
  ['Relu', 'int8'],
  ['Abs', 'int16'],
  ['Sigmoid', 'float64'],
  ['Log', 'float64'],
  ['Sign', 'float16'],
  ['IsNaN', 'float16'],
  ['IsInf', 'float16'],
];

const binaries = {
  float32: 'Add Mul Div Max PRelu Pow Less Equal',
  float64: 'Add Mul Div Min Greater',
  float16: 'Add Mul',
  int64: 'Add Mul Div Mod Max Equal Less',
  int32: 'Add Sub Mul Div Mod Min Equal Greater BitwiseAnd',
  uint32: 'Max Div Mod',
  int16: 'Add Less',
  int8: 'Min Less',
  uint8: 'Add Mul Max Equal Greater BitwiseXor',
  bool: 'And Or Xor',
};

const broadcasts = {
  'a number': [MAP, []],
  'each channel': [MAP, [32, 1, 1]],
  'each channel of 7×7': [
    [4, 512, 7, 7],
    [4, 512, 1, 1],
  ],
  'each of 3 last channels': [[1, 360, 640, 3], [3]],
  'each row of 4': [
    [60000, 4],
    [60000, 1],
  ],
  'a row of 384': [[4, 128, 384], [384]],
  'a column with a row': [
    [512, 1],
    [1, 512],
  ],
  'pairs of points': [
    [300, 1, 2],
    [1, 300, 2],
  ],
  'a mask over heads': [
    [2, 12, 128, 128],
    [2, 1, 1, 128],
  ],
};

const casts = [
  ...['uint8', 'int32', 'int64', 'bool', 'float16', 'float64'].flatMap((type) => [
    ['float32', type],
    [type, 'float32'],
  ]),
  ['int64', 'int32'],
  ['int32', 'int64'],
  ['bool', 'int64'],
  ['uint8', 'int32'],
  ['int16', 'float32'],
  ['float64', 'int32'],
  ['float64', 'float16'],
  ['bool', 'uint8'],
  ['int64', 'float64'],
];

export const elementwise = [
  ...each(floatFunctions, (name) => [
    name,
    ({ op, fed }) => op(name, [fed('float32', MAP, ranges[name] ?? [-0.99, 0.99])]),
  ]),
  ...each(typedFunctions, ([name, type]) => [
    `${name} of ${type}`,
    ({ op, fed }) => op(name, [fed(type, MAP, ranges[name])]),
  ]),
  ...Object.entries(binaries).flatMap(([type, names]) =>
    each(names.split(' '), (name) => {
      const range = type === 'bool' ? undefined : [1, type.startsWith('float') ? 3 : 100];
      return [`${name} of ${type}`, ({ op, fed }) => op(name, [fed(type, MAP, range), fed(type, MAP, range)])];
    }),
  ),
  ...each(Object.entries(broadcasts), ([label, [a, b]]) => [
    `Add with ${label}`,
    ({ op, x }) => op('Add', [x(...a), x(...b)]),
  ]),
  ...each([2, 0.5, 2.2, -1], (power) => [
    `Pow ${power}`,
    ({ op, fed }) => op('Pow', [fed('float32', MAP, [0.01, 1]), power]),
  ]),
  ['Pow 4 of both signs', ({ op, x }) => op('Pow', [x(...MAP), 4])],
  ['Pow 2 of int32', ({ op, fed }) => op('Pow', [fed('int32', MAP), tensor('int32', 2)])],
  ...each(['float64', 'int32'], (type) => [
    `Pow 3 of ${type}`,
    ({ op, fed }) => op('Pow', [fed(type, MAP), tensor(type, 3)]),
  ]),
  ['Pow 2.4 with many zeros', ({ op, x }) => op('Pow', [op('Relu', [x(...MAP)]), 2.4])],
  ...each(['float32', 'int64', 'uint8'], (type) => [
    `Where of ${type}`,
    ({ op, fed }) => op('Where', [fed('bool', MAP), fed(type, MAP), fed(type, MAP)]),
  ]),
  ...each(['float32', 'float64', 'int64', 'uint8'], (type) => [
    `Clip of ${type}`,
    ({ op, fed }) => op('Clip', [fed(type, MAP), tensor(type, 0), tensor(type, 50)]),
  ]),
  ...each(casts, ([from, type]) => [
    `Cast from ${from} to ${type}`,
    ({ fed, to }) => to(type, fed(from, MAP, from === 'float32' ? [0, 255] : undefined)),
  ]),
  ['Sum of four', ({ op, x }) => op('Sum', [x(...MAP), x(...MAP), x(...MAP), x(...MAP)])],
  ['fmod', ({ op, x }) => op('Mod', [x(...MAP), 0.3], { fmod: 1 })],
  [
    'a shift of uint8',
    ({ op, fed }) => op('BitShift', [fed('uint8', MAP), tensor('uint8', 2)], { direction: 'RIGHT' }),
  ],
  ...each(['uint8', 'uint32'], (type) => [
    `a shift of ${type} by many counts`,
    ({ op, fed }) => op('BitShift', [fed(type, MAP), fed(type, MAP, [0, 8])], { direction: 'LEFT' }),
  ]),
  ['QuantizeLinear', ({ op, x }) => op('QuantizeLinear', [x(...MAP), 0.01, tensor('uint8', 128)])],
  [
    'QuantizeLinear by channel',
    ({ op, x }) => op('QuantizeLinear', [x(...MAP), filled('float32', [32], [0.01, 0.02])]),
  ],
  ['DequantizeLinear', ({ op, fed }) => op('DequantizeLinear', [fed('uint8', MAP), 0.01, tensor('uint8', 128)])],
  ['DequantizeLinear by column', ({ op, fed }) => op('DequantizeLinear', [fed('int8', [300, 700]), weights(700)])],
  ['DynamicQuantizeLinear', ({ op, x }) => op('DynamicQuantizeLinear', [x(...MAP)], {}, 3)],
  [
    'the snake activation',
    ({ op, x }) => {
      const input = x(1, 128, 4000);
      const wave = op('Pow', [op('Sin', [op('Mul', [weights(1, 128, 1), input])]), 2]);
      return op('Add', [input, op('Mul', [weights(1, 128, 1), wave])]);
    },
  ],
  ['a gate of tanh and sigmoid', ({ op, x }) => op('Mul', [op('Tanh', [x(...MAP)]), op('Sigmoid', [x(...MAP)])])],
  [
    'a mask made additive',
    ({ op, fed, to }) => op('Mul', [op('Sub', [1, to('float32', fed('int64', MAP, [0, 2]))]), -1e4]),
  ],
  ['a threshold', ({ op, x, to }) => to('uint8', op('Greater', [op('Sigmoid', [x(...MAP)]), 0.5]))],
  [
    'a 720p frame made ready',
    ({ op, fed, to }) => {
      const planes = to('float32', op('Transpose', [fed('uint8', FRAME)], { perm: [0, 3, 1, 2] }));
      return op('Div', [op('Sub', [planes, f32([124, 116, 104], [3, 1, 1])]), f32([58, 57, 57], [3, 1, 1])]);
    },
  ],
  [
    'a result made a 720p frame',
    ({ op, x, to }) => {
      const bytes = to('uint8', op('Clip', [op('Mul', [x(1, 3, 720, 1280), 255]), 0, 255]));
      return op('Transpose', [bytes], { perm: [0, 2, 3, 1] });
    },
  ],
];
