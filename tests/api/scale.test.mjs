// Graphs far longer or deeper than usual give a result or a limit, and never overflow the stack.
import assert from 'node:assert/strict';
import { closeSync, mkdtempSync, openSync, rmSync, truncateSync, writeFileSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { dataType, f32, model, node } from '../support/onnx.mjs';
import { runModel } from '../support/operator-table.mjs';
import { float32 } from './models.mjs';

const chain = (length, link) => Array.from({ length }, (_, index) => link(`v${index}`, `v${index + 1}`));
const sums = (length) => chain(length, (from, to) => node('Add', [from, 'one'], [to]));

test('a chain of 30,000 nodes runs, also when it is stored backwards', async () => {
  for (const nodes of [sums(30_000), sums(30_000).reverse()]) {
    const bytes = model({ nodes, inputs: { v0: float32() }, initializers: { one: f32(1) }, outputs: ['v30000'] });
    assert.deepEqual(await runModel(bytes, [f32(5)]), [f32(30_005)]);
  }
});

test('a large constant that is doubled again and again folds in linear time', async () => {
  const nodes = chain(100, (from, to) => node('Add', [from, from], [to]));
  const bytes = model({ nodes, initializers: { v0: f32(Array(2000).fill(1)) }, outputs: ['v100'] });
  assert.equal((await runModel(bytes))[0].data[1999], 2 ** 100);
});

for (const [op, code] of [
  ['Optional', 'limit'],
  ['SequenceConstruct', 'invalid-model'],
]) {
  test(`30,000 nested ${op}s are refused`, async () => {
    const bytes = model({
      nodes: chain(30_000, (from, to) => node(op, [from], [to])),
      inputs: ['v0'],
      outputs: ['v30000'],
    });
    await assert.rejects(runModel(bytes, [f32(1)]), { name: 'OnnxLensError', code });
  });
}

test('a model with 2.5 GB of external weights runs', async (context) => {
  const folder = mkdtempSync(join(tmpdir(), 'onnxlens-'));
  context.after(() => rmSync(folder, { recursive: true }));
  const [count, rows, columns] = [10, 16_384, 4096];
  const length = rows * columns * 4;
  // A sparse file: each matrix is zero but for its last element.
  const file = openSync(join(folder, 'weights'), 'w');
  truncateSync(join(folder, 'weights'), count * length);
  const initializers = {};
  for (let index = 0; index < count; index++) {
    writeSync(file, Float32Array.of(index + 1), 0, 4, (index + 1) * length - 4);
    const external_data = Object.entries({ location: 'weights', offset: index * length, length }).map(
      ([key, value]) => ({ key, value: String(value) }),
    );
    initializers[`w${index}`] = {
      dims: [rows, columns],
      data_type: dataType('float32'),
      data_location: 'EXTERNAL',
      external_data,
    };
  }
  closeSync(file);
  const names = Object.keys(initializers);
  const nodes = [
    ...names.map((name) => node('MatMul', ['x', name], [`y${name}`])),
    node(
      'Sum',
      names.map((name) => `y${name}`),
      ['y'],
    ),
  ];
  writeFileSync(
    join(folder, 'model.onnx'),
    model({ nodes, initializers, inputs: { x: float32(1, rows) }, outputs: ['y'] }),
  );
  const [y] = await runModel(join(folder, 'model.onnx'), [f32(Array(rows).fill(2), [1, rows])]);
  assert.deepEqual([y.data[0], y.data[columns - 1]], [0, 110]);
});
