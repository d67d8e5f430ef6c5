import { contribTable } from '../support/contrib-table.mjs';
import { f32, i32, i64, tensor, u8 } from '../support/onnx.mjs';
import { positive, signed } from '../support/samples.mjs';

const _ = undefined;

await contribTable('Inverse', [
  {
    name: 'a zero on the diagonal',
    inputs: [f32([0, 2, 4, 1], [2, 2])],
    outputs: [f32([-0.125, 0.25, 0.5, 0], [2, 2])],
  },
  { name: 'a batch', inputs: [f32([2, 4], [2, 1, 1])], outputs: [f32([0.5, 0.25], [2, 1, 1])] },
  { name: 'singular', inputs: [f32([1, 2, 2, 4], [2, 2])] },
  { name: 'not square', inputs: [signed(2, 3)], error: /must be square/ },
]);

await contribTable('CDist', [
  { name: 'squared', attributes: { metric: 'sqeuclidean' }, inputs: [signed(3, 5), positive(18, 5)] },
  {
    name: 'near points far from the origin',
    attributes: { metric: 'euclidean' },
    inputs: [f32([[10000, 10000]]), f32([10003, 10004, 10000, 10000], [2, 2])],
    outputs: [f32([[5, 0]])],
  },
  { name: 'other features', inputs: [signed(3, 5), signed(2, 4)], error: /5 features, but the points have 4/ },
  { name: 'another metric', attributes: { metric: 'cosine' }, inputs: [signed(1, 1), signed(1, 1)], error: /cosine/ },
]);

await contribTable('MurmurHash3', [
  { name: 'text of every length of tail', inputs: [tensor('string', ['', 'a', 'ab', 'abc', 'abcd', 'abcdé€'], [6])] },
  { name: 'signed, with a seed', attributes: { seed: 42, positive: 0 }, inputs: [i32([0, -1, 3])] },
  { name: 'bytes', inputs: [u8([1])], error: /uint8/ },
]);

await contribTable('DynamicTimeWarping', [
  { name: 'a batch of one', inputs: [signed(1, 4, 7)] },
  { name: 'ties', inputs: [f32(Array(12).fill(0), [3, 4])] },
  { name: 'a batch of two', inputs: [signed(2, 2, 2)], error: /\[2, 2\]/ },
]);

await contribTable('UnfoldTensor', [
  { name: 'an inner axis', attributes: { dim: 1, size: 3, step: 2 }, inputs: [signed(2, 6, 2)] },
  { name: 'too long a window', attributes: { size: 4 }, inputs: [signed(3)], error: /less the window's is -1/ },
]);

await contribTable('GridSample', [{ name: 'the defaults', inputs: [positive(1, 2, 3, 4), signed(1, 2, 3, 2)] }]);
await contribTable('Trilu', [{ name: 'lower', attributes: { upper: 0 }, inputs: [signed(3, 4), i64(1)] }]);
await contribTable('ExpandDims', [{ name: 'last', inputs: [signed(2, 3), i32(-1)] }]);
await contribTable('Range', [{ name: 'without a step', inputs: [i32(2), i32(5)] }]);
await contribTable('Unique', [{ name: 'in order of appearance', inputs: [f32([2, 1, 1, 3, 2])], results: 3 }]);

await contribTable('FusedGemm', [
  ...['Elu', 'Selu', 'Celu', 'Softsign', 'ThresholdedRelu', 'ScaledTanh', 'ParametricSoftplus'].map((activation) => ({
    name: activation,
    attributes: { activation, activation_alpha: 0.7, activation_beta: 0.3, activation_gamma: 1.5 },
    inputs: [f32([-2, 0.5, 2], [3, 1]), f32([[1]]), _],
  })),
  { name: 'an unknown one', attributes: { activation: 'Erf' }, inputs: [f32([[1]]), f32([[1]])], error: /Erf/ },
]);
