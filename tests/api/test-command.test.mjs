import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { encodeValue } from 'onnxlens';
import { f32, f64, i64, model, node, str, tensor } from '../support/onnx.mjs';
import { cli, execute, scratchFolder } from '../support/project.mjs';

// A case is an Identity and its data sets, each the input and what is expected of it.
const passing = {
  close: [[f32([1000, NaN, Infinity, 0]), f32([1000.9, NaN, Infinity, 5e-8])]],
  own_tolerance: [[f32([1]), f32([1.1])]],
  half: [[tensor('float16', [0x3c00]), tensor('float16', [0x3c01])]],
  sequence: [
    [
      [f32([1]), f32([2])],
      [f32([1]), f32([2])],
    ],
  ],
};
const failing = {
  far: [[f32([1000]), f32([1001.1])]],
  not_a_number: [[f32([NaN]), f32([1])]],
  infinite: [[f32([1]), f32([Infinity])]],
  integer: [[i64([2n ** 60n]), i64([2n ** 60n + 1n])]],
  float8: [[tensor('float8e4m3fn', [0x38]), tensor('float8e4m3fn', [0x39])]],
  type: [[f32([1]), f64([1])]],
  shape: [[f32([1]), f32([[1]])]],
  text: [[str(['a']), str(['b'])]],
  short_sequence: [[[f32([1])], [f32([1]), f32([2])]]],
  second_set: [
    [f32([1]), f32([1])],
    [f32([1]), f32([2])],
  ],
  no_sets: [],
};

const files = { 'good/own_tolerance/data.json': '{ "rtol": 0.2 }', 'empty/note.txt': '' };
for (const [group, cases] of [
  ['good', passing],
  ['bad/deeper', failing],
]) {
  for (const [name, sets] of Object.entries(cases)) {
    const inputs = { x: sets[0]?.[0] };
    files[`${group}/${name}/model.onnx`] = model({
      nodes: [node('Identity', ['x'], ['y'])],
      inputs,
      outputs: { y: inputs.x },
    });
    for (const [index, [input, expected]] of sets.entries()) {
      files[`${group}/${name}/test_data_set_${index}/input_0.pb`] = await encodeValue(input, 'x');
      files[`${group}/${name}/test_data_set_${index}/output_0.pb`] = await encodeValue(expected, 'y');
    }
  }
}
files['all.txt'] = `\ufeff${Object.keys(failing)
  .map((name) => `${name}  # on purpose\r\n`)
  .join('')}`;
files['stale.txt'] = 'close\n';
const folder = scratchFolder(files);
const onnxlensTest = (...args) => execute(process.execPath, [cli, 'test', ...args], { cwd: folder });

test('it finds cases at any depth and fails exactly those that differ', async () => {
  const { status, stdout } = await onnxlensTest('.', '--json');
  const named = (wanted) =>
    JSON.parse(stdout)
      .cases.filter((each) => each.status === wanted)
      .map(({ name }) => name)
      .sort();
  assert.deepEqual(
    [status, named('passed'), named('failed')],
    [1, Object.keys(passing).sort(), Object.keys(failing).sort()],
  );
});

test('it says where a case differs, and takes a filter or a single case', async () => {
  const { stdout } = await onnxlensTest('.', '--filter', '^second');
  assert.equal(
    stdout,
    'FAIL second_set: test_data_set_1: output "y": 1 of 1 differ, first at [0]: 1, expected 2\n0 passed, 1 failed\n',
  );
  assert.deepEqual(await onnxlensTest(join('good', 'close')), {
    status: 0,
    stdout: '1 passed, 0 failed\n',
    stderr: '',
  });
});

test('expected failures succeed, and a listed case that passes does not', async () => {
  assert.equal((await onnxlensTest('.', '--expected-failures', 'all.txt')).status, 0);
  assert.match((await onnxlensTest('good', '--expected-failures', 'stale.txt')).stdout, /FAIL close: it passes/);
});

test('finding nothing to run is an error', async () => {
  for (const args of [['empty'], ['missing'], ['good', '--filter', 'nothing']]) {
    const { status, stderr } = await onnxlensTest(...args);
    assert.equal(status, 2);
    assert.match(stderr, /^onnxlens: .*(empty|missing|nothing)/);
  }
});
