// Trained text and speech models need PyTorch to export, so `npm run bench:transformers` checks those.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { decodeValue } from 'onnxlens';
import { errorOf } from '../support/largest-error.mjs';
import { importSource } from '../support/project.mjs';
import { tinyDecoderFolder } from './tiny-decoder.mjs';
import { runOnBoth, runOnOnnxlens } from './transformers-pair.mjs';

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

test('text generation with a key-value cache agrees with onnxruntime-web', async () => {
  const folder = tinyDecoderFolder(minilm);
  const [{ result }] = await runOnBoth({ task: 'text-generation', folder, dtype: 'fp32' }, 2);
  assert.ok(new Set(result.split(' ')).size > 8, result);
});
