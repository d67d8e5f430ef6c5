// The layers of recent language models, and what onnxruntime's quantisers make of larger operators.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { contribTable } from '../support/contrib-table.mjs';
import { f32, i32, i64, i8, model, node, tensor, u8 } from '../support/onnx.mjs';
import { positive, signed } from '../support/samples.mjs';

const _ = undefined;

function integers(type, lowest, highest, ...dims) {
  const spread = (value) => Math.floor(lowest + (value - 0.25) * (highest - lowest));
  return tensor(type, [...positive(...dims).data].map(spread), dims);
}
const bytes = (...dims) => integers('uint8', 0, 255, ...dims);
/** Two 4-bit weights to a byte, both above the default zero point, so that no sum cancels. */
const positiveNibbles = (...dims) =>
  u8(
    [...bytes(...dims).data].map((byte) => byte | 0x99),
    dims,
  );

const swiglu = { activation_type: 'swiglu', swiglu_fusion: 1, k: 2 };
const floatExperts = (inner = 6) => [positive(3, inner, 4), positive(3, inner), positive(3, 4, 6), positive(3, 4)];
const routed = () => [positive(2, 2, 4), signed(4, 3)];

await contribTable('MoE', [
  { name: 'one expert a token', inputs: [...routed(), ...floatExperts()] },
  {
    name: 'a limited gate',
    attributes: {
      ...swiglu,
      normalize_routing_weights: 1,
      swiglu_limit: 2.5,
      activation_alpha: 1.7,
      activation_beta: 0.5,
    },
    inputs: [...routed(), ...floatExperts(12)],
  },
  { name: 'a tie', inputs: [positive(1, 4), f32([[1, 1, 0]]), ...floatExperts()] },
  { name: 'no tokens', inputs: [signed(0, 4), signed(0, 3), ...floatExperts()], outputs: [signed(0, 4)] },
  { name: 'too many chosen', attributes: { k: 4 }, inputs: [...routed(), ...floatExperts()], error: /4/ },
  { name: 'a router for other experts', inputs: [positive(1, 4), signed(1, 2), ...floatExperts()], error: /\[1, 2\]/ },
  { name: 'a router for other tokens', inputs: [positive(2, 4), signed(1, 3), ...floatExperts()], error: /shape/ },
  {
    name: 'a gate apart',
    inputs: [...routed(), ...floatExperts(), positive(3, 6, 4)],
    error: /not interleaved .* not supported/,
  },
]);

const layer = (columns, depth, ...blocks) => [
  positiveNibbles(3, columns, depth / 2),
  positive(3, columns, ...blocks),
  _,
];
await contribTable('QMoE', [
  { name: 'a scale a column', attributes: swiglu, inputs: [...routed(), ...layer(12, 4), ...layer(4, 6)] },
  {
    name: 'blocks, mixed by other weights',
    attributes: { k: 2, block_size: 16 },
    inputs: [positive(2, 32), signed(2, 3), ...layer(32, 32, 2), ...layer(32, 32, 2), ...Array(6), positive(2, 3)],
  },
  {
    name: "a GPU's layout",
    attributes: { weights_prepacked: 1 },
    inputs: [...routed(), ...layer(6, 4), ...layer(4, 6)],
    error: /weights_prepacked/,
  },
]);

const codebook = (quant_type) => ({ K: 7, N: 9, block_size: 16, quant_type });
await contribTable('MatMulBnb4', [
  ...[0, 1].map((type) => ({
    name: `every level of type ${type}`,
    attributes: { K: 1, N: 16, block_size: 16, quant_type: type },
    inputs: [f32([[1]]), u8([0x01, 0x23, 0x45, 0x67, 0x89, 0xab, 0xcd, 0xef]), f32([2])],
  })),
  {
    name: 'blocks across columns',
    attributes: codebook(1),
    inputs: [positive(5, 7), positiveNibbles(32), positive(4)],
  },
  { name: 'too few weights', attributes: codebook(0), inputs: [positive(7), bytes(31), positive(4)], error: /\[32\]/ },
  { name: 'too few scales', attributes: codebook(0), inputs: [positive(7), bytes(32), positive(3)], error: /\[4\]/ },
]);

const lstmWeights = (depth) => integers('int8', -60, 60, 2, depth, 12);
const lstmInputs = (scale = f32([0.01, 0.02])) => [
  ...[signed(3, 1, 4), lstmWeights(4), lstmWeights(3), signed(2, 24), _, signed(2, 1, 3), _, _],
  ...[scale, i8([0, 0]), f32([0.003, 0.001]), i8([1, -2])],
];
const bothWays = { hidden_size: 3, direction: 'bidirectional' };
await contribTable('DynamicQuantizeLSTM', [
  { name: 'both directions', attributes: bothWays, inputs: lstmInputs(), results: 3 },
  { name: 'a scale for one direction', attributes: bothWays, inputs: lstmInputs(f32([1])), error: /\[2\]/ },
]);

await contribTable('QAttention', [
  {
    name: 'masked, after a past',
    attributes: { num_heads: 2, unidirectional: 1 },
    inputs: [
      ...[bytes(1, 3, 4), integers('int8', 1, 60, 4, 12), positive(12), f32(0.004), f32(0.01)],
      ...[i32([[1, 0, 1, 1, 1]]), u8(3), i8(0), positive(2, 1, 2, 2, 2)],
    ],
    results: 2,
  },
]);

const scaledProduct = (aScale, bScale) => [u8([1, 2], [2, 1]), i8([[3, 4]]), aScale, bScale, _, _, f32([100, 200])];
await contribTable('MatMulIntegerToFloat', [
  { name: "a vector of the data's scales runs along the columns", inputs: scaledProduct(f32([2, 3]), f32(1)) },
  { name: 'a scale for each row also scales the bias', inputs: scaledProduct(f32([2, 3], [2, 1]), f32(0.5)) },
  { name: 'two vectors of scales', inputs: scaledProduct(f32([2, 3]), f32([5, 7])) },
]);

await contribTable('QLinearAveragePool', [
  {
    name: 'an overhanging window counts whole',
    attributes: { kernel_shape: [3], strides: [2], pads: [1, 1], ceil_mode: 1, count_include_pad: 1 },
    inputs: [u8(Array(6).fill(90), [1, 1, 6]), f32(1), u8(0), f32(1), u8(0)],
    outputs: [u8([[[60, 90, 90, 30]]])],
  },
]);

const threeAxes = () => [signed(1, 1, 2, 12), i64([0, 1, 2, 3, 4, 5], [3, 1, 2]), signed(6, 6), signed(6, 6)];
await contribTable('MRotaryEmbedding', [
  { name: 'in sections', attributes: { mrope_section: [1, 2, 3], scale: 1.5 }, inputs: threeAxes() },
  { name: 'interleaved', attributes: { mrope_section: [3, 2, 1], mrope_layout: 1 }, inputs: threeAxes() },
  { name: 'too few columns', attributes: { mrope_section: [1, 1, 1] }, inputs: threeAxes(), error: /3 columns/ },
]);

await contribTable('LinearAttention', [
  {
    name: 'two heads of values for each query and key',
    attributes: { q_num_heads: 2, kv_num_heads: 4, update_rule: 'linear' },
    inputs: [positive(1, 3, 4), positive(1, 3, 4), positive(1, 3, 12)],
    results: 2,
  },
  {
    name: 'a window of states',
    attributes: { q_num_heads: 1, kv_num_heads: 1, update_rule: 'linear', state_window: 2 },
    inputs: [signed(1, 1, 2), signed(1, 1, 2), signed(1, 1, 2)],
    error: /state_window is not supported/,
  },
]);

await contribTable('CausalConvWithState', [
  {
    name: 'dilated, with channels last on two axes',
    attributes: { channels_last: 1, dilation: 2, activation: 'silu' },
    inputs: [positive(2, 3, 2, 2), positive(4, 1, 3), positive(4), positive(2, 4, 2, 2)],
    results: 2,
  },
]);

await contribTable('GatedRMSNorm', [
  { name: 'two heads', inputs: [signed(2, 6), signed(3), signed(2, 6)] },
  { name: 'a scale that does not divide the row', inputs: [signed(2, 6), signed(4), signed(2, 6)], error: /\[2, 6\]/ },
]);
await contribTable('GatedAdd', [{ name: 'a gate a row', inputs: [positive(2, 3), positive(2, 3), positive(2, 1)] }]);
await contribTable('LinearAttentionGate', [
  { name: 'both gates', inputs: [signed(1, 2, 3), signed(3), signed(3), signed(1, 2, 3)], results: 2 },
]);

/** Converts one node whose first input is fed and whose others are constants, and gives `use` the program. */
async function withProgram(op, attributes, values, use) {
  const names = values.map((value, index) => (value ? `x${index}` : ''));
  const [input, ...weights] = values.map((value, index) => [names[index], value]).filter(([name]) => name);
  const loaded = await load(
    model({
      opsets: { 'com.microsoft': 1 },
      nodes: [node(`com.microsoft:${op}`, names, ['y'], attributes)],
      inputs: Object.fromEntries([input]),
      initializers: Object.fromEntries(weights),
      outputs: ['y'],
    }),
  );
  const program = await loaded.convert();
  await use(program);
  program.dispose();
  loaded.dispose();
}

test('rotary tables that are too wide get a warning, and those that fit get none', async () => {
  const attributes = { num_heads: 2, rotary_embedding_dim: 2 };
  const inputs = (columns) => [signed(1, 2, 8), i64([[3, 1]]), signed(4, columns), signed(4, columns)];
  await withProgram('RotaryEmbedding', attributes, inputs(2), ({ warnings }) =>
    assert.match(String(warnings), /2 columns, where rotary_embedding_dim takes 1/),
  );
  await withProgram('RotaryEmbedding', attributes, inputs(1), ({ warnings }) => assert.deepEqual(warnings, []));
});

test('quantised operators keep their weights as integers', async () => {
  const cases = [
    ['QMoE', swiglu, [...routed(), ...layer(12, 4), ...layer(4, 6)], /uint8\[3, 12, 8\] = const/],
    ['MatMulBnb4', codebook(1), [positive(5, 7), bytes(32), positive(4)], /uint8\[32\] = const/],
    ['DynamicQuantizeLSTM', bothWays, lstmInputs(), /int8\[2, 4, 12\] = const/],
  ];
  for (const [op, attributes, values, stored] of cases) {
    await withProgram(op, attributes, values, async (program) => assert.match(await program.ir(), stored, op));
  }
});
