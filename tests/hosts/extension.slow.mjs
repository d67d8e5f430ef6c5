// An extension's service worker has no Worker, no document and a strict content security policy.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';
import { digits } from '../package/installed.mjs';
import { scratchFolder } from '../support/project.mjs';
import { digitApp } from './app.mjs';

const manifest = {
  manifest_version: 3,
  name: 'Digits',
  version: '1',
  background: { service_worker: 'background.js', type: 'module' },
  content_security_policy: { extension_pages: "script-src 'self' 'wasm-unsafe-eval'" },
};

test("a model runs in an extension's service worker", async (context) => {
  const folder = await digitApp({
    'background.js': `import * as onnxlens from 'onnxlens'; import { readDigit } from './read-digit.js';
      globalThis.ask = () => readDigit(onnxlens, 'digits.onnx');`,
    'extension/manifest.json': JSON.stringify(manifest),
    'extension/digits.onnx': digits,
  });
  const { default: onnxlens } = await import(join(folder, 'node_modules/onnxlens/dist/esbuild.node.js'));
  const outdir = join(folder, 'extension');
  await build({
    absWorkingDir: folder,
    entryPoints: ['background.js'],
    outdir,
    bundle: true,
    format: 'esm',
    plugins: [onnxlens()],
  });
  const browser = await chromium.launchPersistentContext(scratchFolder(), {
    executablePath: process.env.CHROMIUM,
    ignoreDefaultArgs: ['--disable-extensions'],
    args: ['--disable-gpu', '--disable-quic', `--disable-extensions-except=${outdir}`, `--load-extension=${outdir}`],
  });
  context.after(() => browser.close());
  const worker = browser.serviceWorkers()[0] ?? (await browser.waitForEvent('serviceworker'));
  assert.equal((await worker.evaluate(() => globalThis.ask())).digit, 1);
});
