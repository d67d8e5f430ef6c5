// What shows only in a process of its own: how the engine starts, and that it lets the process end.
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { importSource, output, projectRoot, scratchFolder } from '../support/project.mjs';
import { largeProduct } from './models.mjs';

const { currentNode } = await importSource('wasm/toolchain/tools.ts');
// Empties the table of functions in a thread's instance, so that its first task traps.
const breakTable = `
  WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
    construct(Instance, args) {
      const instance = new Instance(...args);
      const table = instance.exports.__indirect_function_table;
      for (let index = 0; index < table.length; index++) table.set(index, null);
      return instance;
    },
  });`;
const folder = scratchFolder({
  'model.onnx': largeProduct().bytes,
  'page.wasm': '<html>',
  'break-table.cjs': breakTable,
});

async function evaluate(source, node = process.execPath) {
  const prelude = `
    import { configure, engineInfo, load, tensor } from 'onnxlens';
    const folder = ${JSON.stringify(folder)};
    const run = async () => (await (await load(folder + '/model.onnx')).convert()).run([tensor(new Float32Array(64 * 640), { dims: [64, 640] })]);
    const print = (value) => console.log(JSON.stringify(value));`;
  return JSON.parse(await output(node, ['--input-type=module', '-e', prelude + source], { timeout: 120_000 }));
}

for (const configuration of [{ maxThreads: 2 }, { maxThreads: 2, worker: true }]) {
  test(`with ${JSON.stringify(configuration)} the process waits for its result and then ends`, async () => {
    assert.deepEqual(
      await evaluate(`configure(${JSON.stringify(configuration)}); print((await run()).y.dims);`),
      [64, 640],
    );
  });
}

test('threads start only when there is work for them', async () => {
  const source = `
    let started = 0;
    process.on('worker', () => started++);
    const count = async () => (await new Promise(setImmediate), started);
    configure({ maxThreads: 2 });
    await load(folder + '/model.onnx');
    const idle = await count();
    await run();
    await run();
    print([idle, await count(), (await engineInfo()).threads]);`;
  const [idle, started, threads] = await evaluate(source);
  assert.deepEqual([idle, started], [0, threads - 1]);
});

test('a trap in a thread fails that run, and the next one works', { skip: availableParallelism() < 2 }, async () => {
  const source = `
    const { syncBuiltinESMExports } = await import('node:module');
    const { default: threads } = await import('node:worker_threads');
    threads.Worker = class extends threads.Worker {
      constructor(script, options) { super(script, { ...options, execArgv: ['--require', folder + '/break-table.cjs'], stderr: true }); }
    };
    syncBuiltinESMExports();
    configure({ maxThreads: 2 });
    let failure;
    while (!failure) await new Promise(setImmediate).then(run).catch((error) => (failure = error));
    print([failure.name, failure.message, (await run()).y.dims]);
    process.exit();`;
  const [name, message, dims] = await evaluate(source);
  assert.deepEqual([name, dims], ['OnnxLensError', [64, 640]]);
  assert.match(message, /MatMul.*a thread failed/);
});

test('relaxed SIMD is taken where there is any, unless plain is asked for', async () => {
  assert.equal(await evaluate('print((await engineInfo()).simd)', currentNode()), 'relaxed');
  assert.equal(
    await evaluate("configure({ simd: 'plain' }); print((await engineInfo()).simd)", currentNode()),
    'plain',
  );
});

test('wasmModule takes a compiled build, also for threads and the worker', async () => {
  for (const [pool, worker] of [
    ['single', false],
    ['threads', true],
  ]) {
    const file = JSON.stringify(join(projectRoot, `dist/onnxlens-plain-${pool}.wasm`));
    const source = `
      const bytes = (await import('node:fs')).readFileSync(${file});
      const refusal = await Promise.resolve().then(() => configure({ wasmModule: bytes })).catch(({ code }) => code);
      configure({ wasmModule: await WebAssembly.compile(bytes), worker: ${worker} });
      WebAssembly.compile = undefined;
      await run();
      print([refusal, (await engineInfo()).threaded]);`;
    assert.deepEqual(await evaluate(source), ['invalid-input', pool === 'threads']);
  }
});

test('wasmUrl takes one file of any build, or a folder, and can be mended after a failure', async () => {
  cpSync(join(projectRoot, 'dist/onnxlens-plain-single.wasm'), join(folder, 'engine.wasm'));
  const source = (wasmUrl) => `
    const errors = [];
    for (const wrong of ['/missing.wasm', '/page.wasm']) {
      configure({ wasmUrl: folder + wrong });
      await run().catch(({ code, message }) => errors.push([code, /wasmUrl/.test(message)]));
    }
    configure({ wasmUrl: ${JSON.stringify(wasmUrl)}, maxThreads: 2 });
    await run();
    print([errors, (await engineInfo()).threaded]);`;
  const errors = [
    ['io', true],
    ['io', true],
  ];
  assert.deepEqual(await evaluate(source(join(folder, 'engine.wasm'))), [errors, false]);
  assert.deepEqual(await evaluate(source(join(projectRoot, 'dist/'))), [errors, true]);
});

test('with a worker, a buffer that is gone or a signal that is none gives an OnnxLensError', async () => {
  const source = `
    configure({ worker: true });
    const bytes = new Uint8Array(100);
    const loading = load(bytes);
    structuredClone(bytes, { transfer: [bytes.buffer] });
    const failures = await Promise.allSettled([loading, load(folder + '/model.onnx', { signal: { aborted: false } })]);
    print(failures.map(({ reason }) => reason.code));`;
  assert.deepEqual(await evaluate(source), ['invalid-model', 'invalid-input']);
});
