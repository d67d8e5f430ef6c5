import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { zipSync } from 'fflate';
import { encodeValue, load } from 'onnxlens';
import {
  findModel,
  findTestCase,
  identifyFile,
  judgeTestCase,
  loadFromFiles,
  readInputs,
  readReferences,
  unpackFiles,
  writeNpy,
} from 'onnxlens/inspect';
import { f32, i64, model, node, str } from '../support/onnx.mjs';
import { rootModel, writeModels } from './models.mjs';

const file = (path, bytes) => ({ path, blob: new Blob([bytes]) });
const npy = writeNpy(f32([1]));
const input = (name) => ({ name, type: 'float32', dims: [1] });
/** A length-delimited protobuf field. */
const field = (number, ...parts) => {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.of(number * 8 + 2, body.length), body]);
};
const tensorFlowNode = field(1, field(1, 'x'), field(2, 'Placeholder'));
const tensorFlowGraph = Buffer.concat([tensorFlowNode, tensorFlowNode]);

test('a file is known by its content, whatever its name', async () => {
  const samples = {
    model: [rootModel(0), rootModel(0).subarray(0, 60), '\x14\0\0\0ORTM\0\0'],
    trace: [readFileSync(new URL('version-1.onnxtrace', import.meta.url))],
    npy: [npy],
    npz: [zipSync({ 'a.npy': npy, '/layer/b.npy': npy })],
    zip: [zipSync({ 'a.npy': npy, 'model.onnx': rootModel(0) })],
    proto: await Promise.all([f32(1), i64([1, 2]), str(['a']), [f32([1])]].map((value) => encodeValue(value, 'x'))),
    json: ['\ufeff\r\n{"hidden_size": 384}'],
    text: ['1, 2, 3\r\n', '[[1, 2]]', 'é'],
    foreign: [
      tensorFlowGraph,
      Buffer.concat([Buffer.of(8, 1), field(2, field(1, field(4, 'serve')), field(2, tensorFlowGraph))]),
      zipSync({ 'archive/data.pkl': npy }),
    ],
    unknown: ['', Float32Array.of(0.1, -2.5, 3)],
  };
  for (const [kind, contents] of Object.entries(samples)) {
    for (const [index, bytes] of contents.entries())
      assert.equal((await identifyFile(file('x.pb', bytes))).kind, kind, `${kind} ${index}`);
  }
});

test('a model is found under any name and in an archive, and says which data it lacks', async () => {
  const external = readFileSync(writeModels()('external.onnx'));
  const archive = zipSync({ 'net/graph.pb': external, 'net/config.json': Buffer.from('{}'), 'net/x.npy': npy });
  const files = await unpackFiles([file('download.bin', archive)]);
  const found = await findModel(files);
  assert.equal(found.path, 'net/graph.pb');
  await assert.rejects(loadFromFiles(found, files), { code: 'io', missingFile: 'weights.bin' });
  const tries = [file('weights.bin', 'cut'), file('weights.bin', Float32Array.of(10, 20))];
  assert.deepEqual(await (await loadFromFiles(found, [...files, ...tries])).weight('w'), f32([10, 20]));
  await assert.rejects(findModel([file('a.onnx', external), file('longer.bin', external)]), /several models/);
  assert.equal((await findModel([file('pointer.onnx', 'version https://git-lfs')])).path, 'pointer.onnx');
});

test('values are read by their content, and errors name the file and its role', async () => {
  for (const bytes of [npy, zipSync({ 'x.npy': npy }), await encodeValue(f32([1])), '1'])
    assert.deepEqual(await readInputs([input('x')], [file('data.npy', bytes)]), { x: f32([1]) });
  const refused = [
    ['frozen.pb', tensorFlowGraph, /frozen\.pb is a TensorFlow graph/],
    ['config.json', '{"a": 1}', /config\.json is a JSON object/],
    ['net.pb', rootModel(0), /net\.pb is an ONNX model/],
    ['short.npy', npy.subarray(0, -1), /short\.npy is cut short/],
    ['words.txt', 'one', /words\.txt/],
  ];
  for (const [path, bytes, message] of refused) {
    const files = [file(path, bytes)];
    await assert.rejects(readInputs([input('x')], files), { file: path, role: 'input', message });
    await assert.rejects(readReferences([input('y')], new Set(), files), { file: path, role: 'reference', message });
  }
});

test('no given input is dropped in silence', async () => {
  const inputs = [input('ids'), input('attention_mask')];
  const archive = (...names) => file('in.npz', zipSync(Object.fromEntries(names.map((name) => [`${name}.npy`, npy]))));
  await assert.rejects(readInputs(inputs, [archive('ids', 'attn_mask')]), /"attn_mask".*lacks "attention_mask"/);
  const unused = [];
  await readInputs(inputs, [archive('ids', 'attention_mask', 'labels')], { onUnused: (names) => unused.push(names) });
  assert.deepEqual(unused, [['labels']]);
  await assert.rejects(readInputs([input('x')], [file('a.npy', npy), file('b.npy', npy)]), /b\.npy gives "x" again/);
});

test("a folder's verdict follows its data.json, over every data set and output", async () => {
  const bytes = model({
    inputs: { x: f32([1]) },
    initializers: { w: f32([5]) },
    outputs: ['y', 'w'],
    nodes: [node('Identity', ['x'], ['y'])],
  });
  const dataSet = async (index, y, w) =>
    Promise.all(
      Object.entries({ input_0: 1, output_0: y, output_1: w }).map(async ([name, value]) =>
        file(`case/test_data_set_${index}/${name}.pb`, await encodeValue(f32([value]))),
      ),
    );
  const files = [...(await dataSet(10, 1.1, 5.5)), ...(await dataSet(2, 1, 5))];
  const program = await (await load(bytes)).convert();
  const strict = await judgeTestCase(program, await findTestCase(files));
  assert.deepEqual(
    strict.dataSets.map(({ name, failures }) => [name, ...failures.map(({ output }) => output)]),
    [['test_data_set_2'], ['test_data_set_10', 'y', 'w']],
  );
  assert.match(strict.reason, /^test_data_set_10: output "y"/);
  const loose = await judgeTestCase(program, await findTestCase([...files, file('case/data.json', '{"rtol": 0.2}')]));
  assert.deepEqual([strict.passed, loose.passed, loose.rules], [false, true, { rtol: 0.2, atol: 1e-7 }]);
  await assert.rejects(findTestCase([...files, file('case/data.json', '{rtol')]), { file: 'case/data.json' });
});
