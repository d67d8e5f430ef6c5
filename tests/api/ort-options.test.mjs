import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import * as likeNode from 'onnxlens/ort/node';
import { f32, i64, model, node } from '../support/onnx.mjs';
import { scratchFolder } from '../support/project.mjs';
import { addRelu, countingLoop, endlessFeeds, failsWith, float32, largeProduct } from './models.mjs';
import { appender, runtimes } from './ort-models.mjs';

const { onnxlens: ours } = runtimes;
const x = f32([[1, 2]]);
const printedBy = (method) => method.mock.calls.map((call) => call.arguments.join(' '));

for (const [name, { InferenceSession, Tensor, env, registerBackend }] of Object.entries(runtimes)) {
  const feeds = { past: new Tensor('float32', [1], [1, 1]), x: new Tensor('float32', [2], [1, 1]) };

  test(`${name}: wrong options are refused`, async () => {
    for (const options of [
      'all',
      { graphOptimizationLevel: 'most' },
      { executionMode: 'eager' },
      { logSeverityLevel: 9 },
      { freeDimensionOverrides: { absent: -1 } },
      { epContextDataRead: { callback: () => new Uint8Array(), maxDataSize: 1 } },
    ])
      await assert.rejects(InferenceSession.create(appender, options), Error, JSON.stringify(options));
    const session = await InferenceSession.create(appender);
    for (const rest of [['sum'], [[]], [feeds.x], [['sum'], 'quickly'], [{ activeLoraAdapters: [{}] }]])
      await assert.rejects(session.run(feeds, ...rest), Error, JSON.stringify(rest));
    await assert.rejects(session.run({ ...feeds, more: feeds.x }), /more/);
    assert.throws(() => (env.logLevel = 'loud'), /loud/);
  });

  test(`${name}: terminate stops a run, and the next one works`, async () => {
    const session = await InferenceSession.create(appender);
    await assert.rejects(session.run(feeds, { terminate: true }), /terminate/);
    await assert.rejects(session.run(feeds, ['sum'], { terminate: true }), /terminate/);
    assert.equal((await session.run(feeds, { terminate: false })).sum.data[0], 3);
  });

  test(`${name}: a registered backend runs the sessions that name it`, async () => {
    const started = [];
    const handler = {
      inputNames: ['x'],
      outputNames: ['y'],
      run: async ({ x }, fetches) => ({
        y: { type: 'string', dims: [1], data: [`${x.data} ${Object.keys(fetches)}`] },
      }),
    };
    const backend = { init: async (name) => started.push(name), createInferenceSessionHandler: async () => handler };
    registerBackend('mine', backend, 1);
    assert.throws(() => registerBackend('mine', { ...backend }, 1), /mine/);
    assert.throws(() => registerBackend('other', {}, 1), /backend/);
    for (let round = 0; round < 2; round++) {
      const { y } = await (await InferenceSession.create('anything', { executionProviders: ['mine'] })).run(feeds);
      assert.deepEqual([y instanceof Tensor, y.data, started], [true, ['2 y'], ['mine']]);
    }
    assert.deepEqual((await InferenceSession.create(appender)).outputNames, ['present', 'sum']);
  });
}

test('terminate can be set while a run is under way', async () => {
  const options = {};
  const run = (await ours.InferenceSession.create(countingLoop)).run(endlessFeeds, options);
  setTimeout(() => (options.terminate = true), 30);
  await failsWith(run, 'aborted', /terminate/);
});

test('as in onnxruntime, no other event is handled during a run without options', async () => {
  const session = await ours.InferenceSession.create(countingLoop);
  const events = [];
  setImmediate(() => events.push('next frame'));
  await session.run({ count: i64(100_000), x: f32(0) });
  assert.deepEqual(events, []);
});

test('asking only for a GPU says once that the CPU is used', async (context) => {
  const warn = context.mock.method(console, 'warn', () => undefined);
  await ours.InferenceSession.create(addRelu, { executionProviders: ['webgpu', 'wasm'] });
  assert.deepEqual(printedBy(warn), []);
  for (const executionProviders of [['webgpu'], [{ name: 'webnn', deviceType: 'npu' }], ['webgpu']])
    await ours.InferenceSession.create(addRelu, { executionProviders });
  assert.equal(printedBy(warn).length, 1);
  assert.match(printedBy(warn)[0], /runs on the CPU/);
});

test('options that would change the answer, and cannot be honoured, are refused', async () => {
  const gelu = model({ nodes: [node('Erf', ['x'], ['y'])], inputs: { x: float32(1) }, outputs: ['y'] });
  const approximate = { extra: { optimization: { enable_gelu_approximation: '1' } } };
  await failsWith(ours.InferenceSession.create(gelu, approximate), 'unsupported', /gelu_approximation/);
  const session = await ours.InferenceSession.create(addRelu, approximate);
  await failsWith(session.run({ x }, { activeLoraAdapters: [{}] }), 'unsupported', /LoRA/);
  await failsWith(ours.LoraAdapter.create(new Uint8Array(1)), 'unsupported', /LoRA/);
  const extra = { 'session.model_external_initializers_file_folder_path': 'weights' };
  await failsWith(ours.InferenceSession.create(addRelu, { extra }), 'unsupported', /externalData/);
});

test("the model's bytes can be reused once the session has been made", async () => {
  const { bytes, x, y } = largeProduct();
  const session = await ours.InferenceSession.create(bytes);
  bytes.fill(0);
  assert.deepEqual((await session.run({ x })).y.data, y.data);
});

test('a profile has the runs between its start and its end, which give the usual results', async (context) => {
  const log = context.mock.method(console, 'log', () => undefined);
  const session = await ours.InferenceSession.create(addRelu);
  await session.run({ x });
  session.endProfiling();
  session.startProfiling();
  for (let round = 0; round < 2; round++) assert.deepEqual((await session.run({ x })).y.data, Float32Array.of(2, 0));
  session.endProfiling();
  assert.equal(printedBy(log).length, 1);
  const events = JSON.parse(printedBy(log)[0]);
  assert.equal(events.filter(({ name }) => name === 'model_run').length, 2);
  assert.deepEqual(new Set(events.flatMap(({ args }) => args.sources ?? [])), new Set(['add', 'relu']));
  assert.ok(events.every(({ ph, ts, dur }) => ph === 'X' && ts >= 0 && dur >= 0));
});

test('in the place of onnxruntime-node, spare feeds are left out and a profile is a file', async () => {
  const folder = scratchFolder();
  const options = { enableProfiling: true, profileFilePrefix: join(folder, 'mine') };
  const session = await likeNode.InferenceSession.create(addRelu, options);
  assert.deepEqual((await session.run({ x, token_type_ids: x })).y.data, Float32Array.of(2, 0));
  await failsWith(session.run({ X: x }), 'invalid-input', /"x"/);
  await session.release();
  const [file] = readdirSync(folder);
  assert.match(file, /^mine_.*\.json$/);
  assert.equal(JSON.parse(readFileSync(join(folder, file))).at(-1).name, 'model_run');
});
