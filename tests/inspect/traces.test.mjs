import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { compare, load } from 'onnxlens';
import { compareValues, openTrace, saveTrace, traceToChromeJson, traceToCsv } from 'onnxlens/inspect';
import { f32, i64, model, node, str } from '../support/onnx.mjs';
import { HOSTILE_NAME, loopModel, rootModel } from './models.mjs';

async function traced(bytes, inputs) {
  const loaded = await load(bytes);
  const program = await loaded.convert();
  return { modelName: 'test.onnx', model: loaded, program, inputs, trace: await program.trace(inputs) };
}
const x = f32([[1, 3, 6, 11]]);

test('compare finds the first value that departs', async () => {
  const [{ trace }, { trace: reference }] = [await traced(rootModel(1), { x }), await traced(rootModel(0), { x })];
  const { values, first, worst, leastSimilar } = await compare(trace, reference);
  assert.deepEqual(
    values.map(({ name }) => name),
    ['positive', 'shifted', 'root', 'y'],
  );
  assert.deepEqual([first.op, first.maxError, first.relativeError], ['Sub', 1, 1 / 11]);
  assert.deepEqual([worst.name, leastSimilar.name], ['root', 'root']);
  assert.equal((await compare(trace, reference, { tolerance: 0.1 })).first.name, 'root');
  assert.equal((await compare(trace, { positive: x })).worst, null);
  await assert.rejects(compare(trace, { other: x }), /No value has the same name/);
});

test('a value that is not whole is neither compared nor saved', async () => {
  const run = await traced(rootModel(0), { x });
  for (const y of [{ ...x, data: x.data.subarray(1) }, { ...x, data: [...x.data] }, [1, 2], undefined]) {
    await assert.rejects(compare(run.trace, { y }), { code: 'invalid-input', message: /"y"/ });
    await assert.rejects(saveTrace({ ...run, inputs: { x: y } }), { code: 'invalid-input', message: /"x"/ });
  }
  for (const sides of [
    [run.trace, null],
    [null, run.trace],
  ])
    await assert.rejects(compare(...sides), { code: 'invalid-input' });
});

test('no kind of difference passes for agreement', async () => {
  assert.deepEqual(await compareValues(f32([3, 4]), f32([4, 3])), { maxError: 1, relativeError: 0.25, cosine: 0.96 });
  assert.equal((await compareValues(f32([NaN, Infinity]), f32([NaN, Infinity]))).maxError, 0);
  assert.equal((await compareValues(i64([2n ** 60n + 1n]), i64([2n ** 60n]))).maxError, 1);
  const unlike = [
    [f32([NaN]), f32([1])],
    [f32([Infinity]), f32([-Infinity])],
    [f32([1, 2]), f32([1])],
    [str(['a']), str(['b'])],
    [[x], [x, x]],
  ];
  unlike.push([[new Map([['a', 1]])], [new Map([['b', 1]])]]);
  for (const [value, reference] of unlike)
    assert.equal((await compareValues(value, reference)).relativeError, Infinity);
});

test('a saved trace opens with its steps, graphs and every value', async () => {
  const sequences = model({ inputs: { x }, outputs: ['y'], nodes: [node('SequenceConstruct', ['x', 'x'], ['y'])] });
  for (const [bytes, inputs] of [
    [rootModel(2), { x }],
    [loopModel(3), { x: f32([0, 5]) }],
    [sequences, { x }],
  ]) {
    const run = await traced(bytes, inputs);
    const saved = await openTrace((await saveTrace(run)).blob);
    assert.deepEqual([saved.steps, saved.firstNaN, saved.inputs], [run.trace.steps, run.trace.firstNaN, inputs]);
    assert.deepEqual([saved.graphs.onnx, saved.ir.optimized], [await run.model.graph(), await run.program.ir()]);
    for (const { outputs, iteration } of run.trace.steps) {
      for (const { name } of outputs)
        assert.deepEqual(await saved.value(name, { iteration }), await run.trace.value(name, { iteration }));
    }
  }
});

test("a saved trace has a Loop's carried values", async () => {
  const saved = await openTrace((await saveTrace(await traced(loopModel(3), { x: f32([0, 5]) }))).blob);
  assert.deepEqual(await saved.value('before', { iteration: 2 }), f32([2, 7]));
});

test('a small budget keeps what the first NaN was made from', async () => {
  const { blob, omitted } = await saveTrace(await traced(rootModel(2), { x }), { tensorBudget: 32 });
  const saved = await openTrace(blob);
  assert.deepEqual(
    [omitted, ...['x', 'positive', 'shifted', 'root', 'y'].map((name) => saved.has(name))],
    [2, true, false, true, true, true],
  );
  await assert.rejects(saved.value('positive'), /was not kept/);
});

// Never write this file again: it stands for the traces that users have saved.
const versionOne = readFileSync(new URL('version-1.onnxtrace', import.meta.url));

test('a trace of format version 1 still opens whole', async () => {
  const saved = await openTrace(versionOne);
  assert.deepEqual(
    saved.steps.map(({ op }) => op),
    ['Relu', 'Sub', 'Sqrt', 'Neg'],
  );
  assert.deepEqual(
    [saved.modelName, saved.firstNaN.sources, saved.firstNaN.outputs[0].nan],
    ['nan.onnx', ['/second/Sqrt'], 1],
  );
  assert.deepEqual([saved.inputs, saved.outputs], [{ x }, { y: f32([[NaN, -1, -2, -3]]) }]);
  assert.deepEqual([await saved.value('shifted'), await saved.value('offset')], [f32([[-1, 1, 4, 9]]), f32([2])]);
  assert.equal(saved.graphs.onnx.nodes.length, 4);
  assert.match(saved.ir.imported, /sqrt/i);
});

test('damaged and newer trace files are refused', async () => {
  for (const length of [3, 40, versionOne.length - 1])
    await assert.rejects(openTrace(versionOne.subarray(0, length)), { code: 'invalid-input' });
  await assert.rejects(openTrace(Uint8Array.from(versionOne).fill(2, 8, 9)), /a newer onnxlens/);
});

test('exports hold every step, and no name becomes a formula', async () => {
  const { steps } = await openTrace(versionOne);
  const lines = traceToCsv(steps).trimEnd().split('\r\n');
  assert.match(lines[2], /^1,Sub,\/first\/Sub,,.*,shifted,float32,1x4,-1,9,3.25,0,0,0$/);
  assert.ok(lines[4].includes(`,'${HOSTILE_NAME}`));
  const { traceEvents } = JSON.parse(traceToChromeJson(steps));
  assert.deepEqual(
    traceEvents.map(({ name, dur }) => [name, dur]),
    steps.map(({ op, ms }) => [op, ms * 1000]),
  );
  assert.equal(traceEvents[1].ts, traceEvents[0].dur);
});
