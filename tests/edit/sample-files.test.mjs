import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readSampleFiles } from 'onnxlens/edit';
import { writeNpy } from 'onnxlens/inspect';
import { openModel } from 'onnxlens/read';
import { join } from 'node:path';
import { f32, model, node } from '../support/onnx.mjs';
import { scratchFolder } from '../support/project.mjs';
import { floats, several } from './shrink-models.mjs';

const counting = (...dims) =>
  f32(
    several(
      dims.reduce((a, b) => a * b),
      Number,
    ),
    dims,
  );
const arrays = (count, dims) =>
  Promise.all(
    several(count, async (index) => ({ path: `${index}.npy`, blob: new Blob([await writeNpy(counting(...dims))]) })),
  );

async function read(declared, files) {
  const bytes = model({
    nodes: [node('Relu', ['x'], ['y'])],
    inputs: { x: floats(...declared) },
    outputs: { y: floats(...declared) },
  });
  return readSampleFiles(await openModel(join(scratchFolder({ 'model.onnx': bytes }), 'model.onnx')), files);
}

test('an array of many samples is cut along its first axis', async () => {
  for (const [declared, given, count, each] of [
    [[1, 3], [7, 3], 7, [1, 3]],
    [[2, 3], [7, 3], 3, [2, 3]],
    [[1, 3], [7, 1, 3], 7, [1, 3]],
    [['batch', 3], [7, 2, 3], 7, [2, 3]],
    [['batch', 3], [128, 3], 64, [2, 3]],
    [['sequence', 3], [7, 3], 1, [7, 3]],
    [[7, 3], [7, 3], 1, [7, 3]],
    [['batch', 2, 3], [2, 3], 1, [1, 2, 3]],
  ]) {
    const { samples, notes } = await read(declared, await arrays(1, given));
    assert.deepEqual(
      samples.map(({ x }) => x.dims),
      several(count, () => each),
    );
    const numbers = samples.flatMap(({ x }) => [...x.data]);
    assert.deepEqual(numbers, several(numbers.length, Number));
    assert.deepEqual(notes, count > 1 ? [`0.npy was cut into ${count} samples along its first axis`] : []);
  }
});

test('each of many batches is one sample, and an array that fits no way is named', async () => {
  assert.equal((await read(['batch', 3], await arrays(5, [4, 3]))).samples.length, 5);
  await assert.rejects(read([1, 3], await arrays(1, [7, 4])), { message: /0\.npy.*"x".*not 28/ });
});

test('a table is cut into the rows that a fixed batch takes', async () => {
  const { samples } = await read([1, 2], [{ path: 'rows.csv', blob: new Blob(['a,b\n5,1\n7,2\n4,8']) }]);
  assert.deepEqual(
    samples.map(({ x }) => [...x.data]),
    [
      [5, 1],
      [7, 2],
      [4, 8],
    ],
  );
});
