// Places to race in. Each gives { version, race(job), close() }.
import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { chromium } from 'playwright-core';
import { serveFiles } from '../../wasm/cli/serve.ts';
import { condaPrefix } from '../../wasm/toolchain/cache.ts';
import { buildRoot, cacheRoot, distRoot, projectRoot } from '../../wasm/toolchain/paths.ts';
import { findOnPath } from '../../wasm/toolchain/shell.ts';
import { liteRtFolder } from './peers.mjs';

function nodeHost(execPath) {
  const child = fork(new URL('node-racer.mjs', import.meta.url), { execPath, execArgv: [] });
  const died = once(child, 'exit').then(([status]) => [{ failure: `the process ended with status ${status}` }]);
  return {
    version: `Node ${execFileSync(execPath, ['--print', 'process.versions.node'], { encoding: 'utf8' }).trim()}`,
    async race(job) {
      if (child.connected) child.send(job);
      return (await Promise.race([once(child, 'message'), died]))[0];
    },
    close: () => child.kill(),
  };
}

function serveRacer({ against, peer: peerName }) {
  const outdir = join(buildRoot, 'bench');
  const entryPoints = { racer: fileURLToPath(new URL('browser-racer.mjs', import.meta.url)) };
  // LiteRT.js loads its wasm with importScripts, which only a classic worker has.
  buildSync({ entryPoints, bundle: true, format: 'iife', outdir });
  writeFileSync(join(outdir, 'index.html'), '<!doctype html>');
  let peer = against ? dirname(fileURLToPath(against)) : join(projectRoot, 'node_modules/onnxruntime-web/dist');
  if (peerName === 'litert') {
    buildSync({ entryPoints: { litert: join(liteRtFolder(), 'dist/index.js') }, bundle: true, format: 'esm', outdir });
    peer = join(liteRtFolder(), 'wasm');
  }
  return serveFiles({ '/': outdir, '/ours/': distRoot, '/peer/': peer, '/models/': join(cacheRoot, 'models') });
}

function urlsFor({ folder, against, converted }) {
  const base = `/models/${basename(folder)}`;
  const files = readdirSync(join(folder, 'test_data_set_0'));
  const values = (prefix) =>
    files.filter((file) => file.startsWith(prefix)).map((file) => `${base}/test_data_set_0/${file}`);
  return {
    ours: '/ours/index.js',
    peer: converted ? '/litert.js' : against ? '/peer/index.js' : '/peer/ort.wasm.min.mjs',
    converted: converted && `/models/${basename(converted)}/model_float32.tflite`,
    model: `${base}/model.onnx`,
    inputs: values('input_'),
    outputs: values('output_'),
  };
}

async function chromiumHost(options) {
  const server = await serveRacer(options);
  const browser = await chromium.launch({ executablePath: findOnPath('chromium') });
  const page = await browser.newPage();
  await page.goto(server.url);
  const worker = await page.evaluateHandle(() => new globalThis.Worker('/racer.js'));
  const ask = (racer, message) =>
    new Promise((resolve) => {
      racer.onmessage = ({ data }) => resolve(data);
      racer.onerror = (event) => resolve({ failure: event.message });
      racer.postMessage(message);
    });
  return {
    version: `Chromium ${browser.version().split('.')[0]}`,
    race: (job) => worker.evaluate(ask, { job, urls: urlsFor(job) }),
    async close() {
      await browser.close();
      server.close();
    },
  };
}

export const hosts = {
  node: () => nodeHost(process.execPath),
  node20: () => nodeHost(join(condaPrefix('node20', ['nodejs=20']), 'bin/node')),
  chromium: chromiumHost,
};
