// What only a browser can show: its pictures, its hidden redirects, and bundles that are not modules.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { build } from 'esbuild';
import { launchChromium } from '../browser/launch.mjs';
import { startOrigins } from '../support/private-models.mjs';
import { importSource, projectRoot } from '../support/project.mjs';
import { appFiles, digits, installedApp } from './installed.mjs';

const { serveFiles } = await importSource('wasm/cli/serve.ts');
const { folder } = await installedApp({
  ...appFiles(new URL('apps/', import.meta.url), 'read-digit.js', 'pictures.js'),
  'digits.onnx': digits,
  'index.html': '<!doctype html><title>App</title>',
  'classic.cjs': `const onnxlens = require('onnxlens'), { readDigit } = require('./read-digit.js');
    globalThis.ask = (configuration) => readDigit(onnxlens, '/digits.onnx', configuration);`,
});
const server = await serveFiles(
  { '/': folder, '/common/': join(projectRoot, 'node_modules/onnxruntime-common/dist/esm') },
  { headers: { 'access-control-allow-origin': '*' } },
);
const dist = `${server.url}node_modules/onnxlens/dist/`;
const chromium = await launchChromium();
after(() => Promise.all([server.close(), chromium.close()]));

async function open(context, url = server.url, options = {}) {
  const page = await chromium.newPage(options);
  context.after(() => page.close());
  await page.goto(url);
  return page;
}

test('pictures become tensors, and tensors pictures, exactly as in onnxruntime', async (context) => {
  const page = await open(context);
  const convert = (runtime) =>
    page.evaluate(async (runtime) => (await import('/pictures.js')).convertPictures(await import(runtime)), runtime);
  assert.deepEqual(await convert(`${dist}ort.js`), await convert('/common/index.js'));
  const missing = page.evaluate(async (ort) => (await import(ort)).Tensor.fromImage('/missing.png'), `${dist}ort.js`);
  await assert.rejects(missing, /cannot read the picture/);
});

test('headers never follow a redirect to another origin', async (context) => {
  const { home, leaks } = await startOrigins(context);
  const [bearer, key] = [{ authorization: 'Bearer secret' }, { 'x-key': 'secret' }];
  const outcome = (page, manner, headers) =>
    page.evaluate(
      async ([script, url, headers]) =>
        (await import(script)).load(url, { headers }).then(
          () => 'loaded',
          ({ message }) => message,
        ),
      [`${dist}index.js`, `${home.url}/${manner}/model.onnx`, headers],
    );
  const [elsewhere, atHome] = [await open(context), await open(context, `${home.url}/page/`)];
  for (const page of [elsewhere, atHome]) {
    for (const manner of ['token', 'moved', 'hub']) assert.equal(await outcome(page, manner, bearer), 'loaded');
    assert.equal(await outcome(page, 'token', key), 'loaded');
    assert.equal(await outcome(page, 'hub', { ...bearer, ...key }), 'loaded');
    assert.match(await outcome(page, 'hub', key), /HTTP 403.*It redirects.*x-key/);
  }
  assert.equal(await outcome(atHome, 'moved', key), 'loaded');
  const old = await open(context, server.url, { userAgent: 'Mozilla/5.0 Chrome/118.0.0.0' });
  assert.match(await outcome(old, 'hub', bearer), /It redirects.*authorization/);
  assert.deepEqual(leaks(), []);
});

test('a bundle that is not a module finds its files beside itself, or is told where they are', async (context) => {
  const { default: onnxlens } = await import(join(folder, 'node_modules/onnxlens/dist/esbuild.node.js'));
  // Without the `module` condition, it is package.json's `browser` that keeps Node's build out.
  const options = { absWorkingDir: folder, entryPoints: ['classic.cjs'], bundle: true, conditions: [] };
  await build({ ...options, outdir: 'scripts', format: 'iife', logLevel: 'error', plugins: [onnxlens()] });
  const ask = async (script, configuration) => {
    const page = await open(context);
    await page.addScriptTag(script);
    return (await page.evaluate((configuration) => globalThis.ask(configuration), configuration)).digit;
  };
  assert.equal(await ask({ url: '/scripts/classic.js' }, { worker: true }), 1);
  const [inline, wasmUrl] = [{ path: join(folder, 'scripts/classic.js') }, `${dist}onnxlens-plain-single.wasm`];
  assert.equal(await ask(inline, { wasmUrl }), 1);
  await assert.rejects(ask(inline, {}), /does not know its own address.*wasmUrl/);
  await assert.rejects(ask(inline, { wasmUrl, worker: true }), /where the worker is.*wasmUrl/);
});

test('iOS 16.4, whose SIMD is reported to be wrong, gets a warning', async (context) => {
  for (const [version, count] of [
    ['16_4_1', 1],
    ['16_5_1', 0],
  ]) {
    const page = await open(context, server.url, {
      userAgent: `Mozilla/5.0 (iPhone; CPU iPhone OS ${version} like Mac OS X)`,
    });
    const warnings = [];
    page.on('console', (message) => message.type() === 'warning' && warnings.push(message.text()));
    await page.evaluate(async (script) => (await import(script)).engineInfo(), `${dist}index.js`);
    assert.equal(warnings.filter((text) => text.includes('16.5.1')).length, count);
  }
});
