import assert from 'node:assert/strict';
import { test } from 'node:test';
import { cast, load } from 'onnxlens';
import { BudgetError, shrink, studyShrink } from 'onnxlens/edit';
import { bool, decode, f32, graph, i64, model, node } from '../support/onnx.mjs';
import { runHere, runOnPeer } from '../support/peer-model.mjs';
import { signed } from '../support/samples.mjs';
import * as models from './shrink-models.mjs';

const { floats, normRatio, scaled, several, unevenLayers, unevenSamples } = models;

const shrunk = async (bytes, options) => shrink(await load(bytes), options);
const precisionsOf = ({ weights }) => Object.fromEntries(weights.map(({ name, precision }) => [name, precision]));
const domainsOf = (bytes) => decode('ModelProto', bytes).opset_import.map(({ domain }) => domain);

/** For each output, in onnxruntime-web, which must agree with this engine on the new file. */
async function errorsOnPeer(original, bytes, feeds) {
  const [expected, actual] = [await runOnPeer({ bytes: original, feeds }), await runOnPeer({ bytes, feeds })];
  const { outputs } = await runHere({ bytes, feeds });
  for (const [index, output] of outputs.entries()) assert.ok(normRatio(output, actual[index]) < 1e-4);
  return actual.map((output, index) => normRatio(output, expected[index]));
}

/** `y = op(x, w, ...)` in a model of that one node. */
function layer(op, input, initializers, attributes = {}, fields = {}) {
  const nodes = [node(op, ['x', ...Object.keys(initializers)], ['y'], attributes)];
  const bytes = model({
    opset: 11,
    nodes,
    inputs: { x: floats(...input) },
    outputs: { y: { type: 'float32' } },
    initializers,
    ...fields,
  });
  return [bytes, () => ({ x: signed(...input) })];
}

function branch(name, holder) {
  const weight = signed(64, 96);
  const nodes = [node('MatMul', ['x', 'w'], [name])];
  if (holder === 'Constant') nodes.unshift(node('Constant', [], ['w'], { value: weight }));
  return graph({ nodes, outputs: { [name]: floats(4, 96) }, initializers: holder === 'Constant' ? {} : { w: weight } });
}

const recurrent = (gates) => ({ w: scaled(signed(1, gates * 48, 64), 0.1), r: scaled(signed(1, gates * 48, 48), 0.4) });
let turn = 0;
const LAYERS = {
  MatMul: layer('MatMul', [2, 3, 64], { w: signed(64, 99) }),
  'MatMul of a depth with no block': layer('MatMul', [4, 50], { w: signed(50, 99) }),
  'MatMul with a batch of weights': layer('MatMul', [2, 4, 48], { w: signed(2, 48, 64) }),
  Gemm: layer('Gemm', [4, 96], { w: signed(96, 70), b: signed(70) }),
  'Gemm with transB': layer('Gemm', [4, 96], { w: signed(70, 96), b: signed(1, 70) }, { transB: 1 }),
  'Gemm with transA and beta': layer('Gemm', [96, 4], { w: signed(96, 70), b: signed(70) }, { transA: 1, beta: 0.5 }),
  Conv: layer('Conv', [1, 16, 9, 8], { w: signed(40, 16, 3, 3) }, { strides: [2, 1], pads: [1, 1, 1, 1] }),
  'a dilated Conv in one dimension': layer('Conv', [2, 32, 20], { w: signed(48, 32, 4) }, { dilations: [2] }),
  'a grouped Conv': layer('Conv', [1, 32, 6, 6], { w: signed(40, 16, 3, 3) }, { group: 2 }),
  ConvTranspose: layer('ConvTranspose', [1, 40, 4, 4], { w: signed(40, 32, 2, 2) }, { strides: [2, 2] }),
  LSTM: layer('LSTM', [5, 2, 64], recurrent(4), { hidden_size: 48 }),
  GRU: layer('GRU', [5, 2, 64], recurrent(3), { hidden_size: 48 }),
  'opset 7 and IR version 3': layer(
    'MatMul',
    [4, 64],
    { w: signed(64, 99) },
    {},
    { opset: 7, irVersion: 3, inputs: { x: floats(4, 64), w: floats(64, 99) } },
  ),
  'a tied table': [models.tiedTable, () => ({ ids: i64([turn++ % 96, 5, -1]) })],
  'subgraphs that share a name': [
    model({
      opset: 13,
      nodes: [node('If', ['flag'], ['y'], { then_branch: branch('a', 'Constant'), else_branch: branch('b') })],
      inputs: { x: floats(4, 64), flag: { type: 'bool', dims: [] } },
      outputs: { y: floats(4, 96) },
    }),
    () => ({ x: signed(4, 64), flag: bool(turn++ % 2) }),
  ],
};

for (const [name, [original, makeFeeds]] of Object.entries(LAYERS)) {
  test(`${name}: every precision runs in onnxruntime-web`, async () => {
    for (const standard of [false, true]) {
      const study = await studyShrink(await load(original), { samples: several(10, makeFeeds), standard });
      for (const [tolerance, bits] of [
        [0.3, 4],
        [0.01, 8],
        [0.0006, 16],
      ]) {
        const { bytes, report } = await study.write({ tolerance });
        assert.equal(Math.min(...report.weights.map((weight) => weight.bits)), bits);
        assert.ok(report.error > 0 && report.error <= tolerance);
        assert.equal(report.after.bytes, bytes.length);
        assert.ok(bytes.length < original.length);
        if (standard) assert.deepEqual(domainsOf(bytes), ['']);
        for (const feeds of several(2, makeFeeds))
          for (const error of await errorsOnPeer(original, bytes, feeds)) assert.ok(error <= tolerance, String(error));
      }
    }
  });
}

test('the reported error is that of the written file on every fifth sample', async () => {
  const samples = unevenSamples(10);
  const { bytes, report } = await shrunk(unevenLayers, { samples, tolerance: 0.02 });
  const [[first], [second]] = [
    await errorsOnPeer(unevenLayers, bytes, samples[4]),
    await errorsOnPeer(unevenLayers, bytes, samples[9]),
  ];
  assert.ok(Math.abs(report.error / ((first + second) / 2) - 1) < 1e-3);
  assert.deepEqual(report.samples, { fitted: 6, tuned: 2, heldOut: 2, generated: false });
  assert.deepEqual(precisionsOf(report), { quiet: 'int4', loud: 'int8' });

  const others = samples.with(4, { x: signed(4, 128) }).with(9, { x: signed(4, 128) });
  assert.deepEqual((await shrunk(unevenLayers, { samples: others, tolerance: 0.02 })).bytes, bytes);
});

test('a size is never passed, and its bits go where they count', async () => {
  const study = await studyShrink(await load(unevenLayers), { samples: unevenSamples(10) });
  assert.deepEqual(precisionsOf((await study.write({ size: 0.028 })).report), { quiet: 'int4', loud: 'int8' });
  const curve = study.curve();
  assert.ok(curve.length >= 5);
  for (const [index, point] of curve.entries()) {
    assert.ok(index === 0 || (point.bytes > curve[index - 1].bytes && point.error < curve[index - 1].error));
    const { bytes, report } = await study.write({ size: point.bytes / 1e6 });
    assert.ok(bytes.length <= point.bytes && bytes.length > point.bytes - 1000);
    assert.ok(report.error <= 2 * point.error && report.error >= point.error / 2);
  }
  for (const name of ['quiet', 'second']) {
    const { report } = await study.write({ tolerance: 0.02, keepFloat: [name] });
    assert.deepEqual(precisionsOf(report), { quiet: 'float32', loud: 'int8' });
  }
});

test('errors are fed back through inputs that vary together', async () => {
  // All 1,200 inputs are mixtures of eight numbers. The weights span two covariances and two pieces of rows.
  const mixing = signed(8, 1200).data;
  const mixed = () => {
    const { data } = signed(32, 8);
    const mix = (row, column) =>
      data.subarray(8 * row, 8 * row + 8).reduce((sum, value, k) => sum + value * mixing[k * 1200 + column], 0);
    return {
      x: f32(
        several(32 * 1200, (index) => mix(Math.floor(index / 1200), index % 1200)),
        [32, 1200],
      ),
    };
  };
  const [original, unrelated] = layer('MatMul', [32, 1200], { w: signed(1200, 70) });
  const errors = [];
  for (const makeFeeds of [mixed, unrelated]) {
    const { bytes } = await shrunk(original, { samples: several(20, makeFeeds), size: 0.06 });
    errors.push(...(await errorsOnPeer(original, bytes, mixed())));
  }
  assert.ok(errors[0] < errors[1] / 3, String(errors));
});

test('tied weights are stored once, and inputs, outputs and values keep their names', async () => {
  const { bytes, report } = await shrunk(models.tiedTable, { samples: models.tokenSamples(10), tolerance: 0.02 });
  assert.deepEqual(
    report.weights.map(({ name, tied }) => [name, tied]),
    [['table', ['head']]],
  );
  assert.ok(bytes.length < 100 * 64 * 1.5);
  const [before, after] = [models.tiedTable, bytes].map((each) => decode('ModelProto', each).graph);
  assert.deepEqual([after.input, after.output], [before.input, before.output]);
  const names = after.node.flatMap(({ output }) => output);
  for (const name of ['embedded', 'by_copy', 'by_transpose', 'by_gemm']) assert.ok(names.includes(name), name);
});

test('a branch that no sample takes does not get 4 bits', async () => {
  const [original] = LAYERS['subgraphs that share a name'];
  const samples = several(5, () => ({ x: signed(4, 64), flag: bool(1) }));
  const { bytes, report } = await shrunk(original, { samples, tolerance: 0.3 });
  assert.deepEqual(report.weights.map(({ bits }) => bits).sort(), [4, 8]);
  assert.match(report.notes.join(), /may not reach "w"/);
  assert.ok((await errorsOnPeer(original, bytes, { x: signed(4, 64), flag: bool(0) }))[0] < 0.01);
});

test('a float16 model stays one', async () => {
  const half = (dims) => ({ type: 'float16', dims });
  const initializers = { w: await cast(signed(64, 96), 'float16') };
  const original = model({
    nodes: [node('MatMul', ['x', 'w'], ['y'])],
    inputs: { x: half([4, 64]) },
    outputs: { y: half([4, 96]) },
    initializers,
  });
  const samples = await Promise.all(several(10, async () => ({ x: await cast(signed(4, 64), 'float16') })));
  for (const standard of [false, true]) {
    const { bytes, report } = await shrunk(original, { samples, tolerance: 0.01, standard });
    assert.deepEqual(precisionsOf(report), { w: 'int8' });
    assert.equal((await runOnPeer({ bytes, feeds: samples[0] }))[0].type, 'float16');
  }
});

test('the error of labels is the share that change', async () => {
  const original = model({
    nodes: [node('MatMul', ['x', 'w'], ['scores']), node('ArgMax', ['scores'], ['label'], { axis: 1, keepdims: 0 })],
    inputs: { x: floats(200, 64) },
    outputs: { label: { type: 'int64', dims: [200] } },
    initializers: { w: signed(64, 64) },
  });
  const samples = several(5, () => ({ x: signed(200, 64) }));
  const { bytes, report } = await shrunk(original, { samples, size: 0.004 });
  const [[expected], [actual]] = [
    await runOnPeer({ bytes: original, feeds: samples[4] }),
    await runOnPeer({ bytes, feeds: samples[4] }),
  ];
  const changed = expected.data.filter((label, row) => label !== actual.data[row]).length;
  assert.ok(changed > 0);
  assert.equal(report.error, changed / 200);
});

test('weights that float16 or a scale cannot hold are left alone', async () => {
  const huge = scaled(signed(64, 64), 1e12);
  const masked = f32(signed(64, 64).data.with(3, -Infinity), [64, 64]);
  const original = model({
    nodes: [
      node('MatMul', ['x', 'huge'], ['a']),
      node('Add', ['x', 'masked'], ['b']),
      node('MatMul', ['x', 'zeros'], ['c']),
    ],
    inputs: { x: floats(64, 64) },
    outputs: { a: floats(64, 64), b: floats(64, 64), c: floats(64, 64) },
    initializers: { huge, masked, zeros: scaled(huge, 0) },
  });
  const { report } = await shrunk(original, { tolerance: 0.01 });
  assert.deepEqual(precisionsOf(report), { huge: 'float32', zeros: 'int4' });
  assert.equal(report.error, 0);
  assert.match(report.notes[0], /generated, so the error means little/);
});

test('a budget that cannot be met gives the nearest result', async () => {
  const study = await studyShrink(await load(unevenLayers), { samples: unevenSamples(5) });
  const error = await study.write({ size: 0.001 }).catch((caught) => caught);
  assert.ok(error instanceof BudgetError);
  assert.match(error.message, /does not fit in 0.001 MB: the nearest is 0.01\d+ MB with an error of [\d.]+%/);
  assert.equal((await study.write({ size: error.nearest.bytes / 1e6 })).report.error, error.nearest.error);
  await assert.rejects(study.write({ tolerance: 1e-9 }), {
    code: 'limit',
    message: /no smaller model.*the nearest is/,
  });
});

test('external data is written and read', async () => {
  const samples = unevenSamples(5);
  const first = await shrunk(unevenLayers, { samples, tolerance: 0.0005, keepFloat: ['loud'], externalData: 'w.data' });
  assert.ok(first.bytes.length < 3000);
  assert.equal(first.report.after.bytes, first.bytes.length + first.externalData['w.data'].length);
  const second = await shrink(await load(first.bytes, { externalData: first.externalData }), {
    samples,
    tolerance: 0.02,
  });
  assert.equal(precisionsOf(second.report).loud, 'int8');
  assert.ok((await errorsOnPeer(unevenLayers, second.bytes, unevenSamples(1)[0]))[0] < 0.02);
});

test('it can be cancelled at each stage, and wrong options are named', async () => {
  const loaded = await load(unevenLayers);
  const samples = unevenSamples(10);
  for (const last of ['observing', 'rounding', 'measuring', 'choosing', 'checking']) {
    const controller = new AbortController();
    const onProgress = ({ stage }) => stage === last && controller.abort();
    await assert.rejects(shrink(loaded, { samples, tolerance: 0.02, signal: controller.signal, onProgress }), {
      code: 'aborted',
    });
  }
  for (const [options, message] of [
    [{}, /either a tolerance or a size/],
    [{ tolerance: 0.1, size: 1 }, /either a tolerance or a size/],
    [{ tolerance: 2 }, /such as 0.02 for 2%/],
    [{ size: '25' }, /size must be a number/],
    [{ size: 1, sample: samples }, /no option "sample"/],
    [{ size: 1, samples: samples[0] }, /samples must be an array/],
    [{ size: 1, keepFloat: ['third'] }, /"third"/],
    [{ size: 1, samples: samples.with(1, { x: signed(4, 5) }) }, /sample 2 of 10: .*"x"/],
    [{ size: 1, samples: samples.with(9, { x: signed(4, 5) }) }, /sample 10 of 10: .*"x"/],
  ])
    await assert.rejects(shrink(loaded, options), { code: 'invalid-input', message });
  await assert.rejects(shrunk(layer('Relu', [4], {})[0], { size: 1 }), { code: 'unsupported', message: /no matrix/ });
});
