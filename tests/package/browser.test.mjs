import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { largeProduct } from '../api/models.mjs';
import { launchChromium, launchFirefox } from '../browser/launch.mjs';
import { importSource, output, writeFiles } from '../support/project.mjs';
import { digits, installedApp, linkThirdParty } from './installed.mjs';

const { serveFiles, isolationHeaders } = await importSource('wasm/cli/serve.ts');
const html = (script) =>
  `<!doctype html><title>App</title><link rel="icon" href="/icon.svg"><script type="module" src="${script}"></script>`;
const entry = (from) => `import * as onnxlens from '${from}'; import { expose } from './page.js'; expose(onnxlens);`;
const assets = {
  'icon.svg': '<svg xmlns="http://www.w3.org/2000/svg"/>',
  'digits.onnx': digits,
  'product.onnx': largeProduct().bytes,
};
const { folder } = await installedApp({
  ...assets,
  ...Object.fromEntries(
    ['page.js', 'read-digit.js'].map((name) => [name, readFileSync(new URL(`apps/${name}`, import.meta.url))]),
  ),
  'plain.html': html('plain.js'),
  'plain.js': entry('./node_modules/onnxlens/dist/index.js'),
  'index.html': html('/main.js'),
  'main.js': entry('onnxlens'),
});
await linkThirdParty(folder, 'vite', 'webpack');
const dist = join(folder, 'node_modules/onnxlens/dist');
const chromium = await launchChromium();
after(() => chromium.close());

async function serve(context, root, headers) {
  const server = await serveFiles({ '/': root }, { headers });
  context.after(() => server.close());
  return server.url;
}

/** Opens a page, on which any error or warning in the console fails the test. */
async function open(context, url, browser = chromium) {
  const page = await browser.newPage();
  const [problems, requests] = [[], []];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => ['error', 'warning'].includes(message.type()) && problems.push(message.text()));
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(url);
  const call = async (name, ...args) => {
    const result = await page.evaluate(([name, args]) => globalThis[name](...args), [name, args]);
    assert.deepEqual(problems, []);
    return result;
  };
  context.after(() => page.close());
  return { page, call, requests };
}

/** Runs the application on the page's thread and in the engine's worker. With isolation, threads must start too. */
async function assertRuns(context, url, { isolated = false, configuration = {} } = {}) {
  for (const worker of [false, true]) {
    const { page, call, requests } = await open(context, url);
    const result = await call('readDigit', { maxThreads: 2, worker, ...configuration });
    assert.deepEqual(result, { digit: 1, simd: 'relaxed', threaded: isolated, worker });
    const workers = Number(worker) + Number(isolated);
    for (let round = 0; round < 5 || (round < 200 && page.workers().length < workers); round++) {
      assert.equal(await call('multiply'), -4);
      await page.waitForTimeout(20);
    }
    assert.equal(page.workers().length, workers);
    assert.equal(requests.filter((address) => address.endsWith('.wasm')).length, 1);
  }
}

test('a plain module script runs on one thread without any header', async (context) => {
  await assertRuns(context, `${await serve(context, folder, {})}plain.html`);
});

test("it runs with threads under a policy that allows only 'wasm-unsafe-eval'", async (context) => {
  const policy = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'";
  await assertRuns(
    context,
    `${await serve(context, folder, { ...isolationHeaders, 'content-security-policy': policy })}plain.html`,
    { isolated: true },
  );
});

test('it runs from another origin, as from a CDN', async (context) => {
  const cdn = await serve(context, dist, { 'access-control-allow-origin': '*' });
  writeFiles(folder, { 'cdn.html': html('cdn.js'), 'cdn.js': entry(`${cdn}index.js`) });
  await assertRuns(context, `${await serve(context, folder, isolationHeaders)}cdn.html`, { isolated: true });
});

test("it runs in the application's own Web Worker", async (context) => {
  writeFiles(folder, {
    'own.html': html('own.js'),
    'own.js':
      "globalThis.ask = () => new Promise((resolve) => (new Worker('own-worker.js', { type: 'module' }).onmessage = ({ data }) => resolve(data)));",
    'own-worker.js':
      "import './plain.js'; readDigit({ maxThreads: 2 }).then(async ({ digit }) => [digit, await multiply()], String).then(postMessage);",
  });
  for (const headers of [{}, isolationHeaders]) {
    assert.deepEqual(
      await (await open(context, `${await serve(context, folder, headers)}own.html`)).call('ask'),
      [1, -4],
    );
  }
});

const bundleWithEsbuild = (outdir, options) =>
  build({
    absWorkingDir: folder,
    entryPoints: ['main.js'],
    outdir,
    bundle: true,
    minify: true,
    format: 'esm',
    ...options,
  });

const bundlers = {
  async esbuild(outdir) {
    const { default: onnxlens } = await import(createRequire(join(folder, 'main.js')).resolve('onnxlens/esbuild'));
    await bundleWithEsbuild(outdir, { plugins: [onnxlens()] });
    writeFiles(outdir, { 'index.html': html('main.js') });
  },
  async vite(outdir) {
    await output(process.execPath, ['node_modules/vite/bin/vite.js', 'build', '--outDir', outdir], { cwd: folder });
  },
  async webpack(outdir) {
    const webpack = promisify(createRequire(join(folder, 'main.js'))('webpack'));
    const stats = await webpack({
      mode: 'production',
      context: folder,
      entry: './main.js',
      output: { path: outdir },
      performance: false,
    });
    const { errors, warnings } = stats.toJson();
    assert.deepEqual([...errors, ...warnings], []);
    writeFiles(outdir, { 'index.html': html('main.js') });
  },
};

for (const [name, bundle] of Object.entries(bundlers)) {
  test(`a production build by ${name} runs`, async (context) => {
    const outdir = join(folder, `out-${name}`);
    await bundle(outdir);
    await assertRuns(context, await serve(context, writeFiles(outdir, assets), isolationHeaders), { isolated: true });
  });
}

test("Vite's development server runs it", async (context) => {
  const { createServer } = await import(join(folder, 'node_modules/vite/dist/node/index.js'));
  const server = await createServer({
    root: folder,
    logLevel: 'error',
    server: { host: '127.0.0.1', port: 0 },
    optimizeDeps: { entries: ['index.html'] },
  });
  context.after(() => server.close());
  await assertRuns(context, (await server.listen()).resolvedUrls.local[0]);
});

test('a bundle without the wasm says what to do, and wasmUrl mends it', async (context) => {
  await bundleWithEsbuild('bare');
  const url = await serve(context, writeFiles(join(folder, 'bare'), { ...assets, 'index.html': html('main.js') }), {});
  await assert.rejects((await open(context, url)).call('readDigit'), /HTTP 404.*wasmUrl/);
  await assertRuns(context, url, {
    configuration: { wasmUrl: await serve(context, dist, { 'access-control-allow-origin': '*' }) },
  });
});

test('an alias puts onnxlens/ort in the place of onnxruntime-web', async (context) => {
  const contents = `import * as ort from 'onnxruntime-web/wasm';
    globalThis.run = async () => {
      Object.assign(ort.env.wasm, { wasmPaths: '/nowhere/', numThreads: 1, proxy: true });
      const session = await ort.InferenceSession.create('digits.onnx', { executionProviders: ['webgpu', 'wasm'] });
      return (await session.run({ image: new ort.Tensor('float32', new Float32Array(784), [1, 1, 28, 28]) })).probabilities.dims;
    };`;
  writeFiles(join(folder, 'out-esbuild'), { 'ort.html': html('ort.js') });
  writeFiles(folder, { 'ort.js': contents });
  await bundleWithEsbuild('out-esbuild', { entryPoints: ['ort.js'], alias: { 'onnxruntime-web': 'onnxlens/ort' } });
  const { page, call } = await open(context, `${await serve(context, join(folder, 'out-esbuild'), {})}ort.html`);
  assert.deepEqual([await call('run'), page.workers().length], [[1, 10], 1]);
});

test('Firefox runs it, with threads and in a worker', async (context) => {
  const firefox = await launchFirefox();
  try {
    for (const worker of [false, true]) {
      const page = await firefox.newPage();
      await page.goto(`${await serve(context, folder, isolationHeaders)}plain.html`);
      const { digit, threaded } = await page.evaluate(
        (worker) => globalThis.readDigit({ worker, maxThreads: 2 }),
        worker,
      );
      assert.deepEqual([digit, threaded, await page.evaluate(() => globalThis.multiply())], [1, true, -4]);
    }
  } finally {
    await firefox.close();
  }
});

test('the model cache is opt-in, outlives a reload, and never holds what is not a model', async (context) => {
  const { page, call } = await open(context, `${await serve(context, folder, {})}plain.html`);
  const stored = () => page.evaluate(async () => (await (await caches.open('onnxlens-models')).keys()).length);
  await call('readDigit');
  writeFiles(folder, { 'digits.onnx': '<html>Sign in</html>' });
  await assert.rejects(call('readDigit', {}, { cache: true }), /HTML/);
  assert.equal(await stored(), 0);
  writeFiles(folder, assets);
  await call('readDigit', {}, { cache: true });
  rmSync(join(folder, 'digits.onnx'));
  await page.reload();
  assert.equal((await call('readDigit', {}, { cache: true })).digit, 1);
  await page.evaluate(async () => (await import('./node_modules/onnxlens/dist/index.js')).clearModelCache());
  assert.equal(await stored(), 0);
});
