import { contribTable } from '../support/contrib-table.mjs';
import { f32, i32, i64 } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';
import { answeredByPeer } from '../support/peer-table.mjs';
import { positive, signed } from '../support/samples.mjs';

const _ = undefined;
const padding = i32([
  [1, 1, 1],
  [0, 1, 1],
]);
const projection = (width = 12) => [positive(2, 3, 4), signed(4, width), signed(width)];

await contribTable('Attention', [
  { name: 'lengths', attributes: { num_heads: 2 }, inputs: [...projection(), i32([3, 1])] },
  { name: 'ends and starts', attributes: { num_heads: 2 }, inputs: [...projection(), i32([3, 2, 1, 0])] },
  {
    name: 'a soft mask and a bias',
    attributes: { num_heads: 2, mask_filter_value: -1.5, scale: 0.3 },
    inputs: [...projection(), padding, _, signed(1, 2, 3, 3)],
  },
  {
    name: 'a mask for each query',
    attributes: { num_heads: 1 },
    inputs: [...projection(), i32([...padding.data, ...padding.data, ...padding.data], [2, 3, 3])],
  },
  { name: 'wider values', attributes: { num_heads: 2, qkv_hidden_sizes: [4, 4, 6] }, inputs: projection(14) },
  {
    name: 'causal after a past',
    attributes: { num_heads: 2, unidirectional: 1 },
    inputs: [...projection(), _, signed(2, 2, 2, 4, 2)],
    results: 2,
  },
  {
    name: 'a shared buffer',
    attributes: { num_heads: 2, past_present_share_buffer: 1 },
    inputs: projection(),
    error: /past_present_share_buffer is not supported/,
  },
]);

const apart = () => [signed(2, 3, 4), signed(2, 3, 4), positive(2, 3, 4)];
const two = { num_heads: 2 };

await contribTable('MultiHeadAttention', [
  {
    name: 'cross attention with a bias',
    attributes: two,
    inputs: [signed(2, 5, 4), signed(2, 3, 4), positive(2, 3, 6), positive(14), padding],
  },
  { name: 'lengths', attributes: two, inputs: [...apart(), _, i32([2, 3]), signed(2, 1, 3, 3)] },
  {
    name: 'cached keys take no bias',
    attributes: two,
    inputs: [signed(2, 1, 4), signed(2, 2, 3, 2), positive(2, 2, 3, 2), positive(12)],
  },
  {
    name: 'causal after a past',
    attributes: { ...two, unidirectional: 1 },
    inputs: [...apart(), _, _, _, signed(2, 2, 2, 2), positive(2, 2, 2, 2)],
    results: 3,
  },
  {
    name: 'scores',
    attributes: two,
    inputs: [...apart(), _, padding, signed(1, 2, 3, 3), signed(2, 2, 0, 2), signed(2, 2, 0, 2)],
    results: 4,
  },
  {
    name: 'causal, where the last query sees every key',
    attributes: { ...two, unidirectional: 1 },
    inputs: [signed(2, 2, 4), signed(2, 5, 4), positive(2, 5, 4)],
  },
  {
    name: 'a buffer of fixed size',
    attributes: { ...two, unidirectional: 1 },
    inputs: [...apart(), _, _, _, signed(2, 2, 7, 2), positive(2, 2, 7, 2), i32([2])],
    results: 3,
  },
  {
    name: 'a buffer that is full',
    attributes: two,
    inputs: [...apart(), _, _, _, signed(2, 2, 4, 2), positive(2, 2, 4, 2), i32([2])],
    error: /room left in the cache is -1/,
  },
  // The peer has these on GPUs alone. With keys of zero, the result is the mean of the values.
  {
    name: 'packed keys and values',
    attributes: { num_heads: 1 },
    inputs: [f32([[[1]]]), f32([0, 2, 0, 6], [1, 2, 1, 2, 1])],
    outputs: [f32([[[4]]])],
  },
  {
    name: 'all packed',
    attributes: { num_heads: 1 },
    inputs: [f32([1, 0, 2, 3, 0, 6], [1, 2, 1, 3, 1])],
    outputs: [f32([[[4], [4]]])],
  },
]);

function grouped(
  name,
  attributes,
  { tokens, past, lengths, total = Math.max(...lengths), packed, rest = [], results = 3 },
) {
  const batch = lengths.length;
  const fresh = packed
    ? [positive(batch, tokens, 128), _, _]
    : [signed(batch, tokens, 64), signed(batch, tokens, 32), positive(batch, tokens, 32)];
  const cache = past === undefined ? [_, _] : [signed(batch, 2, past, 16), positive(batch, 2, past, 16)];
  const inputs = [...fresh, ...cache, i32(lengths.map((length) => length - 1)), i32([total], []), ...rest];
  return { name, attributes: { num_heads: 4, kv_num_heads: 2, ...attributes }, inputs, results };
}
const tables = [signed(9, 8), signed(9, 8)];

await contribTable('GroupQueryAttention', [
  grouped('a prompt', {}, { tokens: 5, lengths: [5, 5] }),
  grouped(
    'a prompt after an empty cache, packed and rotated',
    { do_rotary: 1 },
    { tokens: 5, past: 0, lengths: [5], packed: true, rest: tables },
  ),
  grouped(
    'one token, ragged and rotated',
    { do_rotary: 1, rotary_interleaved: 1 },
    { tokens: 1, past: 4, lengths: [5, 3], rest: tables },
  ),
  grouped(
    'a second prompt in a window',
    { local_window_size: 3, softcap: 0.8, scale: 0.5 },
    { tokens: 4, past: 3, lengths: [7] },
  ),
  grouped('a cache with room to spare', {}, { tokens: 1, past: 6, lengths: [3, 4] }),
  grouped(
    'given positions and a bias',
    { do_rotary: 1 },
    { tokens: 2, past: 3, lengths: [5], rest: [...tables, i64([[7, 2]]), signed(1, 4, 2, 5)] },
  ),
  grouped(
    'given positions in a prompt',
    { do_rotary: 1 },
    { tokens: 3, lengths: [3], rest: [...tables, i64([[4, 5, 6]])] },
  ),
  grouped(
    'a first prompt counts on from its first position',
    { do_rotary: 1 },
    { tokens: 2, lengths: [2, 2], rest: [...tables, i64([4, 1, 0, 7], [2, 2])] },
  ),
  grouped(
    'a sliding cache that the prompt overfills',
    { local_window_size: 3, sliding_window_cache: 1 },
    { tokens: 5, past: 3, lengths: [5] },
  ),
  grouped(
    'a sliding cache of ragged sequences, rotated',
    { local_window_size: 3, sliding_window_cache: 1, do_rotary: 1 },
    { tokens: 1, past: 4, lengths: [8, 4], rest: tables },
  ),
  {
    ...grouped(
      'a cache shorter than its window',
      { local_window_size: 3, sliding_window_cache: 1 },
      { tokens: 1, past: 0, lengths: [1] },
    ),
    error: /capacity less local_window_size is -3/,
  },
  grouped('sinks', {}, { tokens: 1, past: 2, lengths: [3], rest: [_, _, _, _, signed(4)] }),
  grouped(
    'a smooth softmax, with its weights',
    { smooth_softmax: 1, qk_output: 2 },
    { tokens: 2, past: 2, lengths: [4], results: 4 },
  ),
  grouped(
    'scores',
    { qk_output: 1 },
    { tokens: 2, past: 2, lengths: [4], rest: [_, _, _, signed(1, 4, 2, 4)], results: 4 },
  ),
  grouped('not causal', { causal: 0 }, { tokens: 4, lengths: [4] }),
  {
    ...grouped('a length beyond the cache', {}, { tokens: 1, past: 2, lengths: [6] }),
    error: /cannot follow 5 others: the past holds 2/,
  },
]);

await contribTable('RotaryEmbedding', [
  {
    name: 'the tables give the head size',
    inputs: [
      signed(2, 2, 8),
      i64([
        [0, 3],
        [2, 1],
      ]),
      signed(4, 2),
      signed(4, 2),
    ],
  },
  {
    name: 'a start',
    attributes: { interleaved: 1 },
    inputs: [signed(2, 2, 3, 4), i64([1]), signed(4, 2), signed(4, 2)],
  },
  {
    name: 'part of each head',
    attributes: { num_heads: 2, rotary_embedding_dim: 2 },
    inputs: [signed(1, 2, 8), i64([[1, 0]]), signed(4, 1), signed(4, 1)],
  },
  {
    name: 'tables as wide as for the whole head',
    attributes: { num_heads: 2, rotary_embedding_dim: 2 },
    inputs: [signed(1, 2, 8), i64([[3, 1]]), signed(4, 2), signed(4, 2)],
  },
]);

await contribTable('SkipLayerNormalization', [
  { name: 'all inputs', inputs: [signed(2, 3, 5), signed(3, 5), signed(5), signed(5), signed(5)], results: [0, 3] },
  { name: 'the fewest', attributes: { epsilon: 0.1 }, inputs: [signed(2, 3, 5), signed(2, 3, 5), signed(5)] },
]);
await contribTable('SkipSimplifiedLayerNormalization', [
  {
    name: 'a bias',
    attributes: { epsilon: 0.1 },
    inputs: [signed(3, 5), signed(3, 5), signed(5), signed(5)],
    results: [0, 3],
  },
]);

const words = i32([
  [4, 0, 2],
  [1, 1, 3],
]);
await contribTable('EmbedLayerNormalization', [
  {
    name: 'segments and a mask',
    inputs: [
      words,
      padding,
      signed(5, 4),
      signed(6, 4),
      signed(2, 4),
      signed(4),
      signed(4),
      i32([
        [1, 1, 0],
        [1, 0, 0],
      ]),
    ],
    results: 3,
  },
  {
    name: 'given positions',
    inputs: [words, _, signed(5, 4), signed(6, 4), _, signed(4), signed(4), _, i32([[5, 1, 0]])],
    results: 2,
  },
]);

await contribTable('Gelu', [{ name: 'exact', inputs: [signed(7)] }]);
await contribTable('BiasGelu', [{ name: 'exact', inputs: [signed(2, 3), signed(3)] }]);
await contribTable('FastGelu', [
  { name: 'a bias', inputs: [signed(2, 3), signed(3)] },
  { name: 'no bias', inputs: [f32([-3, 1])] },
]);
await contribTable('QuickGelu', [
  { name: 'the default', inputs: [signed(5)] },
  { name: 'another slope', attributes: { alpha: 0.5 }, inputs: [signed(5)] },
]);

operatorTable(
  '',
  await answeredByPeer('', [
    {
      op: 'SimplifiedLayerNormalization',
      name: 'two axes',
      opset: [11, 21],
      attributes: { axis: 1, epsilon: 0.1 },
      inputs: [signed(2, 2, 3), signed(2, 3)],
    },
    {
      op: 'LayerNormalization',
      name: 'before the standard had it',
      opset: 11,
      inputs: [signed(2, 3), signed(3), signed(3)],
    },
  ]),
);
