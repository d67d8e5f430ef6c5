// Reductions, movement, indexing, images, signals and classical models.
import { f32, float, i64, tensor } from '../../support/onnx.mjs';
import { each, filled, weights } from './case.mjs';

const MAP = [1, 32, 96, 96];
const upTo = (count) => Array.from({ length: count }, (_, index) => index);
const words = upTo(100).map((index) => `w${index}`);

const reductions = [
  ['ReduceSum', 'float32', [512, 512], [1]],
  ['ReduceSum', 'float32', [512, 512], [0]],
  ['ReduceSum', 'float32', [80000, 3], [1]],
  ['ReduceSum', 'float32', [80000, 3], [0]],
  ['ReduceMean', 'float32', MAP, [2, 3]],
  ['ReduceMean', 'float32', MAP, [1]],
  ['ReduceMean', 'float32', [8, 32, 32, 32], [0, 2, 3]],
  ['ReduceMax', 'float32', [3000, 80], [1]],
  ['ReduceL2', 'float32', [512, 384], [1]],
  ['ReduceL2', 'int32', [300, 40, 12], [1]],
  ['ReduceLogSumExp', 'float32', [512, 512], [1]],
  ['ReduceProd', 'float32', [60000, 2], [1]],
  ['ReduceSum', 'float64', [512, 512], [1]],
  ['ReduceMean', 'float64', [512, 512], [0]],
  ['ReduceSum', 'int64', [512, 512], [1]],
  ['ReduceSum', 'int32', [512, 512], [0]],
  ['ReduceMax', 'int32', [512, 512], [1]],
  ['ReduceMin', 'int64', [60000, 4], [1]],
  ['ReduceMax', 'uint8', [512, 512], [0, 1]],
  ['ReduceMax', 'uint8', [1, 3, 360, 640], [1]],
  ['ReduceMax', 'uint8', [360, 640, 3], [0, 1]],
  ['ReduceMin', 'int8', [512, 512], [1]],
  ['ReduceSum', 'int32', [300, 40, 12], [1]],
  ['ReduceMax', 'bool', [512, 512], [1]],
];
const transposes = [
  ['float32', [512, 512], [1, 0]],
  ['float32', [1, 3, 360, 640], [0, 2, 3, 1]],
  ['float32', [1, 360, 640, 3], [0, 3, 1, 2]],
  ['float32', [2, 128, 12, 64], [0, 2, 1, 3]],
  ['float32', [100000, 2], [1, 0]],
  ['uint8', [1, 720, 1280, 3], [0, 3, 1, 2]],
  ['uint8', [1, 4, 360, 640], [0, 2, 3, 1]],
  ['int64', [400, 400], [1, 0]],
  ['float16', [512, 512], [1, 0]],
  ['float32', [20000, 3, 3], [0, 2, 1]],
];
const resizes = [
  ['nearest', 'float32', [1, 64, 40, 40], 2],
  ['linear', 'float32', [1, 21, 64, 64], 4],
  ['linear', 'float32', [1, 3, 720, 1280], 0.25],
  ['cubic', 'float32', [1, 3, 128, 128], 2],
  ['nearest', 'uint8', [1, 3, 360, 640], 2],
  ['linear', 'uint8', [1, 3, 720, 1280], 0.5],
];
const indices = (dims, limit) => ['int64', dims, [0, limit]];

export const data = [
  ...each(reductions, ([name, type, dims, axes]) => [
    `${name} of ${type} ${dims.join('×')} over ${axes}`,
    ({ op, fed }) => op(name, [fed(type, dims), axes]),
  ]),
  ...each(
    [
      ['float32', [8, 32000], 1],
      ['float32', [1, 21, 128, 128], 1],
      ['float32', [40000, 2], 1],
      ['int32', [512, 512], 1],
    ],
    ([type, dims, axis]) => [
      `ArgMax of ${type} ${dims.join('×')}`,
      ({ op, fed }) => op('ArgMax', [fed(type, dims)], { axis }),
    ],
  ),
  ...each(
    [
      [[2000, 80], 1],
      [[1, 100000], 100],
      [[64, 1000], 5],
      [[5000, 8], 2],
      [[8, 4000], 4000],
    ],
    ([dims, k]) => [`TopK of ${k} in ${dims.join('×')}`, ({ op, x }) => op('TopK', [x(...dims), [k]], {}, 2)],
  ),
  ['TopK down columns', ({ op, x }) => op('TopK', [x(1000, 100), [5]], { axis: 0 }, 2)],
  ['CumSum of short rows', ({ op, x }) => op('CumSum', [x(1, 20000, 9), i64(1)])],
  ['TopK of float64', ({ op, fed }) => op('TopK', [fed('float64', [100, 1000]), [3]], {}, 2)],
  ...each(
    [
      ['float32', 1],
      ['float32', 0],
      ['int64', 1],
    ],
    ([type, axis]) => [
      `CumSum of ${type} along ${axis}`,
      ({ op, fed }) => op('CumSum', [fed(type, [400, 400]), i64(axis)]),
    ],
  ),
  ...each(transposes, ([type, dims, perm]) => [
    `Transpose of ${type} ${dims.join('×')}`,
    ({ op, fed }) => op('Transpose', [fed(type, dims)], { perm }),
  ]),
  ['Concat of channels', ({ op, x }) => op('Concat', [x(...MAP), x(...MAP)], { axis: 1 })],
  [
    'Concat of columns',
    ({ op, x }) =>
      op(
        'Concat',
        upTo(4).map(() => x(50000, 1)),
        { axis: 1 },
      ),
  ],
  ['Split into columns', ({ op, x }) => op('Split', [x(50000, 4)], { axis: 1, num_outputs: 4 }, 4)],
  ['Slice of a crop', ({ op, x }) => op('Slice', [x(1, 3, 360, 640), [40, 40], [300, 600], [2, 3]])],
  ['Slice of every other pixel', ({ op, x }) => op('Slice', [x(1, 3, 360, 640), [0, 0], [360, 640], [2, 3], [2, 2]])],
  ['Slice from RGB to BGR', ({ op, fed }) => op('Slice', [fed('uint8', [360, 640, 3]), [-1], [-4], [2], [-1]])],
  ...each(['constant', 'reflect', 'edge'], (mode) => [
    `Pad, ${mode}`,
    ({ op, x }) => op('Pad', [x(...MAP), [0, 0, 2, 2, 0, 0, 2, 2]], { mode }),
  ]),
  ['Tile', ({ op, x }) => op('Tile', [x(64, 3), [32, 32]])],
  ['Tile along short axes', ({ op, x }) => op('Tile', [x(3, 300, 8, 1), [3, 1, 3, 2]])],
  ['Expand of a column', ({ op, x }) => op('Expand', [x(60000, 1), [60000, 4]])],
  ['DepthToSpace', ({ op, x }) => op('DepthToSpace', [x(1, 12, 160, 160)], { blocksize: 2, mode: 'CRD' })],
  ['SpaceToDepth of small planes', ({ op, x }) => op('SpaceToDepth', [x(1, 128, 20, 20)], { blocksize: 2 })],
  ['SpaceToDepth', ({ op, x }) => op('SpaceToDepth', [x(1, 3, 320, 320)], { blocksize: 2 })],
  ['Trilu', ({ op, x }) => op('Trilu', [x(512, 512)])],
  ['Gather of embeddings', ({ op, fed }) => op('Gather', [weights(5000, 384), fed(...indices([512], 5000))])],
  [
    'Gather from a table of bytes',
    ({ op, fed }) => op('Gather', [filled('uint8', [256]), fed(...indices([400, 400], 256))]),
  ],
  ['Gather of one column', ({ op, x }) => op('Gather', [x(60000, 4), i64(2)], { axis: 1 })],
  ...each([0, 1], (axis) => [
    `GatherElements along ${axis}`,
    ({ op, x, fed }) => op('GatherElements', [x(400, 400), fed(...indices([400, 400], 400))], { axis }),
  ]),
  ['GatherND', ({ op, x, fed }) => op('GatherND', [x(200, 200, 8), fed(...indices([20000, 2], 200))])],
  [
    'ScatterElements, adding',
    ({ op, x, fed }) =>
      op('ScatterElements', [x(400, 64), fed(...indices([2000, 64], 400)), x(2000, 64)], { reduction: 'add' }),
  ],
  ['ScatterND', ({ op, x }) => op('ScatterND', [x(2000, 128), i64(upTo(500), [500, 1]), x(500, 128)])],
  [
    'ScatterElements of bytes',
    ({ op, fed }) =>
      op('ScatterElements', [fed('uint8', [400, 400]), fed(...indices([400, 100], 400)), fed('uint8', [400, 100])], {
        axis: 1,
      }),
  ],
  [
    'ScatterND, adding points',
    ({ op, x, fed }) =>
      op('ScatterND', [x(3000, 3), fed(...indices([30000, 1], 3000)), x(30000, 3)], { reduction: 'add' }),
  ],
  ['OneHot', ({ op, fed }) => op('OneHot', [fed(...indices([2000], 100)), i64(100), f32([0, 1])])],
  ['NonZero', ({ op, fed }) => op('NonZero', [fed('bool', [400, 400])])],
  ['Compress', ({ op, x, fed }) => op('Compress', [x(20000, 6), fed('bool', [20000])], { axis: 0 })],
  ['Unique', ({ op, fed }) => op('Unique', [fed(...indices([50000], 500))], {}, 4)],
  ['ReverseSequence', ({ op, x, fed }) => op('ReverseSequence', [x(100, 16, 128), fed('int64', [16], [1, 101])])],
  ['Range', ({ op, fed }) => op('Range', [i64(0), fed('int64', [], [100000, 100001]), i64(1)])],
  ...each(resizes, ([mode, type, dims, scale]) => [
    `Resize, ${mode}, of ${type} ${dims.join('×')} by ${scale}`,
    ({ op, fed }) => op('Resize', [fed(type, dims), '', f32([1, 1, scale, scale])], { mode }),
  ]),
  ...each([3, 32], (channels) => [
    `GridSample of ${channels} channels`,
    ({ op, x }) => op('GridSample', [x(1, channels, 128, 128), x(1, 128, 128, 2)]),
  ]),
  ...each([{ mode: 'nearest' }, { padding_mode: 'reflection' }, { mode: 'cubic' }], (attributes) => [
    `GridSample, ${Object.values(attributes)}`,
    ({ op, x }) => op('GridSample', [x(1, 2, 128, 128), x(1, 128, 128, 2)], attributes),
  ]),
  ...each(['linear', 'nearest'], (mode) => [
    `GridSample of a volume, ${mode}`,
    ({ op, x }) => op('GridSample', [x(1, 1, 24, 24, 24), x(1, 24, 24, 24, 3)], { mode }),
  ]),
  ['DeformConv', ({ op, x }) => op('DeformConv', [x(1, 16, 32, 32), weights(16, 16, 3, 3), x(1, 18, 30, 30)])],
  ['AffineGrid', ({ op, x }) => op('AffineGrid', [x(1, 2, 3), [1, 3, 200, 200]])],
  [
    'RoiAlign',
    ({ op, x, fed }) =>
      op(
        'RoiAlign',
        [x(1, 64, 50, 50), op('Add', [fed('float32', [50, 4], [0, 20]), f32([0, 0, 25, 25])]), i64(Array(50).fill(0))],
        { output_height: 7, output_width: 7, sampling_ratio: 2 },
      ),
  ],
  ['Col2Im', ({ op, x }) => op('Col2Im', [x(1, 144, 62 * 62), [64, 64], [3, 3]])],
  ['Col2Im of patches', ({ op, x }) => op('Col2Im', [x(1, 768, 196), [224, 224], [16, 16]], { strides: [16, 16] })],
  [
    'NonMaxSuppression',
    ({ op, fed }) =>
      op('NonMaxSuppression', [
        fed('float32', [1, 3000, 4], [0, 600]),
        fed('float32', [1, 4, 3000], [0, 1]),
        [100],
        0.5,
        0.3,
      ]),
  ],
  ['DFT', ({ op, x }) => op('DFT', [x(64, 512, 1)])],
  ['STFT', ({ op, x }) => op('STFT', [x(1, 16000, 1), i64(160), weights(400)])],
  ['Det of 128×128', ({ op, x }) => op('Det', [op('Mul', [x(128, 128), 0.25])])],
  ['Unique of strings', ({ op, fed }) => op('Unique', [fed('string', [3000])])],
  [
    'Range of int32',
    ({ op, fed }) => op('Range', [tensor('int32', 0), fed('int32', [], [100000, 100001]), tensor('int32', 1)]),
  ],
  [
    'MelWeightMatrix',
    ({ op, fed }) => op('MelWeightMatrix', [i64(80), fed('int64', [], [2048, 2049]), i64(16000), 0, 8000]),
  ],
  ['Shrink with a bias', ({ op, x }) => op('Shrink', [x(1, 32, 96, 96)], { bias: 0.1 })],
  ['Shrink of int32', ({ op, fed }) => op('Shrink', [fed('int32', [1, 32, 96, 96])], { lambd: 5.5 })],
  ['Cast from float32 to string and back', ({ x, to }) => to('float32', to('string', x(3000)))],
  ['Det', ({ op, x }) => op('Det', [x(2000, 4, 4)])],
  [
    'Scaler',
    ({ op, x }) => op('ai.onnx.ml:Scaler', [x(10000, 20)], { offset: float(upTo(20)), scale: float(upTo(20)) }),
  ],
  ['ArrayFeatureExtractor', ({ op, x }) => op('ai.onnx.ml:ArrayFeatureExtractor', [x(10000, 20), [1, 5, 7]])],
  ['Normalizer', ({ op, x }) => op('ai.onnx.ml:Normalizer', [x(10000, 20)], { norm: 'L2' })],
  [
    'Imputer',
    ({ op, x }) =>
      op('ai.onnx.ml:Imputer', [x(10000, 20)], {
        imputed_value_floats: float(upTo(20)),
        replaced_value_float: float(NaN),
      }),
  ],
  [
    'LinearClassifier',
    ({ op, x }) =>
      op(
        'ai.onnx.ml:LinearClassifier',
        [x(10000, 20)],
        {
          coefficients: float([...weights(60).data]),
          intercepts: float([0, 0, 0]),
          classlabels_ints: [0, 1, 2],
          post_transform: 'SOFTMAX',
        },
        2,
      ),
  ],
  [
    'OneHotEncoder',
    ({ op, fed }) => op('ai.onnx.ml:OneHotEncoder', [fed(...indices([10000], 20))], { cats_int64s: upTo(20) }),
  ],
  [
    'LabelEncoder of integers',
    ({ op, fed }) =>
      op('ai.onnx.ml:LabelEncoder', [fed('int64', [50000])], {
        keys_int64s: upTo(100),
        values_int64s: upTo(100).reverse(),
      }),
  ],
  [
    'LabelEncoder of strings',
    ({ op, fed }) =>
      op('ai.onnx.ml:LabelEncoder', [fed('string', [5000])], { keys_strings: words, values_int64s: upTo(100) }),
  ],
  [
    'TfIdfVectorizer',
    ({ op, fed }) =>
      op('TfIdfVectorizer', [fed('int64', [200, 100])], {
        mode: 'TF',
        min_gram_length: 1,
        max_gram_length: 2,
        max_skip_count: 0,
        ngram_counts: [0, 100],
        ngram_indexes: upTo(150),
        pool_int64s: [...upTo(100), ...upTo(100)],
      }),
  ],
  [
    'LabelEncoder to strings',
    ({ op, fed }) =>
      op('ai.onnx.ml:LabelEncoder', [fed('int64', [5000])], { keys_int64s: upTo(100), values_strings: words }),
  ],
  [
    'StringNormalizer',
    ({ op, fed }) => op('StringNormalizer', [fed('string', [2000])], { case_change_action: 'UPPER', locale: 'C' }),
  ],
  ['StringConcat', ({ op, fed }) => op('StringConcat', [fed('string', [2000]), tensor('string', '_a')])],
];
