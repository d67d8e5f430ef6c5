// Places to race in. Each gives { version, race(job), close() }.
import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { chromium } from 'playwright-core';
import sirv from 'sirv';
import { condaPrefix } from '../../wasm/toolchain/cache.ts';
import { cacheRoot, projectRoot } from '../../wasm/toolchain/paths.ts';
import { findOnPath } from '../../wasm/toolchain/shell.ts';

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

async function serveIsolated(racerSource) {
  const [project, models] = [projectRoot, join(cacheRoot, 'models')].map((folder) => sirv(folder, { dev: true }));
  const own = { '/': ['text/html', ''], '/racer.js': ['text/javascript', racerSource] };
  const server = createServer((request, response) => {
    response.setHeader('Cross-Origin-Opener-Policy', 'same-origin');
    response.setHeader('Cross-Origin-Embedder-Policy', 'require-corp');
    const [type, body] = own[request.url] ?? [];
    if (type) response.setHeader('Content-Type', type).end(body);
    else project(request, response, () => models(request, response));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

function urlsFor({ folder }) {
  const base = `/${folder.split(/[\\/]/).at(-1)}`;
  const files = readdirSync(join(folder, 'test_data_set_0'));
  const values = (prefix) => files.filter((file) => file.startsWith(prefix)).map((file) => `${base}/test_data_set_0/${file}`);
  return {
    ours: '/dist/index.js',
    peer: '/node_modules/onnxruntime-web/dist/ort.wasm.min.mjs',
    model: `${base}/model.onnx`,
    inputs: values('input_'),
    outputs: values('output_'),
  };
}

async function chromiumHost() {
  const entry = fileURLToPath(new URL('browser-racer.mjs', import.meta.url));
  const server = await serveIsolated(buildSync({ entryPoints: [entry], bundle: true, format: 'esm', write: false }).outputFiles[0].text);
  const browser = await chromium.launch({ executablePath: findOnPath('chromium') });
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  const worker = await page.evaluateHandle(() => new globalThis.Worker('/racer.js', { type: 'module' }));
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
