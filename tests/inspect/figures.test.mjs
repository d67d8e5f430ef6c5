// A trace's findings and figures: the node behind a NaN or an overflow, costs, algorithms and the trust in its times.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { configure, load, tensor } from 'onnxlens';
import { formatStepTime, openTrace, saveTrace, timingNote, totalTime, traceToCsv } from 'onnxlens/inspect';
import { hungry } from '../api/growing-models.mjs';
import { failsWith } from '../api/models.mjs';
import { f32, model, node } from '../support/onnx.mjs';

configure({ maxThreads: 1 });

async function traced(fields, inputs, options) {
  const loaded = await load(fields.bytes ?? model({ inputs, outputs: ['y'], ...fields }));
  const program = await loaded.convert();
  return { modelName: '', model: loaded, program, inputs, trace: await program.trace(inputs, options) };
}
const reopened = async (run) => openTrace((await saveTrace(run)).blob);
const named = (op, inputs, output, attributes) => node(op, inputs, [output], attributes, op.toLowerCase());
const filled = (value, ...dims) => f32(new Float32Array(dims.reduce((a, b) => a * b)).fill(value), dims);
const f16 = (values) => tensor(values, { type: 'float16' });

const nanSources = {
  'an epilogue': [
    { nodes: [named('MatMul', ['x', 'w'], 't'), named('Sqrt', ['t'], 'y')], initializers: { w: filled(-1, 2, 2) } },
    't',
  ],
  'a folded constant': [
    { nodes: [named('Sqrt', ['w'], 't'), named('Div', ['x', 't'], 'y')], initializers: { w: f32([4, -1]) } },
    'w',
  ],
};
for (const [place, [fields, operand]] of Object.entries(nanSources)) {
  test(`the first NaN is blamed on its ONNX node when fusion has put that in ${place}`, async () => {
    const run = await traced(fields, { x: f32([[1, 2]]) }, { fused: true });
    const saved = await reopened(run);
    const { op, sources, index } = run.trace.firstNaN;
    assert.deepEqual([op, sources, saved.firstNaN], ['Sqrt', ['sqrt'], run.trace.firstNaN]);
    assert.ok(run.trace.steps[index].outputs[0].nan > 0);
    assert.ok((await saved.value(operand)).data.some((element) => element < 0));
  });
}

for (const fused of [false, true]) {
  test(`a float16 overflow is named before the NaN that it causes${fused ? ', fused' : ''}`, async () => {
    const nodes = [named('Neg', ['x'], 'n'), named('Mul', ['n', 'n'], 't'), named('Sin', ['t'], 'y')];
    const run = await traced({ nodes }, { x: f16([300, 1]) }, { fused });
    const { op, outputs, index } = run.trace.firstOverflow;
    assert.deepEqual([op, outputs[0].inf], ['Mul', 1]);
    assert.ok(run.trace.steps[index].sources.includes('mul'));
    assert.deepEqual((await reopened(run)).firstOverflow, run.trace.firstOverflow);
  });
}

test('an infinity that is passed on, or is the exact answer, is no overflow', async () => {
  const cases = [
    [[named('Neg', ['x'], 't'), named('Add', ['t', 't'], 'y')], [Infinity, 1], undefined],
    [[named('Neg', ['x'], 't'), named('Reciprocal', ['t'], 'u'), named('Abs', ['u'], 'y')], [0, 1], undefined],
    [[named('Log', ['x'], 'y')], [0, 1], undefined],
    [[named('Reciprocal', ['x'], 'y')], [1e-6, 1], 'Reciprocal'],
    [[named('Exp', ['x'], 'y')], [0, 200], 'Exp'],
  ];
  for (const [nodes, x, expected] of cases) {
    const { trace } = await traced({ nodes }, { x: f16(x) });
    assert.deepEqual([trace.steps.at(-1).outputs[0].inf, trace.firstOverflow?.op], [1, expected]);
  }
});

const layers = {
  nodes: [
    named('Conv', ['x', 'filter'], 'features'),
    named('Relu', ['features'], 'positive'),
    node('MatMul', ['positive', 'w'], ['once']),
    node('MatMul', ['once', 'w'], ['y']),
  ],
  initializers: { filter: filled(0.1, 8, 3, 3, 3), w: filled(0.1, 4, 4) },
};
const image = { x: filled(1, 1, 3, 6, 6) };

test('steps count their multiply-adds and bytes, and totals count a shared weight once', async () => {
  const { trace } = await traced(layers, image);
  const [outputs, filterBytes] = [8 * 4 * 4, 8 * 27 * 4];
  assert.deepEqual(
    trace.steps.map(({ index, multiplyAdds, weightBytes, outputBytes }) => [
      index,
      multiplyAdds,
      weightBytes,
      outputBytes,
    ]),
    [
      [0, outputs * 27, filterBytes, outputs * 4],
      [1, 0, 0, outputs * 4],
      [2, outputs * 4, 64, outputs * 4],
      [3, outputs * 4, 64, outputs * 4],
    ],
  );
  const { multiplyAdds, weightBytes, outputBytes } = trace.totals;
  assert.deepEqual([multiplyAdds, weightBytes, outputBytes], [outputs * 35, filterBytes + 64, outputs * 16]);
});

test('the peak is what the run needs, whatever larger memory waits in the pool', async () => {
  for (const bytes of [8e6, 2e6]) {
    const { feeds, ...fields } = hungry(bytes);
    const { peakBytes } = (await traced(fields, feeds, { fused: true })).trace.totals;
    assert.ok(peakBytes >= bytes && peakBytes < 1.05 * bytes, `${peakBytes} for ${bytes}`);
  }
});

test('a fused trace names algorithms, also in the CSV, and its file says what it lacks', async () => {
  const run = await traced(layers, image, { fused: true });
  const saved = await reopened(run);
  const { algorithm, index } = saved.steps.find(({ op }) => op === 'Conv');
  assert.match(algorithm, /\w/);
  assert.deepEqual([saved.fused, saved.steps, saved.timing], [true, run.trace.steps, run.trace.timing]);
  const [header, row] = traceToCsv([saved.steps[index]]).split('\r\n');
  assert.match(header, /^step,.*,zeros,algorithm,multiply_adds,weight_bytes,output_bytes$/);
  assert.ok(row.startsWith(`${index},Conv,`) && row.includes(algorithm), row);
  assert.match(saved.lacks.join(), /is fused, so it lacks \d+ value/);
  await failsWith(saved.value('features'), 'invalid-input', /"features".*fused/);
  assert.deepEqual((await reopened(await traced(layers, image))).lacks, []);
});

test('an operator that is expanded during the run is one step, with its work and its errors', async () => {
  const bytes = model({
    nodes: [named('Einsum', ['a', 'b'], 'y', { equation: 'ij,jk->ik' })],
    inputs: ['a', 'b'],
    outputs: ['y'],
  });
  const { program, trace } = await traced({ bytes }, { a: filled(1, 2, 3), b: filled(2, 3, 4) });
  assert.deepEqual(
    trace.steps.map(({ op, multiplyAdds, iteration }) => [op, multiplyAdds, iteration]),
    [['Einsum', 24, undefined]],
  );
  await assert.rejects(program.run([filled(1, 2, 3), filled(2, 5, 4)]), { code: 'invalid-input', node: 'einsum' });
  assert.deepEqual(await program.run([filled(1, 1, 2), filled(2, 2, 1)]), { y: f32([[4]]) });
});

test('times are warm unless that is declined, and then they say so', async () => {
  const [warm, cold] = [(await traced(layers, image)).trace, (await traced(layers, image, { warm: false })).trace];
  assert.ok(warm.timing.runs > 0 && totalTime(warm.steps) > 0);
  assert.match(timingNote(cold.timing), /cold/);
  assert.deepEqual(
    [0.1, 0.4].map((ms) => formatStepTime(ms, { runs: 20, resolutionMs: 0.2 })),
    ['< 200 µs', '400 µs'],
  );
});
