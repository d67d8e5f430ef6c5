// A tolerance must hold on inputs that `shrink` never saw, however the samples were gathered.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { studyShrink } from 'onnxlens/edit';
import { f32, model, node } from '../support/onnx.mjs';
import { runHere } from '../support/peer-model.mjs';
import { signed } from '../support/samples.mjs';
import { floats, normRatio, several } from './shrink-models.mjs';

const DEPTH = 256;
const PARTS = several(8, (index) => `w${index}`);

/** Eight products of one input, so that there are many sizes to choose from. */
const original = model({
  nodes: [
    ...PARTS.map((w) => node('MatMul', ['x', w], [`${w}x`])),
    node(
      'Sum',
      PARTS.map((w) => `${w}x`),
      ['y'],
    ),
  ],
  inputs: { x: floats(16, DEPTH) },
  outputs: { y: floats(16, 64) },
  initializers: Object.fromEntries(PARTS.map((w) => [w, signed(DEPTH, 64)])),
});

/** Samples that share one pattern, as the crops of a picture do. */
function fromOneSource(count) {
  const pattern = signed(DEPTH).data;
  const near = () => signed(16, DEPTH).data.map((noise, index) => pattern[index % DEPTH] + 0.1 * noise);
  return several(count, () => ({ x: f32(near(), [16, DEPTH]) }));
}

async function errorOnNewSources(bytes) {
  let sum = 0;
  for (const [feeds] of several(20, () => fromOneSource(1))) {
    const [expected, actual] = [await runHere({ bytes: original, feeds }), await runHere({ bytes, feeds })];
    sum += normRatio(actual.outputs[0], expected.outputs[0]);
  }
  return sum / 20;
}

const studyOf = async (bytes, samples) => studyShrink(await load(bytes), { samples });

test('samples from a few sources do not flatter the error, in whatever order they come', async () => {
  const sources = several(8, () => fromOneSource(8));
  for (const samples of [sources.flat(), several(64, (index) => sources[index % 8][index >> 3])]) {
    const { bytes, report } = await (await studyOf(original, samples)).write({ tolerance: 0.05 });
    const error = await errorOnNewSources(bytes);
    assert.deepEqual(report.samples, { fitted: 32, tuned: 16, heldOut: 16, generated: false });
    assert.ok(report.error <= report.bound && report.bound <= 0.05);
    assert.ok(error <= 0.05 && error > 0.03, String(error));
    assert.ok(Math.abs(report.error / error - 1) < 0.2, `${report.error} against ${error}`);
    assert.match(report.notes.join(), /left only 4 to measure on/);
  }
});

test('a source with most of the samples is fitted, and two sources are called too few', async () => {
  const lopsided = [...fromOneSource(20), ...several(4, () => fromOneSource(1)).flat()];
  const { report } = await (await studyOf(original, lopsided)).write({ size: 0.1 });
  assert.ok(report.samples.fitted >= 20, JSON.stringify(report.samples));
  const narrow = await studyOf(original, [...fromOneSource(10), ...fromOneSource(10)]);
  assert.match((await narrow.write({ size: 0.1 })).report.notes.join(), /much alike/);
});

test("the bound is Student's, over the tuning and held-out samples", async () => {
  const samples = several(10, () => ({ x: signed(16, DEPTH) }));
  const { bytes, report } = await (await studyOf(original, samples)).write({ size: 0.1 });
  const errors = [];
  for (const feeds of [2, 4, 7, 9].map((index) => samples[index])) {
    const [expected, actual] = [await runHere({ bytes: original, feeds }), await runHere({ bytes, feeds })];
    errors.push(normRatio(actual.outputs[0], expected.outputs[0]));
  }
  const mean = errors.reduce((sum, error) => sum + error) / 4;
  const deviation = Math.sqrt(errors.reduce((sum, error) => sum + (error - mean) ** 2, 0) / 3);
  assert.ok(Math.abs((report.bound - mean) / (deviation / 2) - 3.182) < 0.02);
});

test('labels that are too few to show a tolerance keep 8 bits', async () => {
  const labeller = model({
    nodes: [node('MatMul', ['x', 'w'], ['scores']), node('ArgMax', ['scores'], ['label'], { axis: 1, keepdims: 0 })],
    inputs: { x: floats('rows', 64) },
    outputs: { label: { type: 'int64', dims: ['rows'] } },
    initializers: { w: signed(64, 64) },
  });
  for (const [rows, bits, notes] of [
    [1, 8, /8 labels cannot show that under 30% change/],
    [50, 4, /^$/],
  ]) {
    const study = await studyOf(
      labeller,
      several(20, () => ({ x: signed(rows, 64) })),
    );
    const { report } = await study.write({ tolerance: 0.3 });
    assert.equal(report.weights[0].bits, bits);
    assert.match(report.notes.join(), notes);
  }
});
