// WebKitGTK has Safari's JavaScript and WebAssembly engines.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { importSource, projectRoot, writeFiles } from '../support/project.mjs';
import { digitApp } from './app.mjs';
import { launchWebKit } from './webkit-driver.mjs';

const { serveFiles, isolationHeaders } = await importSource('wasm/cli/serve.ts');
const { ensureModel } = await importSource('tests/models/ensure.ts');
const { toleranceOf } = await importSource('tests/models/catalogue.ts');
const folder = await digitApp({ 'index.html': '<!doctype html><title>App</title>' });
const models = ['resnet18', 'minilm-int8'];

async function serve(context, headers) {
  const mounts = Object.fromEntries(models.map((name) => [`/${name}/`, ensureModel(name)]));
  const server = await serveFiles({ '/': folder, ...mounts }, { headers });
  context.after(() => server.close());
  return server.url;
}

/** In the page: how far a model's first output is from native onnxruntime's, as a share of its largest value. */
async function errorOfModel(name, configuration) {
  const { configure, decodeValue, engineInfo, load } = await import('/node_modules/onnxlens/dist/index.js');
  configure(configuration);
  const read = async (file) => decodeValue(await (await fetch(`/${name}/test_data_set_0/${file}.pb`)).arrayBuffer());
  const program = await (await load(`/${name}/model.onnx`)).convert();
  const feeds = await Promise.all(program.inputs.map((_, index) => read(`input_${index}`)));
  const [{ data }] = Object.values(await program.run(feeds));
  const expected = (await read('output_0')).data;
  const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return { error: largest(expected.map((value, at) => value - data[at])) / largest(expected), ...(await engineInfo()) };
}

for (const [label, settings, headers, worker] of [
  ['as it comes', {}, {}, false],
  ['with threads, in a worker', { JSC_useSharedArrayBuffer: '1' }, isolationHeaders, true],
  ['with its part of relaxed SIMD turned on', { JSC_useWasmRelaxedSIMD: '1' }, {}, false],
]) {
  test(`models agree with onnxruntime in WebKit ${label}`, async (context) => {
    const browser = await launchWebKit(context, settings);
    await browser.goto(await serve(context, headers));
    for (const name of models) {
      const { error, simd, threaded } = await browser.evaluate(errorOfModel, name, { worker, maxThreads: 2 });
      context.diagnostic(`${name} is off by ${error?.toExponential(1)} with ${simd} SIMD`);
      assert.ok(error !== null && error <= toleranceOf(name), `${name} is off by ${error}`);
      assert.equal(threaded, headers === isolationHeaders);
    }
  });
}

test('the page opens a model, runs it and lists its operators in WebKit', async (context) => {
  const browser = await launchWebKit(context);
  await browser.goto(`${await serve(context, {})}node_modules/onnxlens/dist/web/?model=/digits.onnx`);
  await browser.click('//button[starts-with(normalize-space(), "Run") and not(@disabled)]');
  assert.match(await browser.textOf('//table[@aria-label="Operators"][.//td]'), /Conv.*Softmax|Softmax.*Conv/s);
  writeFiles(join(projectRoot, 'build'), { 'webkit.png': await browser.screenshot() });
});
