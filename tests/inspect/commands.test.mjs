import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { readNpy, writeNpy } from 'onnxlens/inspect';
import { encode, f32, i64, model, node, tensorProto } from '../support/onnx.mjs';
import { cli } from '../support/project.mjs';
import { writeModels } from './models.mjs';

const properties = Array.from({ length: 130_000 }, (_, index) => ({ key: `key${index}`, value: '' }));
const pathOf = writeModels({
  'folder.onnxtrace/empty': '',
  'wordy.onnx': Buffer.concat([
    model({ inputs: { x: f32(0) }, outputs: ['x'] }),
    encode('ModelProto', { metadata_props: [{ key: 'k'.repeat(1e4) }, ...properties] }),
  ]),
  'shifty.onnx': model({ inputs: { 'a\u009b2J\u202e': f32(0) }, outputs: ['a\u009b2J\u202e'] }),
  'huge.onnx': model({
    nodes: [node('ConstantOfShape', ['shape'], ['y'])],
    inputs: {},
    initializers: { shape: i64([2 ** 24 + 1]) },
    outputs: ['y'],
  }),
  'x.npy': writeNpy(f32([[1, 4, 9, 16]])),
  'output_0.pb': encode('TensorProto', tensorProto('root', f32([[1, 2, 3, 4]]))),
  'y.npy': writeNpy(f32([[-1, -2, -3, -4]])),
});

function onnxlens(line, status = 0) {
  const result = spawnSync(process.execPath, [cli, ...line.split(' ')], {
    cwd: pathOf(),
    encoding: 'utf8',
    maxBuffer: 1e8,
  });
  assert.equal(result.status, status, result.stderr);
  assert.doesNotMatch(result.stdout + result.stderr, /[^\P{Cc}\n]|\p{Bidi_Control}/u);
  return line.includes('--json') && status !== 2 ? JSON.parse(result.stdout) : result.stdout + result.stderr;
}

test('each command has help with an example', () => {
  for (const command of ['info', 'ir', 'run', 'trace', 'compare', 'bench', 'view']) {
    assert.match(onnxlens(`${command} --help`), new RegExp(`Examples?:\n  onnxlens ${command} `));
  }
});

test('info and ir describe a model', () => {
  assert.deepEqual(onnxlens('info sound.onnx --json').operators, { Relu: 1, Sub: 1, Sqrt: 1, Neg: 1 });
  assert.match(onnxlens('info unsupported.onnx'), /Unsupported\n {2}Mystery/);
  assert.match(onnxlens('ir nan.onnx --dim batch=7 --stage imported'), /\b7\D+4\b/);
});

test("a model's text cannot steer the terminal, or make a table too large to print", () => {
  assert.match(onnxlens('info shifty.onnx'), /a\\x9b2J\\u202e/);
  assert.equal(onnxlens('info shifty.onnx --json').inputs[0].name, 'a\u009b2J\u202e');
  assert.match(onnxlens('info wordy.onnx'), /key129999\n/);
});

test('run takes numbers and files, and gives any value', () => {
  assert.deepEqual(onnxlens('run sound.onnx -i x=1,4,9,16 --json').outputs.y, {
    type: 'float32',
    dims: [1, 4],
    data: [-1, -2, -3, -4],
  });
  assert.match(onnxlens('run sound.onnx -i x.npy -o root --save out'), /root: float32\[1×4\]\n {2}1 2 3 4/);
  assert.deepEqual(readNpy(readFileSync(pathOf('out/root.npy'))), f32([[1, 2, 3, 4]]));
  assert.deepEqual(onnxlens('run sound.onnx --dim batch=3 --json').outputs.y.dims, [3, 4]);
});

test('trouble is explained and exits with 2', () => {
  const troubles = {
    'run missing.onnx': /missing\.onnx/,
    'run sound.onnx -i z=1': /the inputs are "x"/,
    'run sound.onnx -i x=lost.npy': /cannot read lost\.npy/,
    'run sound.onnx --dim size=2': /there are "batch"/,
    'run unsupported.onnx': /Mystery/,
    'bench sound.onnx --runs 0': /whole number/,
    'trace folder.onnxtrace': /not a regular file/,
    'run huge.onnx --json': /use --save/,
  };
  for (const [line, message] of Object.entries(troubles)) assert.match(onnxlens(line, 2), message);
});

test('trace finds a NaN, saves itself and cuts out a case that passes', () => {
  const printed = onnxlens(
    'trace nan.onnx -i x.npy --fail-on-nan --save run.onnxtrace --cut /first/Sub --cut /second/Sqrt',
    1,
  );
  assert.match(printed, /First NaN: Sqrt \/second\/Sqrt/);
  assert.equal(onnxlens('trace run.onnxtrace --json').firstNaN.op, 'Sqrt');
  assert.deepEqual(onnxlens('info cut --json').operators, { Sub: 1, Sqrt: 1 });
  assert.match(onnxlens('test cut'), /1 passed/);
  assert.match(onnxlens('compare nan.onnx run.onnxtrace'), /0 of 4 values/);
});

test('compare exits with 1 on a difference', () => {
  assert.equal(onnxlens('compare nan.onnx sound.onnx -i x.npy --json', 1).first.name, 'shifted');
  assert.match(onnxlens('compare sound.onnx y.npy -i x.npy'), /0 of 1 value past/);
  assert.equal(onnxlens('compare sound.onnx output_0.pb -i x.npy --json').values[0].name, 'root');
});

test('info and bench give the cost of a run, or why there is none', () => {
  for (const command of ['info', 'bench --runs 1']) {
    const { multiplyAdds, weightBytes, outputBytes, peakBytes } = onnxlens(`${command} sound.onnx --json`).cost;
    assert.deepEqual([multiplyAdds, weightBytes, outputBytes], [0, 4, 4 * 16]);
    assert.ok(peakBytes >= 4 + 16 && peakBytes < 1000, String(peakBytes));
  }
  assert.match(onnxlens('info unsupported.onnx'), /could not be measured: the model has unsupported/);
  assert.equal(onnxlens('info sound.onnx --no-run --json').cost, null);
  assert.match(onnxlens('info sound.onnx --dim nothing=1', 2), /no input has the dimension/);
});

test('a step keeps its number when the table is sorted, and a saved fused trace names the ONNX node', () => {
  const table = onnxlens('trace nan.onnx -i x.npy --sort time');
  assert.match(table, /^ +2 {2}Sqrt .*\n[^]*First NaN: Sqrt \/second\/Sqrt \(step 2\)/m);
  onnxlens('trace nan.onnx -i x.npy --fused --save fused.onnxtrace');
  const { fused, firstNaN } = onnxlens('trace fused.onnxtrace --json');
  assert.deepEqual([fused, firstNaN.sources], [true, ['/second/Sqrt']]);
});

test('bench reports ordered times', () => {
  const { runs, minMs, medianMs, maxMs } = onnxlens('bench sound.onnx --runs 5 --json');
  assert.ok(runs === 5 && minMs > 0 && minMs <= medianMs && medianMs <= maxMs);
});

test('view serves the page, the model and its weights, and nothing else', async (context) => {
  const child = spawn(process.execPath, [cli, 'view', pathOf('external.onnx'), '--port', '0', '--no-open']);
  context.after(() => child.kill());
  const url = new URL(String((await once(child.stdout, 'data'))[0]).trim());
  assert.equal(url.searchParams.get('model'), 'model/external.onnx');
  const expected = {
    '': 200,
    'model/external.onnx': 200,
    'model/weights.bin': 200,
    'model/sound.onnx': 404,
    'model/': 404,
    '..%2fcli.node.js': 404,
  };
  for (const [path, status] of Object.entries(expected))
    assert.equal((await fetch(`${url.origin}/${path}`)).status, status, path);
});
