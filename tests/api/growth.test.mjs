// Memory is the largest need and not the sum, and a conversion's work is linear. Each is counted, never timed.
import assert from 'node:assert/strict';
import { afterEach, test } from 'node:test';
import { configure, engineInfo } from 'onnxlens';
import { f32, i64, model, node } from '../support/onnx.mjs';
import { cutWeight, hungry, hungryIfs, unrolled } from './growing-models.mjs';
import { countingLoop, failsWith, programOf } from './models.mjs';

configure({ maxThreads: 1 });
afterEach(() => configure({ limits: { memoryBytes: 2 ** 32, work: 2e12 } }));
const NEED = 100e6;
const allocated = async () => (await engineInfo()).allocatedBytes;

async function assertHeapHoldsOneNeed() {
  const { heapBytes } = await engineInfo();
  assert.ok(heapBytes > NEED && heapBytes < 1.5 * NEED, `the heap has ${heapBytes} bytes`);
}

test('Ifs in a row share their working memory', async () => {
  const { bytes, feeds } = hungryIfs(12, NEED);
  const program = await programOf(bytes);
  for (let run = 0; run < 2; run++) assert.deepEqual(await program.run(feeds), { v12: f32(12) });
  await assertHeapHoldsOneNeed();
  program.dispose();
});

test('idle programs share their working memory', async () => {
  const { bytes, feeds } = hungry(NEED);
  const programs = [];
  while (programs.length < 6) {
    programs.push(await programOf(bytes));
    for (const program of [programs.at(-1), programs[0]]) assert.deepEqual(await program.run(feeds), { y: f32(1) });
    await assertHeapHoldsOneNeed();
  }
  assert.ok((await allocated()) < 1e6);
  for (const program of programs) program.dispose();
});

test('what an idle program last ran in gives way to the weights of the next', async () => {
  configure({ limits: { memoryBytes: NEED + 1e6 } });
  const [first, second] = [hungry(NEED), unrolled(1, 1024)];
  const idle = await programOf(first.bytes);
  await idle.run(first.feeds);
  (await programOf(second.bytes)).dispose();
  assert.deepEqual(await idle.run(first.feeds), { y: f32(1) });
  idle.dispose();
});

for (const op of ['Slice', 'Split']) {
  test(`a weight that ${op} cuts 400 ways is read a few times, and held once`, async () => {
    const { bytes, feeds, y } = cutWeight(op, 400, 64);
    const weightBytes = 400 * 64 * 64 * 4;
    const before = await allocated();
    // A byte that folding reads costs 8, so this allows 12 readings of the whole.
    configure({ limits: { work: 12 * 8 * weightBytes, memoryBytes: before + 3.5 * weightBytes } });
    const program = await programOf(bytes);
    assert.ok((await allocated()) - before < 1.1 * weightBytes);
    assert.deepEqual(await program.run(feeds), { y });
    program.dispose();
  });
}

test('a weight that is transposed at each of 100 steps is packed once', async () => {
  const before = await allocated();
  const program = await programOf(unrolled(100, 256).bytes);
  assert.ok((await allocated()) - before < 1.2 * 256 * 256 * 4);
  program.dispose();
});

test('recipes that differ only in an attribute or a small operand stay apart', async () => {
  const w = f32(new Float32Array(2000).fill(-8), [2000]);
  const nodes = [
    node('LeakyRelu', ['w'], ['half'], { alpha: 0.5 }),
    node('LeakyRelu', ['w'], ['quarter'], { alpha: 0.25 }),
    node('Mul', ['w', 'zero'], ['negative_zero']),
    node('Mul', ['w', 'minus_zero'], ['positive_zero']),
  ];
  const outputs = nodes.map(({ output }) => output[0]);
  const program = await programOf(model({ nodes, initializers: { w, zero: f32(0), minus_zero: f32(-0) }, outputs }));
  const results = Object.values(await program.run({}));
  assert.deepEqual(
    results.map(({ data }) => data[0]),
    [-4, -2, -0, 0],
  );
});

test('a timer gets its turn in a queue of 1,000 short runs, and aborts the rest', async () => {
  const program = await programOf(countingLoop);
  const signal = AbortSignal.timeout(50);
  const feeds = { count: i64(3000), x: f32(0) };
  const runs = Array.from({ length: 1000 }, () => program.run(feeds, { signal }));
  await Promise.all([Promise.allSettled(runs), failsWith(runs.at(-1), 'aborted')]);
  assert.deepEqual(await program.run(feeds), { y: f32(3000) });
});
