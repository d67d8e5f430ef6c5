import { f32, f64, float, i64, str, u8 } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';

/** A row is `[name, attributes, inputs, outputs or an error]`. */
function table(op, opset, rows) {
  operatorTable(
    `ai.onnx.ml:${op}`,
    rows.map(([name, attributes, inputs, result]) => ({
      name,
      opset,
      attributes,
      inputs,
      [Array.isArray(result) ? 'outputs' : 'error']: result,
    })),
  );
}
const column = (values, make = f32) => make(values, [values.length, 1]);
const sigmoid = (x) => 1 / (1 + Math.exp(-x));

const stump = (mode, threshold = 0.5) => ({
  nodes_treeids: [4, 4, 4],
  nodes_nodeids: [0, 7, 2],
  nodes_featureids: [0, 0, 0],
  nodes_modes: [mode, 'LEAF', 'LEAF'],
  nodes_values: float([threshold, 0, 0]),
  nodes_truenodeids: [7, 0, 0],
  nodes_falsenodeids: [2, 0, 0],
});
const leaves = (prefix, weights) => ({
  [`${prefix}_treeids`]: [4, 4],
  [`${prefix}_nodeids`]: [7, 2],
  [`${prefix}_ids`]: [0, 0],
  [`${prefix}_weights`]: float(weights),
});
const indicator = { ...stump('BRANCH_LEQ'), ...leaves('target', [1, 0]), n_targets: 1 };
const tests = {
  LEQ: (x, t) => x <= t,
  LT: (x, t) => x < t,
  GTE: (x, t) => x >= t,
  GT: (x, t) => x > t,
  EQ: (x, t) => x === t,
  NEQ: (x, t) => x !== t,
};
const probes = [-Infinity, -1, -0, 0, 1e-40, 1, Infinity, NaN];

table('TreeEnsembleRegressor', 3, [
  ...Object.entries(tests).flatMap(([mode, holds]) =>
    [0, -Infinity, Infinity, NaN].flatMap((threshold) =>
      [0, 1].map((missing) => [
        `${mode} ${threshold}, missing values ${missing}`,
        { ...indicator, ...stump(`BRANCH_${mode}`, threshold), nodes_missing_value_tracks_true: [missing, 0, 0] },
        [column(probes)],
        [column(probes.map((x) => holds(x, threshold) || (missing && Number.isNaN(x))))],
      ]),
    ),
  ),
  [
    'many rows of integers',
    { ...indicator, base_values: float([5]) },
    [column([...Array(131).keys()], i64)],
    [column([6, ...Array(130).fill(5)])],
  ],
  [
    'thresholds as doubles',
    { ...indicator, nodes_values_as_tensor: f64([0.1, 0, 0]) },
    [column([0.1, 0.1 + 1e-12], f64)],
    [column([1, 0])],
  ],
  ['a cycle', { ...indicator, nodes_truenodeids: [0, 0, 0] }, [column([1])], /cycle/],
  ['a missing node', { ...indicator, nodes_truenodeids: [9, 0, 0] }, [column([1])], /tree 4 has no node 9/],
  ['too few features', { ...indicator, nodes_featureids: [3, 0, 0] }, [column([1])], /has 1 features/],
]);

const binary = (weights) => ({
  ...stump('BRANCH_LEQ'),
  ...leaves('class', weights),
  classlabels_strings: ['no', 'yes'],
});
table(
  'TreeEnsembleClassifier',
  [1, 3],
  [
    [
      'one probability',
      binary([0.2, 0.7]),
      [column([0, 1])],
      [
        str(['no', 'yes']),
        f32([
          [0.8, 0.2],
          [0.3, 0.7],
        ]),
      ],
    ],
    [
      'one margin',
      { ...binary([-1, 0.1]), base_values: [0.1], post_transform: 'LOGISTIC' },
      [column([1])],
      [str(['yes']), f32([[-0.2, 0.2].map(sigmoid)])],
    ],
    [
      'three classes',
      { ...binary([1, 2]), class_ids: [2, 1], classlabels_strings: ['a', 'b', 'c'], post_transform: 'SOFTMAX_ZERO' },
      [column([0])],
      [str(['c']), f32([[0, 0, 1]])],
    ],
  ],
);

const two = {
  tree_roots: [0, 1],
  n_targets: 2,
  nodes_modes: u8([6, 0]),
  nodes_featureids: [0, 0],
  nodes_splits: f64([0, 4]),
  membership_values: f64([5, 1, 3, NaN]),
  nodes_truenodeids: [0, 2],
  nodes_falsenodeids: [1, 3],
  nodes_trueleafs: [1, 1],
  nodes_falseleafs: [1, 1],
  leaf_targetids: [0, 0, 0, 0],
  leaf_weights: f64([1, 2, 10, -20]),
};
table(
  'TreeEnsemble',
  5,
  [
    [5.5, 6, -9.5, -9],
    [11, 12, -19, -18],
    [1, 2, -20, -20],
    [10, 10, 1, 2],
  ].map((scores, aggregate_function) => [
    `aggregate ${aggregate_function}`,
    { ...two, aggregate_function },
    [column([1, 2, 5, NaN], f64)],
    [f64(scores.map((score) => [score, 0]))],
  ]),
);

const line = { coefficients: [0.5], intercepts: [-0.2], classlabels_ints: [7, 9] };
table('LinearClassifier', 1, [
  [
    'one score',
    { ...line, post_transform: 'LOGISTIC' },
    [column([0, 1])],
    [i64([7, 9]), f32([[0.2, -0.2].map(sigmoid), [-0.3, 0.3].map(sigmoid)])],
  ],
  [
    'a vector is a row',
    { ...line, coefficients: float([1, 2, 3, 4]), intercepts: float([0, -9]) },
    [i64([1, 1])],
    [i64([7]), f32([[3, -2]])],
  ],
]);
table('LinearRegressor', 1, [
  ['probit', { coefficients: float([1]), post_transform: 'PROBIT' }, [column([0.2, 0.7])], [column([-0.8416, 0.5244])]],
]);

const vectors = {
  support_vectors: float([1, 3]),
  coefficients: float([1, -0.5]),
  rho: [0.25],
  kernel_params: float([0.5, 1, 3]),
};
const kernels = {
  LINEAR: (x, s) => x * s,
  POLY: (x, s) => ((x * s) / 2 + 1) ** 3,
  RBF: (x, s) => Math.exp(-((x - s) ** 2) / 2),
  SIGMOID: (x, s) => Math.tanh((x * s) / 2 + 1),
};
table('SVMRegressor', 1, [
  ...Object.entries(kernels).map(([kernel_type, k]) => [
    kernel_type,
    { ...vectors, n_supports: 2, kernel_type },
    [column([-3])],
    [column([k(-3, 1) - k(-3, 3) / 2 + 0.25])],
  ]),
  ['one class', { ...vectors, n_supports: 2, one_class: 1 }, [column([0, 1])], [column([1, -1])]],
]);
const three = {
  support_vectors: float([1, 2, 3]),
  vectors_per_class: [1, 1, 1],
  coefficients: float([1, -1, -1, 1, 1, -1]),
  rho: float([0, 3, 2]),
  classlabels_ints: [5, 6, 7],
};
table('SVMClassifier', 1, [
  [
    'two classes',
    { ...vectors, vectors_per_class: [1, 1], classlabels_ints: [7, 9] },
    [column([0, 1])],
    [
      i64([7, 9]),
      f32([
        [-0.25, 0.25],
        [0.25, -0.25],
      ]),
    ],
  ],
  [
    'votes',
    three,
    [column([1, 3])],
    [
      i64([6, 7]),
      f32([
        [-1, 1, 1],
        [-3, -3, -1],
      ]),
    ],
  ],
  [
    'even odds',
    { ...three, prob_a: float([0, 0, 0]), prob_b: float([0, 0, 0]) },
    [column([1])],
    [i64([6]), f32([[1 / 3, 1 / 3, 1 / 3]])],
  ],
  ['too few offsets', { ...three, rho: [0.5] }, [column([1])], /rho has 1 values/],
]);

const big = 2n ** 53n;
table('LabelEncoder', 1, [['to strings', { classes_strings: ['a', 'b'] }, [i64([1, 2])], [str(['b', '_Unused'])]]]);
table(
  'LabelEncoder',
  [2, 4],
  [
    ['NaN and zero', { keys_floats: float([NaN, 0]), values_int64s: [1, 2] }, [f32([NaN, -0, 3])], [i64([1, 2, -1])]],
    ['exact integers', { keys_int64s: [big, big + 1n], values_strings: ['a', 'b'] }, [i64(big + 1n)], [str('b')]],
    ['the wrong type', { keys_strings: ['a'], values_int64s: [1] }, [i64([1])], /keys are string/],
  ],
);
table('CategoryMapper', 1, [
  ['to integers', { cats_strings: ['a'], cats_int64s: [4], default_int64: 9 }, [str(['', 'a'])], [i64([9, 4])]],
]);
table('OneHotEncoder', 1, [
  [
    'truncates floats',
    { cats_int64s: [4, 2] },
    [f32([2.5, 1])],
    [
      f32([
        [0, 1],
        [0, 0],
      ]),
    ],
  ],
  ['strict', { cats_strings: ['a'], zeros: 0 }, [str(['b'])], /"b" is not one of/],
]);
const rows = f32([
  [-3, 4],
  [0, 0],
]);
table(
  'Normalizer',
  1,
  [
    ['MAX', 4],
    ['L1', 7],
    ['L2', 5],
  ].map(([norm, size]) => [
    norm,
    { norm },
    [rows],
    [
      f32([
        [-3 / size, 4 / size],
        [0, 0],
      ]),
    ],
  ]),
);
table('Scaler', 1, [['doubles', { offset: float([1, 2]), scale: float([2]) }, [f64([[3, 3]])], [f32([[4, 2]])]]]);
table('Imputer', 1, [
  ['NaN', { imputed_value_floats: float([5, 6]), replaced_value_float: NaN }, [f32([[0, NaN]])], [f32([[0, 6]])]],
  [
    'exact integers',
    { imputed_value_int64s: [1], replaced_value_int64: big },
    [i64([big, big + 1n])],
    [i64([1, big + 1n])],
  ],
]);
table('Binarizer', 1, [['integers', { threshold: -0.5 }, [i64([0, -1])], [i64([1, 0])]]]);
table('ArrayFeatureExtractor', 1, [
  ['a vector gives a row', {}, [str(['a', 'b']), i64([[1], [0]])], [str([['b', 'a']])]],
  ['a negative index', {}, [f32([[1, 2]]), i64([-1])], /index is -1/],
]);
table('FeatureVectorizer', 1, [
  ['cuts and pads', { inputdimensions: [1, 3] }, [i64([1, 2]), i64([[3, 4]])], [f32([[1, 3, 4, 0]])]],
]);
table('DictVectorizer', 1, [
  [
    'strings',
    { string_vocabulary: ['a', 'c', 'b'] },
    [
      new Map([
        ['b', 4],
        ['z', 1],
        ['a', 8],
      ]),
    ],
    [f32([[8, 0, 4]])],
  ],
]);
const sparse = new Map([
  [3n, 1.5],
  [1n, 2.5],
]);
table('CastMap', 1, [
  ['dense', { cast_to: 'TO_INT64' }, [sparse], [i64([[2, 1]])]],
  ['sparse', { map_form: 'SPARSE', max_map: 4 }, [sparse], [f32([[0, 2.5, 0, 1.5]])]],
]);
table('ZipMap', 1, [
  [
    'a map a row',
    { classlabels_strings: ['a', 'b'] },
    [rows],
    [
      [
        new Map([
          ['a', -3],
          ['b', 4],
        ]),
        new Map([
          ['a', 0],
          ['b', 0],
        ]),
      ],
    ],
  ],
  ['too few labels', { classlabels_int64s: [1] }, [rows], /must have shape/],
]);
