import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { cast, configure, decodeValue, encodeValue, tensor, tensorFromImage, toFloat32 } from 'onnxlens';
import { bool, f32, f64, i64, model, node, str, tensor as typed } from '../support/onnx.mjs';
import { addRelu, failsWith, programOf } from './models.mjs';

const passThrough = (x) => programOf(model({ nodes: [node('Identity', ['x'], ['y'])], inputs: { x }, outputs: ['y'] }));

for (const value of [
  ...[
    'float32',
    'float64',
    'float16',
    'bfloat16',
    'float8e4m3fn',
    'int8',
    'int16',
    'int32',
    'uint8',
    'uint16',
    'uint32',
  ].map((type) =>
    typed(type, [
      [1, 2, 3],
      [4, 5, 6],
    ]),
  ),
  i64([-(2n ** 63n), 2n ** 63n - 1n]),
  typed('uint64', [2n ** 64n - 1n]),
  typed('int4', [0xf7, 0x08], [3]),
  typed('uint2', [0b11100100, 0b01], [5]),
  { type: 'complex64', dims: [1], data: Float32Array.of(1, -1) },
  bool([1, 0]),
  str(['', 'naïve 😀', 'a\0b', '\ufeffmark']),
  f32(7),
  f32([], [2, 0]),
]) {
  test(`${value.type}[${value.dims}] survives a run and a .pb file`, async () => {
    assert.deepEqual((await (await passThrough(value)).run([value])).y, value);
    assert.deepEqual(await decodeValue(await encodeValue(value, 'name')), value);
  });
}

test('sequences, maps and empty optionals go in and come out', async () => {
  for (const value of [[f32([1]), f32([[2, 3]])], null])
    assert.deepEqual((await (await passThrough(value)).run([value])).y, value);
  for (const map of [
    new Map([
      ['a', 1.5],
      ['b', 2],
    ]),
    new Map([[7n, 1.5]]),
  ]) {
    const program = await programOf(model({ inputs: { x: map }, outputs: ['x'] }));
    assert.deepEqual((await program.run([map])).x, map);
  }
});

test('any byte but zero is true', async () => {
  const program = await programOf(
    model({ nodes: [node('Equal', ['a', 'b'], ['y'])], inputs: { a: bool([0, 0]), b: bool([0, 0]) }, outputs: ['y'] }),
  );
  assert.deepEqual((await program.run([bool([255, 0]), bool([1, 2])])).y, bool([1, 0]));
});

test('data may be a view, of another realm or behind a getter, and outputs are copies', async () => {
  const program = await programOf(addRelu);
  const feed = (data) =>
    new (class {
      type = 'float32';
      dims = [1, 2];
      get data() {
        return data;
      }
    })();
  const first = await program.run([feed(Float32Array.of(0, 1, 20, 0).subarray(1, 3))]);
  const second = await program.run([feed(runInNewContext('Float32Array.of(2, 30)'))]);
  assert.deepEqual([first.y, second.y], [f32([[2, 10]]), f32([[3, 20]])]);
  assert.ok(first.y.data.buffer instanceof ArrayBuffer && first.y.data.buffer.byteLength === 8);
});

test('names that objects inherit are ordinary names', async () => {
  const inputs = { constructor: f32([0]) };
  const program = await programOf(
    model({ nodes: [node('Neg', ['constructor'], ['__proto__'])], inputs, outputs: ['__proto__'] }),
  );
  assert.deepEqual(Object.entries(await program.run({ constructor: f32([1]) })), [['__proto__', f32([-1])]]);
  await failsWith(program.run({}), 'invalid-input', /"constructor"/);
});

test('a bad feed is named with its cause, and the next run works', async () => {
  const program = await programOf(addRelu);
  const x = f32([[1, 2]]);
  const cycle = [];
  cycle.push(cycle);
  for (const [feeds, message] of [
    [{}, /"x"/],
    [{ image: x }, /"image".*"x"/],
    [[x, x], /2 feeds.*"x"/],
    ['x', /feeds must be/],
    [{ x: undefined }, /"x" must be a tensor/],
    [{ x: x.data }, /"x" must be a tensor.*Float32Array/],
    [{ x: [[1, 2]] }, /"x"\[0\]\[0\] must be a tensor/],
    [{ x: cycle }, /nested too deeply/],
    [{ x: null }, /"x"/],
    [{ x: f64([[1, 2]]) }, /"x".*(float64.*float32|float32.*float64)/],
    [{ x: f32([1, 2]) }, /"x"/],
    [{ x: f32([[1, 2, 3]]) }, /"x"/],
    [{ x: { ...x, type: 'float' } }, /"x": type must be one of float32/],
    [{ x: { ...x, data: [1, 2] } }, /Float32Array, not Array/],
    [{ x: { ...x, data: Int32Array.of(1, 2) } }, /Float32Array, not Int32Array/],
    [{ x: { ...x, dims: [2, 2] } }, /length 4, not 2/],
    [{ x: { ...x, dims: [-1, 2] } }, /dims\[0\]/],
    [{ x: { ...x, dims: [0.5, 4] } }, /dims\[0\]/],
    [{ x: { ...x, dims: undefined } }, /dims must be an array/],
  ]) {
    await failsWith(program.run(feeds), 'invalid-input', message);
  }
  await failsWith(program.run([f32([], [2 ** 40, 0, 2 ** 40])]), 'limit');
  await failsWith(program.run([x], { outputs: ['nothing'] }), 'invalid-input', /"nothing"/);
  await failsWith(program.run([x], { output: ['y'] }), 'invalid-input', /"output".*outputs/);
  assert.deepEqual(await program.run([x]), { y: f32([[2, 0]]) });
});

test('half of a surrogate pair is refused, not replaced', async () => {
  await failsWith(
    (await passThrough(str(['a']))).run([str(['😀'.slice(0, 1)])]),
    'invalid-input',
    /data\[0\].*surrogate/,
  );
});

test('a buffer that is transferred during a call is an error, not a wrong answer', async () => {
  for (const call of [(value) => cast(value, 'int32'), encodeValue]) {
    const value = f32([1, 2]);
    const result = call(value);
    structuredClone(value.data, { transfer: [value.data.buffer] });
    await failsWith(result, 'invalid-input', /length 2, not 0/);
  }
});

test('results that share their memory in the engine are not copied out without end', async (context) => {
  const expand = await programOf(
    model({ nodes: [node('Expand', ['x', 'shape'], ['y'])], inputs: { x: str('a'), shape: i64([1]) }, outputs: ['y'] }),
  );
  await failsWith(expand.run([str('a'), i64([2 ** 24 + 1])]), 'limit', /strings/);
  expand.dispose();

  const x = f32(new Float32Array(250_000), [250_000]);
  const repeat = await programOf(
    model({ nodes: [node('SequenceConstruct', new Array(100).fill('x'), ['y'])], inputs: { x }, outputs: ['y'] }),
  );
  configure({ limits: { memoryBytes: 5e7 } });
  context.after(() => configure({ limits: { memoryBytes: 2 ** 32 } }));
  await failsWith(repeat.run([x]), 'limit', /copies.*limits\.memoryBytes/);
});

test('tensor takes nested arrays, scalars and typed arrays', () => {
  assert.deepEqual(
    tensor([
      [1, 2],
      [3, 4],
    ]),
    f32([
      [1, 2],
      [3, 4],
    ]),
  );
  assert.deepEqual(
    [tensor(3), tensor([1n]), tensor([true, false]), tensor([['a']])],
    [f32(3), i64([1]), bool([1, 0]), str([['a']])],
  );
  assert.deepEqual(tensor([[101, 102]], { type: 'int64' }), i64([[101, 102]]));
  assert.deepEqual(tensor(Float64Array.of(1, 2), { dims: [2, 1] }), f64([[1], [2]]));
  assert.deepEqual(tensor([[], []]), f32([], [2, 0]));
  assert.throws(() => tensor([[1, 2], [3]]), { code: 'invalid-input', message: /ragged/ });
  const cycle = [];
  cycle.push(cycle, cycle);
  assert.throws(() => tensor(cycle), { code: 'invalid-input', message: /nested too deeply/ });
  assert.throws(() => tensor([1, [2]]), { code: 'invalid-input' });
  assert.throws(() => tensor([256], { type: 'uint8' }), { code: 'invalid-input', message: /fits uint8/ });
  assert.throws(() => tensor([1.5], { type: 'int64' }), { code: 'invalid-input' });
  assert.throws(() => tensor([1, 2, 3], { dims: [2, 2] }), { code: 'invalid-input', message: /3 values/ });
});

test('tensorFromImage orders and normalises the channels', () => {
  const image = { width: 2, height: 1, data: Uint8ClampedArray.of(255, 0, 51, 9, 0, 255, 102, 9) };
  assert.deepEqual(tensorFromImage(image), f32([1, 0, 0, 1, 0.2, 0.4], [1, 3, 1, 2]));
  const options = { layout: 'nhwc', channels: 'bgr', scale: 1, mean: [1, 0, 5], std: [2, 1, 10] };
  assert.deepEqual(tensorFromImage(image, options), f32([25, 0, 25, 50.5, 255, -0.5], [1, 1, 2, 3]));
  assert.deepEqual(tensorFromImage(image, { channels: 'gray' }).dims, [1, 1, 1, 2]);
  for (const wrong of [{ ...image, height: 2 }, { width: 2, height: 1 }, null])
    assert.throws(() => tensorFromImage(wrong), { code: 'invalid-input' });
});

test('the float16 helpers agree with Cast', async () => {
  const bits = Uint16Array.from({ length: 65536 }, (_, index) => index);
  for (const type of ['float16', 'bfloat16']) {
    const all = { type, dims: [65536], data: bits };
    assert.deepEqual([...toFloat32(all)], [...(await cast(all, 'float32')).data]);
  }
  assert.throws(() => toFloat32({ type: 'float32', dims: [65536], data: bits }), { code: 'invalid-input' });
  const ties = [1 + 2 ** -11, 1 + 3 * 2 ** -11, 2 ** -25, 3 * 2 ** -25, 65519.996, 65520, -0, 2 - 2 ** -12];
  const numbers = [
    ...ties,
    ...fc.sample(fc.float({ min: -70000, max: 70000, noNaN: true }), { seed: 1, numRuns: 5000 }),
  ].map(Math.fround);
  assert.deepEqual(tensor(numbers, { type: 'float16' }), await cast(tensor(numbers), 'float16'));
});
