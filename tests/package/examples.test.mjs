import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { decodeValue } from 'onnxlens';
import { launchChromium } from '../browser/launch.mjs';
import { execute, importSource, output, projectRoot } from '../support/project.mjs';
import { installedApp, linkThirdParty } from './installed.mjs';

const { ensureModel } = await importSource('tests/models/ensure.ts');
const [resnet, minilm] = ['resnet18', 'minilm'].map((name) => ensureModel(name));
const { folder } = await installedApp();
cpSync(join(projectRoot, 'examples'), folder, { recursive: true, filter: (path) => basename(path) !== 'node_modules' });
await linkThirdParty(folder, 'sharp', '@huggingface/tokenizers', '@huggingface/transformers');
const node = (...args) => output(process.execPath, args, { cwd: folder });

test('classify-photo sees a cat', async () => {
  const files = ['model.onnx', 'labels.json', 'photograph.png'].map((name) => join(resnet, name));
  assert.match(await node('classify-photo/classify.mjs', ...files), /^\d+\.\d% .*\bcat\b/);
});

test('transformers-js finds the similar sentence', async () => {
  const printed = await node('--import', 'onnxlens/ort/register', 'transformers-js/similarity.mjs', minilm);
  const [puppy, invoice] = printed.trim().split('\n').slice(1).map(parseFloat);
  assert.ok(puppy > invoice + 0.2, printed);
});

test('quantisation-check passes at its default and fails at a strict bound', async () => {
  const args = [
    'quantisation-check/check.mjs',
    join(minilm, 'onnx/model.onnx'),
    join(minilm, 'onnx/model_quantized.onnx'),
  ];
  assert.match(await node(...args), /^last_hidden_state: cosine 0\.9/);
  const { status, stdout } = await execute(process.execPath, [...args, '0.99999'], { cwd: folder });
  assert.equal(status, 1);
  assert.match(stdout, /first at \S+/);
});

test('semantic-search ranks by meaning', async (context) => {
  const { serveFiles } = await importSource('wasm/cli/serve.ts');
  const [server, browser] = [
    await serveFiles({ '/': folder, '/minilm/': minilm }, { headers: {} }),
    await launchChromium(),
  ];
  context.after(() => Promise.all([browser.close(), server.close()]));
  const page = await browser.newPage();
  await page.goto(`${server.url}semantic-search/?model=/minilm/`);
  for (const [query, word] of [
    ['baking bread', 'dough'],
    ['weather forecast', 'storm'],
  ]) {
    await page.getByLabel('Search').fill(query, { timeout: 120_000 });
    await page.locator('li:first-child', { hasText: word }).waitFor();
  }
});

test('the C++ example computes the reference output', async () => {
  const program = join(projectRoot, 'build/wasm/examples/cpp/example_cpp.cjs');
  const printed = await node(program, join(resnet, 'model.onnx'), join(resnet, 'test_data_set_0/input_0.pb'));
  const expected = await decodeValue(readFileSync(join(resnet, 'test_data_set_0/output_0.pb')));
  assert.match(printed, /^logits: float32\[1, 1000\] /);
  assert.ok(Math.abs(parseFloat(printed.split('] ')[1]) - expected.data[0]) < 1e-2, printed);
});
