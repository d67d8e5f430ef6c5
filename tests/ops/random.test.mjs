import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { bool, f32, f64, float, graph, i64, model, node, tensor } from '../support/onnx.mjs';
import { runModel } from '../support/operator-table.mjs';

const count = 40_000;
const filled = (make, value) => make(Array(count).fill(value));

function draw(op, attributes, feeds = {}, outputs = ['y']) {
  const nodes = [node(op, Object.keys(feeds), outputs, { seed: float(7), ...attributes })];
  return runModel(model({ opset: 22, nodes, inputs: feeds, outputs }), feeds);
}

/** The Kolmogorov-Smirnov test at the 0.1% level, at some points `[value, share of draws up to it]`. */
function assertDistribution({ data }, points) {
  assert.equal(data.length, count);
  for (const [value, share] of points) {
    const found = data.filter((item) => item <= value).length / count;
    assert.ok(
      Math.abs(found - share) < 1.95 / Math.sqrt(count),
      `${found} of the draws are up to ${value}, not ${share}`,
    );
  }
}

for (const suffix of ['', 'Like']) {
  const [sized, feeds] = suffix ? [{}, { x: filled(f64, 0) }] : [{ shape: [count], dtype: 11 }, {}];
  test(`RandomUniform${suffix}`, async () => {
    const [y] = await draw(`RandomUniform${suffix}`, { ...sized, low: float(-1), high: float(3) }, feeds);
    assert.equal(y.type, 'float64');
    assertDistribution(y, [
      [-1, 0],
      [0, 0.25],
      [2, 0.75],
      [3, 1],
    ]);
  });
  test(`RandomNormal${suffix}`, async () => {
    const [y] = await draw(`RandomNormal${suffix}`, { ...sized, mean: float(1), scale: float(2) }, feeds);
    assertDistribution(y, [
      [-3, 0.02275],
      [-1, 0.15866],
      [1, 0.5],
      [2, 0.69146],
      [5, 0.97725],
    ]);
  });
}

test('a uniform float16 never rounds up to 1', async () => {
  const [y] = await draw('RandomUniformLike', {}, { x: tensor('float16', Array(count).fill(0)) });
  assert.ok(y.data.every((bits) => bits < 0x3c00));
});

test('Bernoulli', async () =>
  assertDistribution((await draw('Bernoulli', {}, { p: filled(f32, 0.2) }))[0], [
    [0, 0.8],
    [1, 1],
  ]));

test('Multinomial', async () => {
  const [y] = await draw('Multinomial', { sample_size: count }, { x: f32([[1000, -Infinity, 1000 + Math.log(3)]]) });
  assert.deepEqual([y.type, y.data.includes(1)], ['int32', false]);
  assertDistribution(y, [
    [0, 0.25],
    [2, 1],
  ]);
});

test('Dropout drops and rescales only in training mode', async () => {
  const run = (training) =>
    draw('Dropout', { seed: 7 }, { x: filled(f32, 3), ratio: f32(0.25), training: bool(training) }, ['y', 'mask']);
  const [y, mask] = await run(true);
  assertDistribution(mask, [[0, 0.25]]);
  assert.ok(y.data.every((value, index) => value === 4 * mask.data[index]));
  assert.deepEqual(
    (await run(false)).map(({ data }) => new Set(data)),
    [new Set([3]), new Set([1])],
  );
});

test('a seed fixes the draws, whatever else runs, and without one they are new each run', async () => {
  const nodes = [{}, {}, { seed: float(1) }, { seed: float(2) }].map((seed, index) =>
    node('RandomUniform', [], [`y${index}`], { shape: [4], ...seed }),
  );
  const program = await (await load(model({ nodes, outputs: ['y0', 'y1', 'y2', 'y3'] }))).convert();
  const [first, second] = [await program.run({}), await program.run({})];
  assert.notDeepEqual(first.y0, second.y0);
  assert.notDeepEqual(first.y0, first.y1);
  assert.notDeepEqual(first.y2, first.y3);
  assert.deepEqual(first.y3, second.y3);
  assert.deepEqual(first.y3, (await program.run({}, { outputs: ['y3'] })).y3);
});

test('a seeded operator draws anew in each step of a loop', async () => {
  const body = graph({
    nodes: [node('RandomNormal', [], ['r'], { shape: [1], seed: float(1) })],
    inputs: ['i', 'go'],
    outputs: ['go', 'r'],
  });
  const [y] = await runModel(
    model({ nodes: [node('Loop', ['n', ''], ['y'], { body })], initializers: { n: i64(8) }, outputs: ['y'] }),
  );
  assert.equal(new Set(y.data).size, 8);
});
