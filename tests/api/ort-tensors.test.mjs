import assert from 'node:assert/strict';
import { test } from 'node:test';
import { reactive } from './models.mjs';
import { appender, runtimes } from './ort-models.mjs';

const { onnxlens: ours, 'onnxruntime-web': theirs } = runtimes;
const parts = ({ type, dims, size, location, data }) => ({ type, dims, size, location, data });

test('every export of onnxruntime-web is there, with every method', () => {
  const membersOf = (object) => Object.getOwnPropertyNames(object).filter((name) => name !== 'ensureValid');
  const lacking = (mine, peer) => membersOf(peer).filter((name) => !(name in mine));
  assert.deepEqual([lacking(ours, theirs), lacking(ours.default, theirs.default)], [[], []]);
  const session = { inputNames: [], outputNames: [], inputMetadata: [], outputMetadata: [] };
  const instances = {
    Tensor: new ours.Tensor([true]),
    InferenceSession: Object.setPrototypeOf(session, ours.InferenceSession.prototype),
    LoraAdapter: ours.LoraAdapter.prototype,
  };
  for (const [name, instance] of Object.entries(instances)) {
    assert.deepEqual(lacking(ours[name], theirs[name]), [], name);
    assert.deepEqual(lacking(instance, theirs[name].prototype), [], name);
  }
});

test('each type, with each kind of data, gives the tensor that onnxruntime gives', () => {
  const types = 'float32 float64 float16 int4 uint4 int8 uint8 int16 uint16 int32 uint32 int64 uint64 bool string';
  const arrays = [Float32Array, Float64Array, Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array];
  const samples = [
    ...[...arrays, Int32Array, Uint32Array, BigInt64Array, BigUint64Array].map((kind) => new kind(2)),
    ...[[1, 300], [-1.5, NaN], [true, false], [1n, 2n], ['1', '2'], Buffer.from([1, 2])],
  ];
  let compared = 0;
  for (const type of [[], ...types.split(' ').map((name) => [name])]) {
    for (const [data, dims] of samples.flatMap((data) => [undefined, [2, 1], [3]].map((dims) => [data, dims]))) {
      // onnxruntime finds these out only when it runs.
      if (type[0] === 'string' && typeof data[0] !== 'string') continue;
      let expected;
      try {
        expected = new theirs.Tensor(...type, data, dims);
      } catch {
        continue;
      }
      // onnxruntime lets a 4-bit tensor have twice the bytes that it needs.
      if (type[0]?.endsWith('int4') && expected.size === data.length) continue;
      const made = new ours.Tensor(...type, data, dims);
      assert.deepEqual([parts(made), made.data === data], [parts(expected), expected.data === data]);
      compared++;
    }
  }
  assert.ok(compared > 100, `${compared}`);
});

for (const [name, { InferenceSession, Tensor }] of Object.entries(runtimes)) {
  test(`${name}: a session and its tensors work inside a Proxy`, async () => {
    const state = reactive({
      session: await InferenceSession.create(appender),
      feeds: { past: new Tensor('float32', [1, 2], [1, 2]), x: new Tensor('float32', [3, 4], [1, 2]) },
    });
    const { present } = reactive(await state.session.run(state.feeds));
    assert.deepEqual(await present.reshape([4]).getData(), Float32Array.of(1, 2, 3, 4));
    present.dispose();
    assert.equal(present.location, 'none');
    await state.session.release();
  });

  test(`${name}: a clone that is given the prototype back is a tensor`, () => {
    const clone = Object.setPrototypeOf(structuredClone(new Tensor('int32', [1, 2])), Tensor.prototype);
    assert.deepEqual(parts(clone.reshape([2, 1])), parts(new Tensor('int32', [1, 2], [2, 1])));
    clone.dispose();
    assert.throws(() => clone.data, /disposed/);
    assert.equal(structuredClone(clone).dataLocation, 'none');
  });

  test(`${name}: a pinned tensor shares its buffer`, () => {
    const data = Float32Array.of(1, 2);
    const pinned = Tensor.fromPinnedBuffer('float32', data).reshape([1, 2]);
    assert.deepEqual([pinned.location, pinned.data === data, pinned.dims], ['cpu-pinned', true, [1, 2]]);
    assert.throws(() => Tensor.fromPinnedBuffer('int32', data));
  });

  test(`${name}: a tensor on a GPU can be fed once it has been downloaded`, async () => {
    const [buffer, calls] = [{ size: 8 }, []];
    const x = Tensor.fromGpuBuffer(buffer, {
      dims: [1, 2],
      download: async () => Float32Array.of(3, 4),
      dispose: () => calls.push('dispose'),
    });
    assert.deepEqual([x.location, x.gpuBuffer === buffer, x.size], ['gpu-buffer', true, 2]);
    assert.throws(() => x.data, /getData/);
    assert.throws(() => x.texture, /texture/);
    assert.throws(() => x.reshape([2]), /reshape/);
    await x.getData(true);
    const { sum } = await (await InferenceSession.create(appender)).run({ past: x, x });
    assert.deepEqual([sum.data[0], calls], [14, ['dispose']]);
  });
}

test('copies of a tensor, as transformers.js 2 and postMessage make them, can be fed', async () => {
  const session = await ours.InferenceSession.create(appender);
  const made = (runtime) => new runtime.Tensor('float32', [1, 2], [1, 2]);
  for (const x of [Object.assign({}, made(ours)), structuredClone(made(ours)), structuredClone(made(theirs))])
    assert.equal((await session.run({ past: x, x })).sum.data[0], 6);
});

test('a picture goes to a tensor and back in each format and layout', async () => {
  const image = { width: 2, height: 1, data: Uint8ClampedArray.of(10, 20, 30, 255, 40, 50, 60, 255) };
  const plain = { mean: 1, bias: 0 };
  for (const [format, tensorLayout, dims, data] of [
    ['RGB', 'NCHW', [1, 3, 1, 2], [10, 40, 20, 50, 30, 60]],
    ['BGR', 'NCHW', [1, 3, 1, 2], [30, 60, 20, 50, 10, 40]],
    ['RBG', 'NHWC', [1, 1, 2, 3], [10, 30, 20, 40, 60, 50]],
    ['RGBA', 'NHWC', [1, 1, 2, 4], image.data],
  ]) {
    const tensor = await ours.Tensor.fromImage(image, { tensorFormat: format, tensorLayout, norm: plain });
    assert.deepEqual([tensor.dims, tensor.data], [dims, Float32Array.from(data)]);
    assert.deepEqual(tensor.toImageData({ format, tensorLayout, norm: plain }).data, image.data);
  }
  const scaled = await ours.Tensor.fromImage(image, { norm: { mean: [10, 5, 2], bias: [0, 5, -10] } });
  assert.deepEqual(scaled.data, Float32Array.of(1, 4, 5, 11, 10, 25));
  await assert.rejects(ours.Tensor.fromImage(image, { tensorFormat: 'GRB' }), /tensorFormat must be/);
  await assert.rejects(ours.Tensor.fromImage(image, { norm: { mean: [1, 2] } }), /norm.mean must be/);
  await assert.rejects(ours.Tensor.fromImage('cat.png'), /needs a canvas/);
  assert.throws(() => scaled.reshape([6]).toImageData(), /four axes/);
});
