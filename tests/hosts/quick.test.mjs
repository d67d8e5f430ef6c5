// The hosts that are one small download each. `npm run test:hosts` has the others.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { build } from 'esbuild';
import { largeProduct } from '../api/models.mjs';
import { execute, writeFiles } from '../support/project.mjs';
import { digitApp, hostFiles, tools } from './app.mjs';

const folder = await digitApp({ ...hostFiles('script.js', 'cloudflare.js'), 'product.onnx': largeProduct().bytes });
const env = { DO_NOT_TRACK: '1', DENO_NO_UPDATE_CHECK: '1', DENO_DIR: join(folder, '.deno') };
const options = { cwd: folder, env, timeout: 120_000 };

for (const [name, program, flags] of [
  ['Bun', tools.bun, ['--no-install']],
  ['Deno', tools.deno, ['run', '--cached-only', '--allow-read', '--allow-sys', '--allow-env']],
]) {
  test(`${name} runs models on one thread, on two, and in a worker`, async () => {
    for (const [maxThreads, worker] of [
      [1, false],
      [2, false],
      [2, true],
    ]) {
      const args = [...flags, 'script.js', JSON.stringify({ maxThreads, worker })];
      const { status, stdout, stderr } = await execute(program(), args, options);
      assert.deepEqual([status, stderr], [0, '']);
      assert.deepEqual(JSON.parse(stdout), { digit: 1, threaded: maxThreads > 1, worker, products: [-4] });
    }
  });
}

test("Cloudflare's workerd runs models with wasmModule, and without it says so", async () => {
  // As Wrangler does, this bundles the code and leaves the wasm and the model as modules of their own.
  await build({
    absWorkingDir: folder,
    entryPoints: ['cloudflare.js'],
    outfile: 'worker.js',
    bundle: true,
    format: 'esm',
    conditions: ['workerd', 'worker', 'browser'],
    external: ['*.wasm', '*.onnx'],
  });
  const wasm = 'onnxlens/dist/onnxlens-plain-single.wasm';
  writeFiles(folder, { 'engine.wasm': readFileSync(join(folder, 'node_modules', wasm)) });
  // Before May 2025 a Worker had no FinalizationRegistry, and before August no MessageChannel.
  for (const date of ['2024-01-01', '2026-01-01']) {
    const config = `using Workerd = import "/workerd/workerd.capnp";
      const config :Workerd.Config = (services = [(name = "main", worker = (
        compatibilityDate = "${date}",
        bindings = [(name = "self", service = "main")],
        modules = [(name = "worker.js", esModule = embed "worker.js"), (name = "${wasm}", wasm = embed "engine.wasm"),
          (name = "digits.onnx", data = embed "digits.onnx")]))]);`;
    writeFiles(folder, { 'config.capnp': config });
    const { status, stdout, stderr } = await execute(tools.workerd(), ['test', 'config.capnp'], options);
    assert.equal(status, 0, stderr);
    assert.match(stdout + stderr, /configure\({ wasmModule }\).*digit 1 of 10.*digit 1 of 10/s);
  }
});
