// Trained text and speech models need PyTorch to export, so `npm run bench:transformers` checks those.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { decodeValue } from 'onnxlens';
import { f32, i64, model, node } from '../support/onnx.mjs';
import { importSource, scratchFolder } from '../support/project.mjs';
import { errorOf, runOnBoth, runOnOnnxlens } from './transformers-pair.mjs';

const { ensureModel } = await importSource('tests/models/ensure.ts');
const minilm = ensureModel('minilm');

for (const dtype of ['fp32', 'q8']) {
  test(`feature extraction in ${dtype} agrees with onnxruntime-web`, () =>
    runOnBoth({ task: 'feature-extraction', folder: minilm, dtype }));
}

test('the 8-bit model under transformers.js is within 5% of native onnxruntime', async () => {
  const read = (file) => decodeValue(readFileSync(join(ensureModel('minilm-int8'), 'test_data_set_0', file)));
  const tokens = {};
  for (const [index, name] of ['input_ids', 'attention_mask', 'token_type_ids'].entries()) {
    const { dims, data } = await read(`input_${index}.pb`);
    tokens[name] = { dims, data: Array.from(data, Number) };
  }
  const ours = await runOnOnnxlens({ task: 'feature-extraction', folder: minilm, dtype: 'q8', tokens });
  const error = errorOf(ours, [...(await read('output_0.pb')).data]);
  assert.ok(error <= 0.05, `off by ${error} of the largest value`);
});

/** One untrained attention layer with a key-value cache, under the names that transformers.js expects. */
function tinyDecoder(width = 256, vocabulary = 4000) {
  const noise = (dims, seed) =>
    f32(
      Array.from({ length: dims[0] * dims[1] }, (_, index) => (Math.sin(seed * index + 1) * 43758.5) % 1),
      dims,
    );
  const cache = { type: 'float32', dims: ['batch_size', 1, 'past_sequence_length', width] };
  const tokens = { type: 'int64', dims: ['batch_size', 'sequence_length'] };
  const nodes = [
    node('Mod', ['input_ids', 'rows'], ['row']),
    node('Gather', ['embedding', 'row'], ['embedded']),
    node('Unsqueeze', ['embedded', 'head'], ['x']),
    node('Concat', ['past_key_values.0.key', 'x'], ['present.0.key'], { axis: 2 }),
    node('Concat', ['past_key_values.0.value', 'x'], ['present.0.value'], { axis: 2 }),
    node('Transpose', ['present.0.key'], ['keys'], { perm: [0, 1, 3, 2] }),
    node('MatMul', ['x', 'keys'], ['likeness']),
    node('Neg', ['likeness'], ['scores']),
    node('Softmax', ['scores'], ['weights']),
    node('MatMul', ['weights', 'present.0.value'], ['mixed']),
    node('Add', ['mixed', 'x'], ['residual']),
    node('Squeeze', ['residual', 'head'], ['hidden']),
    node('MatMul', ['hidden', 'projection'], ['logits']),
  ];
  return model({
    nodes,
    inputs: {
      input_ids: tokens,
      attention_mask: tokens,
      'past_key_values.0.key': cache,
      'past_key_values.0.value': cache,
    },
    initializers: {
      rows: i64(509),
      head: i64([1]),
      embedding: noise([509, width], 1),
      projection: noise([width, vocabulary], 2),
    },
    outputs: Object.fromEntries(
      ['logits', 'present.0.key', 'present.0.value'].map((name) => [name, { type: 'float32' }]),
    ),
  });
}

test('text generation with a key-value cache agrees with onnxruntime-web', async () => {
  const folder = scratchFolder({
    'onnx/model.onnx': tinyDecoder(),
    'config.json': JSON.stringify({ model_type: 'gpt2', n_head: 1, n_layer: 1, n_embd: 256 }),
    ...Object.fromEntries(
      ['tokenizer.json', 'tokenizer_config.json'].map((name) => [name, readFileSync(join(minilm, name))]),
    ),
  });
  const [{ result }] = await runOnBoth({ task: 'text-generation', folder, dtype: 'fp32' }, 2);
  assert.ok(new Set(result.split(' ')).size > 8, result);
});
