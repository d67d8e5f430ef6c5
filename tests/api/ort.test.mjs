// Each test of the surface runs on onnxruntime-web too, which shows that it tests what callers really get.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { engineInfo } from 'onnxlens';
import * as ours from 'onnxlens/ort';
import * as theirs from 'onnxruntime-web';
import { f32, model, node } from '../support/onnx.mjs';
import { float32, reactive } from './models.mjs';
import { appender, runtimes } from './ort-models.mjs';

for (const [name, { InferenceSession, Tensor }] of Object.entries(runtimes)) {
  const feeds = () => ({ past: new Tensor('float32', [], [0, 2]), x: new Tensor(Float32Array.of(1, 2), [1, 2]) });

  test(`${name}: a session describes itself, runs and is released`, async () => {
    const options = {
      executionProviders: ['wasm'],
      freeDimensionOverrides: { width: 2, absent: 1 },
      graphOptimizationLevel: 'disabled',
      unheardOf: 1,
    };
    const session = await InferenceSession.create(appender, options);
    session.config = {};
    assert.deepEqual(
      [session.inputNames, session.outputNames],
      [
        ['past', 'x'],
        ['present', 'sum'],
      ],
    );
    assert.deepEqual(session.inputMetadata[0], { name: 'past', isTensor: true, type: 'float32', shape: ['length', 2] });
    const { present, sum } = await session.run(feeds());
    assert.ok(present instanceof Tensor);
    assert.deepEqual(
      [present.dims, present.size, present.location, await sum.getData()],
      [[1, 2], 2, 'cpu', Float32Array.of(3)],
    );
    assert.deepEqual(structuredClone(present).cpuData, Float32Array.of(1, 2));
    present.dims = [2, 1];
    assert.equal(present.reshape([2]).data, present.data);
    present.dispose();
    assert.throws(() => present.data, /disposed/);
    await session.handler.dispose();
    await assert.rejects(session.run(feeds()));
  });

  test(`${name}: fetches are a list or a record, and anything else is the options`, async () => {
    const padded = new Uint8Array([0, 0, ...appender, 0]);
    const session = await InferenceSession.create(padded.buffer, 2, appender.length);
    for (const fetches of [['sum'], { sum: null }])
      assert.deepEqual(Object.keys(await session.run(feeds(), fetches, {})), ['sum']);
    assert.deepEqual(Object.keys(await session.run(feeds(), { tag: 'mine' })), ['present', 'sum']);
    await assert.rejects(session.run(feeds(), ['nothing']), /nothing/);
    await assert.rejects(session.run({ x: feeds().x }), /past/);
  });

  test(`${name}: external data is given by path`, async () => {
    const w = {
      dims: [1],
      data_type: 1,
      data_location: 'EXTERNAL',
      external_data: [{ key: 'location', value: 'w.bin' }],
    };
    const bytes = model({
      nodes: [node('Add', ['x', 'w'], ['y'])],
      inputs: { x: float32(1) },
      initializers: { w },
      outputs: { y: float32(1) },
    });
    const session = await InferenceSession.create(bytes, {
      externalData: [{ path: 'w.bin', data: new Uint8Array(Float32Array.of(5).buffer) }],
    });
    assert.deepEqual((await session.run({ x: new Tensor('float32', [1]) })).y.data, Float32Array.of(6));
  });

  test(`${name}: Tensor has each form of constructor`, () => {
    const parts = (...args) => (({ type, dims, data }) => [type, dims, data])(new Tensor(...args));
    assert.deepEqual(parts('int64', [16000, 1n]), ['int64', [2], BigInt64Array.of(16000n, 1n)]);
    assert.deepEqual(parts([true, false]), ['bool', [2], Uint8Array.of(1, 0)]);
    assert.deepEqual(parts(['a'], []), ['string', [], ['a']]);
    assert.deepEqual(parts(Uint8ClampedArray.of(7)), ['uint8', [1], Uint8Array.of(7)]);
    assert.deepEqual(parts('int32', [1.5]), ['int32', [1], Int32Array.of(1)]);
    assert.equal(parts('float16', Uint16Array.of(0x3c00))[2].constructor, globalThis.Float16Array ?? Uint16Array);
    for (const args of [['float32', [1], [2]], ['float32', Int32Array.of(1)], [[1, 2]], ['real', [1]]])
      assert.throws(() => parts(...args));
  });
}

test("feeds may be plain tensors or onnxruntime's own, and a given tensor is filled", async () => {
  const session = await ours.InferenceSession.create(appender);
  const sum = new ours.Tensor('float32', [0], []);
  const outputs = await session.run({ past: f32([[1]]), x: new theirs.Tensor('float32', [2], [1, 1]) }, { sum });
  assert.deepEqual([outputs.sum === sum, sum.data[0], ours.env.versions.web], [true, 3, undefined]);
});

/** Reading the property would bring the data out. */
const isInEngine = (tensor) => 'get' in Object.getOwnPropertyDescriptor(tensor, 'cpuData');

async function decode(steps, width, afterStep) {
  const session = await ours.InferenceSession.create(appender);
  const x = new ours.Tensor(new Float32Array(width).fill(1), [1, width]);
  let past = new ours.Tensor('float32', [], [0, width]);
  for (let step = 1; step <= steps; step++) {
    const { present, sum } = await session.run({ past, x });
    assert.equal(sum.data[0], step * width);
    await afterStep(present, step);
    past = present;
  }
  return { session, x, past };
}

test('an output that is only fed back stays in the engine, and can still be read and changed', async () => {
  const inside = [];
  const { session, x, past } = await decode(4, 2048, (present) => inside.push(isInEngine(present)));
  assert.deepEqual(inside, [false, true, true, true]);
  past.data.fill(2);
  const { present, sum } = await session.run({ past, x });
  assert.deepEqual([sum.data[0], isInEngine(present), present.cpuData.length], [9 * 2048, false, 5 * 2048]);
});

for (const [way, copy] of Object.entries({
  structuredClone,
  'Object.assign': (tensor) => Object.assign({}, tensor),
  JSON: (tensor) => JSON.parse(JSON.stringify(tensor)),
  'a Proxy': reactive,
  'Object.freeze': Object.freeze,
})) {
  test(`an output that is in the engine has its data after ${way}`, async () => {
    const { past } = await decode(3, 2048, () => undefined);
    assert.ok(isInEngine(past));
    const { cpuData, data, dims } = copy(past);
    const ones = new Array(3 * 2048).fill(1);
    assert.deepEqual([Object.values(cpuData), Object.values(data), [...dims]], [ones, ones, [3, 2048]]);
  });
}

test('a cache that is held in a Proxy stays in the engine, and dispose frees it', async () => {
  const { session, x, past } = await decode(3, 65536, () => undefined);
  const { present } = await reactive(session).run(reactive({ past, x }));
  assert.deepEqual([isInEngine(past), isInEngine(present)], [true, true]);
  const before = (await engineInfo()).allocatedBytes;
  for (const tensor of [past, present]) reactive(tensor).dispose();
  assert.ok((await engineInfo()).allocatedBytes <= before - 4 * 4 * 65536);
  assert.throws(() => present.data, /disposed/);
});

test('outputs that a caller holds on to cannot fill the engine', async () => {
  const held = [];
  await decode(64, 65536, async (present) => {
    held.push(present);
    assert.ok((await engineInfo()).allocatedBytes < 340e6);
  });
  assert.deepEqual([held[2].data.length, held[2].data.at(-1)], [3 * 65536, 1]);
});

test('wrong arguments give an OnnxLensError', async () => {
  const refusal = { name: 'OnnxLensError', code: 'invalid-input' };
  for (const range of [[-1], [1e6], [0, 1e6]])
    await assert.rejects(ours.InferenceSession.create(appender.slice().buffer, ...range), refusal);
  await assert.rejects((await ours.InferenceSession.create(appender)).run(null, null), refusal);
  assert.throws(() => new ours.Tensor('int64', [1.5]), refusal);
});
