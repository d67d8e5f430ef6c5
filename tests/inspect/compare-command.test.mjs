import assert from 'node:assert/strict';
import { test } from 'node:test';
import { zipSync } from 'fflate';
import { encodeValue } from 'onnxlens';
import { writeNpy } from 'onnxlens/inspect';
import { f32, i64, model, node } from '../support/onnx.mjs';
import { cli, execute, scratchFolder } from '../support/project.mjs';

// A case is a model of Identity and a stored output, with the input and the two expected outputs of each data set.
const w = f32([5]);
const cases = {
  right: [true, [f32([1]), f32([1]), w]],
  own_tolerance: [true, [f32([1]), f32([1.1]), w]],
  small_value: [false, [f32([1000, 0.1]), f32([1000, 0.9]), w]],
  integer: [false, [i64([30000, 2023]), i64([30000, 2024]), w]],
  type_and_shape: [false, [f32([1]), i64([[1]]), w]],
  stored_output: [false, [f32([1]), f32([1]), f32([50])]],
  missing_output: [false, [f32([1]), f32([1])]],
  second_set: [false, [f32([1]), f32([1]), w], [f32([2]), f32([3]), w]],
};
const npz = (arrays) =>
  zipSync(Object.fromEntries(Object.entries(arrays).map(([name, value]) => [`${name}.npy`, writeNpy(value)])));
/** One fault shows only on positive inputs, and the other only on negative ones. */
const halves = (above, below) =>
  model({
    inputs: { x: f32([0]) },
    initializers: { above: f32(above), below: f32(below), zero: f32(0) },
    outputs: ['y'],
    nodes: [
      node('Max', ['x', 'zero'], ['positive']),
      node('Min', ['x', 'zero'], ['negative']),
      node('Mul', ['positive', 'above'], ['a'], {}, 'upper'),
      node('Mul', ['negative', 'below'], ['b'], {}, 'lower'),
      node('Add', ['a', 'b'], ['y']),
    ],
  });
const files = {
  'own_tolerance/data.json': '{ "rtol": 0.2 }',
  'faulty.onnx': halves(1.01, 1.5),
  'sound.pb': halves(1, 1),
  'samples/a.npz': npz({ x: f32([1]) }),
  'samples/b.npz': npz({ x: f32([-1]) }),
  'with_inputs.npz': npz({ x: f32([2]), y: f32([2]), typo: f32([7]) }),
  'config.json': '{ "hidden_size": 384 }',
  'pointer.onnx': 'version https://git-lfs.github.com/spec/v1',
};
for (const [name, [, ...sets]] of Object.entries(cases)) {
  const nodes = [node('Identity', ['x'], ['y'])];
  files[`${name}/model.onnx`] = model({ nodes, inputs: { x: sets[0][0] }, initializers: { w }, outputs: ['y', 'w'] });
  for (const [index, values] of sets.entries()) {
    for (const [place, value] of values.entries())
      files[`${name}/test_data_set_${index}/${['input_0', 'output_0', 'output_1'][place]}.pb`] =
        await encodeValue(value);
  }
}
files['case.zip'] = zipSync(
  Object.fromEntries(Object.entries(files).filter(([path]) => path.startsWith('second_set/'))),
);
const cwd = scratchFolder(files);
const onnxlens = (line) => execute(process.execPath, [cli, ...line.split(' ')], { cwd });
const json = async (line) => JSON.parse((await onnxlens(`${line} --json`)).stdout);

test('compare gives a backend-test folder the verdict of test, unless a tolerance is given', async () => {
  const tested = (await json('test .')).cases;
  for (const [name, [passes]] of Object.entries(cases)) {
    const { status, stdout } = await onnxlens(`compare ${name} ${name} --json`);
    const { passed, verdict } = JSON.parse(stdout);
    const { reason } = tested.find((each) => each.name === name);
    assert.deepEqual([status, passed, verdict.reason], [passes ? 0 : 1, passes, reason], name);
  }
  assert.match((await onnxlens('compare own_tolerance')).stdout, /The test passes \(1 data set, with rtol 0.2 and/);
  const strict = await json('compare own_tolerance -t 0.001');
  assert.deepEqual([strict.passed, strict.verdict], [false, null]);
  const { first } = await json('compare second_set/model.onnx case.zip');
  assert.deepEqual([first.name, first.dataSet], ['y', 'test_data_set_1']);
});

test('the culprit is judged over all the data sets given', async () => {
  assert.equal((await json('compare faulty.onnx sound.pb -i samples/a.npz')).culprit.name, 'upper');
  assert.match((await onnxlens('compare faulty.onnx sound.pb -i samples')).stdout, /\nCulprit: Mul lower\n$/);
  const { nodes } = await json('compare faulty.onnx sound.pb -i samples/b.npz -i samples/a.npz');
  assert.deepEqual(
    nodes.map(({ name }) => name),
    ['lower', 'upper'],
  );
});

test('a reference gives its inputs, and what is not compared is said', async () => {
  const { status, stdout, stderr } = await onnxlens('compare sound.pb with_inputs.npz');
  assert.deepEqual([status, stderr], [0, '']);
  assert.match(stdout, /0 of 2 values past.*\nUnused.*"typo"/s);
  assert.match((await onnxlens('run sound.pb -i samples/a.npz -i x=3')).stderr, /replaces what was given for "x"/);
  assert.deepEqual((await json('compare faulty.onnx sound.pb with_inputs.npz')).unused, ['with_inputs.npz']);
  assert.match(
    (await onnxlens('compare second_set -i x=7')).stdout,
    /inputs are those of no data set.*\nOnly test_data_set_0 of 2/,
  );
});

test('a reference that cannot be read or checks nothing is refused', async () => {
  const troubles = {
    'config.json': /The reference config\.json is a JSON object/,
    'pointer.onnx': /The reference pointer\.onnx: .*Git LFS/,
    'samples/a.npz': /No value has the same name on both sides, except inputs/,
    'lost.npz': /The reference lost\.npz/,
  };
  for (const [path, message] of Object.entries(troubles)) {
    const { status, stderr } = await onnxlens(`compare faulty.onnx ${path}`);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});
