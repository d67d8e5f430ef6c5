import { bool, f32, float, i64 } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';
import { answeredByPeer, inFloat64 } from '../support/peer-table.mjs';
import { positive, signed } from '../support/samples.mjs';

const heads = (queries, keys) => [signed(2, 4, queries, 3), signed(2, 2, keys, 3), positive(2, 2, keys, 5)];
const general = await answeredByPeer('Attention', [
  {
    name: 'causal after a past, with packed heads',
    opset: [23, 24],
    attributes: { is_causal: 1, q_num_heads: 4, kv_num_heads: 2, softcap: 1.5 },
    inputs: [
      signed(2, 5, 12),
      signed(2, 5, 6),
      positive(2, 5, 4),
      signed(5, 8),
      signed(2, 2, 3, 3),
      positive(2, 2, 3, 2),
    ],
    results: 3,
  },
  { name: 'one query', opset: 23, attributes: { scale: 0.9 }, inputs: heads(1, 9) },
  { name: 'lengths', opset: 24, inputs: [...heads(5, 6), undefined, undefined, undefined, i64([6, 2])] },
]);

// With keys of zero, each query takes the mean of the values that it sees.
const uniform = (queries, values) => [
  signed(1, 1, queries, 1),
  f32(
    values.map(() => 0),
    [1, 1, values.length, 1],
  ),
  f32(values, [1, 1, values.length, 1]),
];
const means = (values) => f32(values, [1, 1, values.length, 1]);

operatorTable('Attention', [
  ...general,
  ...general.map(inFloat64),
  {
    name: 'a fully masked row is zero',
    opset: [23, 24],
    inputs: [
      ...uniform(2, [2, 4]),
      bool([
        [0, 0],
        [1, 1],
      ]),
    ],
    outputs: [means([0, 3])],
  },
  {
    name: 'a NaN is kept',
    opset: 23,
    inputs: [
      ...uniform(2, [2, 4]),
      f32([
        [NaN, NaN],
        [0, 0],
      ]),
    ],
    outputs: [means([NaN, 3])],
  },
  {
    name: 'a short mask hides the rest',
    opset: 24,
    inputs: [...uniform(1, [2, 4, 9]), f32([0, 0])],
    outputs: [means([3])],
  },
  {
    name: 'a bool mask and causal together, with the masked scores',
    opset: 23,
    attributes: { is_causal: 1, qk_matmul_output_mode: 2 },
    inputs: [
      ...uniform(2, [2, 4]),
      bool([
        [1, 1],
        [0, 1],
      ]),
    ],
    outputs: [means([2, 4]), undefined, undefined, f32([0, -Infinity, -Infinity, 0], [1, 1, 2, 2])],
  },
  { name: 'no keys', opset: 23, inputs: uniform(2, []), outputs: [means([0, 0])] },
  {
    name: 'heads that do not group',
    opset: 23,
    inputs: [signed(1, 3, 1, 2), signed(1, 2, 1, 2), signed(1, 2, 1, 2)],
    error: /3 heads, which is not a multiple of the key's 2/,
  },
  {
    name: 'packed heads without a count',
    opset: 23,
    inputs: [signed(1, 1, 2), signed(1, 1, 2), signed(1, 1, 2)],
    error: /number of heads/,
  },
  {
    name: 'a mask for other queries',
    opset: 23,
    inputs: [...heads(2, 3), signed(3, 3)],
    error: /number of queries: 2 and 3/,
  },
  {
    name: 'a negative length',
    opset: 24,
    inputs: [...heads(1, 3), undefined, undefined, undefined, i64([1, -1])],
    error: /length is -1/,
  },
  {
    op: 'ai.onnx.preview:FlexAttention',
    name: 'no modifiers',
    opset: 1,
    attributes: { scale: float(1) },
    inputs: uniform(1, [1, 5]),
    outputs: [means([3])],
  },
]);

const rotary = await answeredByPeer('RotaryEmbedding', [
  {
    name: 'halves',
    opset: 23,
    inputs: [
      signed(2, 3, 2, 18),
      signed(4, 9),
      signed(4, 9),
      i64([
        [3, 0],
        [1, 2],
      ]),
    ],
  },
  {
    name: 'part of packed heads, interleaved',
    opset: 23,
    attributes: { num_heads: 2, rotary_embedding_dim: 4, interleaved: 1 },
    inputs: [signed(2, 3, 12), signed(2, 3, 2), signed(2, 3, 2)],
  },
]);

operatorTable('RotaryEmbedding', [
  {
    name: 'a negative position',
    opset: 23,
    inputs: [f32([[[[1, 2]]]]), f32([[1]]), f32([[0]]), i64([[-1]])],
    error: /position is -1/,
  },
  ...rotary,
  ...rotary.map(inFloat64),
  {
    name: 'narrow tables',
    opset: 23,
    inputs: [signed(1, 1, 1, 8), signed(1, 1, 2), signed(1, 1, 2)],
    error: /2 columns, but rotating 8 elements takes 4/,
  },
  {
    name: 'a position beyond the tables',
    opset: 23,
    inputs: [signed(1, 1, 1, 2), signed(2, 1), signed(2, 1), i64([[2]])],
    error: /index 2/,
  },
]);

const column = (values) => f32(values, [1, values.length, 1]);
const oneHead = { q_num_heads: 1, kv_num_heads: 1 };

operatorTable('LinearAttention', [
  {
    name: 'the gated delta rule',
    opset: 27,
    attributes: oneHead,
    // The state goes 4 -> 2 -> 2 + 0.5 * (6 - 2) = 4, then 4 -> 4 + 2 * (1 - 8) = -10.
    inputs: [
      column([1, 2]),
      column([1, 2]),
      column([6, 1]),
      f32([[[[4]]]]),
      column([Math.log(0.5), 0]),
      column([0.5, 1]),
    ],
    outputs: [column([4, -20]), f32([[[[-10]]]])],
  },
  {
    name: 'a rule without its gate',
    opset: 27,
    attributes: oneHead,
    inputs: [column([1]), column([1]), column([1])],
    error: /decay/,
  },
]);

operatorTable('CausalConvWithState', [
  {
    name: 'an input shorter than the state',
    opset: 27,
    inputs: [f32([[[3]]]), f32([[[100, 10, 1]]]), f32([0.5]), f32([[[1, 2]]])],
    outputs: [f32([[[123.5]]]), f32([[[2, 3]]])],
  },
  {
    name: 'no state',
    opset: 27,
    inputs: [f32([[[3, 4]]]), f32([[[10, 1]]])],
    outputs: [f32([[[3, 34]]]), f32([[[4]]])],
  },
]);
