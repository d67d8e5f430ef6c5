// What must hold wherever the engine is. Each running-*.test.mjs configures it in another way and calls this.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { configure, engineInfo, load } from 'onnxlens';
import { f32, i64, model, node } from '../support/onnx.mjs';
import {
  addRelu,
  assertEngineWorks,
  countingLoop,
  endlessFeeds,
  failsWith,
  float32,
  largeProduct,
  programOf,
} from './models.mjs';

const x = f32([[1, 2]]);
const allocated = async () => (await engineInfo()).allocatedBytes;

/** Frees what earlier tests have left to the collector, and resolves to the bytes that remain. */
async function collect() {
  setFlagsFromString('--expose-gc');
  for (let round = 0; round < 3; round++) {
    runInNewContext('gc')();
    await sleep(5);
  }
  return allocated();
}

function testResults() {
  test('a program outlives its model and gives any ONNX value', async () => {
    const program = await programOf(addRelu);
    assert.deepEqual(await program.run({ x }, { outputs: ['sum', 'y'] }), { sum: f32([[2, -8]]), y: f32([[2, 0]]) });
    assert.match(await program.ir(), /float32/);
    assert.equal(
      (await program.graph({ stage: 'imported' })).nodes.filter(({ sources }) => sources.includes('relu')).length,
      1,
    );
  });

  test('an empty tensor of any kind of array goes in and out', async () => {
    const program = await programOf(model({ inputs: ['x'], outputs: ['x'] }));
    for (const empty of [i64([], [0, 2]), f32([])]) assert.deepEqual(await program.run([empty]), { x: empty });
  });

  test('a model describes itself', async () => {
    const loaded = await load(addRelu);
    assert.deepEqual(loaded.outputs, [{ name: 'y', type: 'float32', dims: ['batch', 2] }]);
    assert.deepEqual([loaded.metadata.nodeCount, loaded.unsupported], [2, []]);
    assert.deepEqual(await loaded.weight('bias'), f32([1, -10]));
    const part = await loaded.extract(['add'], loaded.inputs, [{ name: 'sum', ...float32('batch', 2) }]);
    assert.deepEqual(await (await programOf(part)).run([x]), { sum: f32([[2, -8]]) });
  });

  test('a trace has steps, values, outputs and the first NaN', async () => {
    const nodes = [
      node('Neg', ['x'], ['t'], {}, 'negate'),
      node('Sqrt', ['t'], ['u'], {}, 'root'),
      node('Abs', ['u'], ['y'], {}, 'size'),
    ];
    const program = await programOf(model({ nodes, inputs: { x: float32(2) }, outputs: ['y'] }));
    const trace = await program.trace([f32([-4, 1])]);
    program.dispose();
    assert.deepEqual(
      trace.steps.map(({ sources }) => sources),
      [['negate'], ['root'], ['size']],
    );
    assert.deepEqual(trace.steps[0].outputs, [
      { name: 't', ...float32(2), min: -1, max: 4, mean: 1.5, nan: 0, inf: 0, zeros: 0 },
    ]);
    assert.equal(trace.firstNaN, trace.steps[1]);
    assert.deepEqual(
      [await trace.value('t'), [...trace.outputs.y.data], trace.truncated],
      [f32([4, -1]), [2, NaN], false],
    );
    await failsWith(trace.value('nothing'), 'invalid-input', /"nothing"/);
  });

  test('a large product is right on every run, while threads start and after', async () => {
    const large = largeProduct();
    const program = await programOf(large.bytes);
    for (let round = 0; round < 20; round++) {
      assert.deepEqual((await program.run([large.x])).y, large.y);
      await sleep(10);
    }
  });

  test('kept outputs can be fed back, read and disposed of', async () => {
    const program = await programOf(addRelu);
    let { y } = await program.run([x], { keep: ['y'] });
    assert.deepEqual([y.type, y.dims, y.data], ['float32', [1, 2], undefined]);
    const first = y;
    for (let step = 0; step < 3; step++) ({ y } = await program.run([y], { keep: ['y'] }));
    assert.deepEqual([await first.read(), await y.read()], [f32([[2, 0]]), f32([[5, 0]])]);
    y.dispose();
    await failsWith(program.run([y]), 'disposed');
    await failsWith(y.read(), 'disposed');
    await failsWith(program.run([x], { keep: ['sum'] }), 'invalid-input', /"sum".*"y"/);
  });
}

function testPausing() {
  test('overlapping runs finish in order, each with the feeds as they were at its call', async () => {
    const program = await programOf(countingLoop);
    const [start, order] = [f32(0), []];
    const runs = [300_000, 1, 2, 3].map(async (count, index) => {
      start.data[0] = index * 1000;
      const { y } = await program.run({ count: i64(count), x: start });
      order.push(index);
      return y.data[0];
    });
    program.dispose();
    assert.deepEqual(
      [await Promise.all(runs), order],
      [
        [300_000, 1001, 2002, 3003],
        [0, 1, 2, 3],
      ],
    );
  });

  for (const method of ['run', 'trace']) {
    test(`a timer's signal stops an endless Loop in ${method}, and the program works afterwards`, async () => {
      const program = await programOf(countingLoop);
      await failsWith(program[method](endlessFeeds, { signal: AbortSignal.timeout(50) }), 'aborted');
      await failsWith(program[method](endlessFeeds, { signal: AbortSignal.abort() }), 'aborted');
      assert.deepEqual(await program.run({ count: i64(3), x: f32(0) }), { y: f32(3) });
    });
  }

  test('during an endless run, progress is told, other programs run and a queued run can be aborted', async () => {
    const program = await programOf(countingLoop);
    const controller = new AbortController();
    let endless;
    await new Promise((onProgress) => (endless = program.run(endlessFeeds, { signal: controller.signal, onProgress })));
    await assertEngineWorks();
    assert.deepEqual(await (await programOf(addRelu)).run([x], { signal: controller.signal }), { y: f32([[2, 0]]) });
    await failsWith(program.run(endlessFeeds, { signal: AbortSignal.timeout(1) }), 'aborted');
    controller.abort();
    await failsWith(endless, 'aborted');
  });

  test('an error thrown by onProgress stops the run', async () => {
    const program = await programOf(countingLoop);
    const onProgress = () => {
      throw new Error('mine');
    };
    await assert.rejects(program.run(endlessFeeds, { onProgress }), /mine/);
    assert.deepEqual(await program.run({ count: i64(1), x: f32(0) }), { y: f32(1) });
  });
}

function testLifetimes() {
  test('use after dispose is an error, and a second dispose is harmless', async () => {
    const loaded = await load(addRelu);
    const program = await loaded.convert();
    const trace = await program.trace([x]);
    for (const object of [loaded, program, trace]) {
      object[Symbol.dispose]();
      object.dispose();
    }
    for (const use of [
      () => loaded.convert(),
      () => loaded.graph(),
      () => program.run([x]),
      () => program.ir(),
      () => program.trace([x]),
      () => trace.value('y'),
    ]) {
      await failsWith(use(), 'disposed');
    }
    await assertEngineWorks();
  });

  test('forgotten objects are freed when they are collected', async () => {
    const before = await collect();
    const large = largeProduct();
    await (async () => {
      const program = await (await load(large.bytes)).convert();
      await Promise.all([program.trace([large.x]), program.run([large.x], { keep: ['y'] })]);
      assert.ok((await allocated()) > before + 1e6);
    })();
    assert.equal(await collect(), before);
  });

  test('the heap is the same after 1,000 cycles as after 10', async () => {
    const cycle = async () => {
      const program = await programOf(addRelu);
      (await program.trace([x])).dispose();
      (await program.run([x], { keep: ['y'] })).y.dispose();
      await failsWith(program.run({}), 'invalid-input');
      program.dispose();
    };
    await collect();
    for (let round = 0; round < 10; round++) await cycle();
    const early = await engineInfo();
    for (let round = 0; round < 990; round++) await cycle();
    assert.deepEqual(await engineInfo(), early);
  });

  test('the heap is the same after 10,000 runs with changing shapes as after 1,000', async () => {
    const program = await programOf(addRelu);
    const runs = async (count) => {
      for (let round = 0; round < count; round++) {
        const batch = 1 + (round % 500);
        await program.run([{ type: 'float32', dims: [batch, 2], data: new Float32Array(2 * batch) }]);
      }
      return engineInfo();
    };
    await collect();
    const early = await runs(1000);
    assert.deepEqual(await runs(9000), early);
    program.dispose();
  });

  test('a limit can be changed at any time, and nothing else can', async () => {
    configure({ limits: { nodes: 1 } });
    await failsWith(load(addRelu), 'limit', /limits\.nodes/);
    configure({ limits: { nodes: 1_000_000 } });
    await assertEngineWorks();
    assert.throws(() => configure({ simd: 'relaxed' }), { code: 'invalid-input', message: /before the first load/ });
    assert.throws(() => configure({ limits: { node: 1 } }), { code: 'invalid-input', message: /nodes/ });
  });

  test('memory above 2 GB works, and running out of it leaves other programs usable', async () => {
    const large = largeProduct();
    const other = await programOf(large.bytes);
    const nodes = [node('Expand', ['x', 'shape'], ['y'])];
    const filler = await programOf(model({ nodes, inputs: { x: float32(), shape: i64([0]) }, outputs: ['y'] }));
    const fill = async (count = 140_000_000) => (await filler.run([f32(1), i64([count])], { keep: ['y'] })).y;
    const held = [];
    while ((await allocated()) < 2 ** 31) held.push(await fill());
    assert.deepEqual((await (await programOf(large.bytes)).run([large.x])).y, large.y);
    assert.deepEqual((await filler.run([f32(5), i64([50_000_000])])).y.data.at(-1), 5);

    configure({ limits: { memoryBytes: 2 ** 40 } });
    for (const count of [140_000_000, 4_000_000])
      await failsWith(
        (async () => {
          for (;;) held.push(await fill(count));
        })(),
        'out-of-memory',
      );
    await failsWith(other.run([large.x], { outputs: ['x'.repeat(20_000_000)] }), 'out-of-memory');
    held.pop().dispose();
    assert.deepEqual((await other.run([large.x])).y, large.y);
    for (const kept of held) kept.dispose();
    (await fill()).dispose();
  });
}

export function testRunning(configuration, expected) {
  configure(configuration);
  test('the engine is the one that was configured', async () => {
    const info = await engineInfo();
    assert.deepEqual(info, { ...info, ...expected });
  });
  testResults();
  testPausing();
  testLifetimes();
}
