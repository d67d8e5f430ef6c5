// `.ort` files, as onnxruntime's own converter writes them.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { load, OnnxLensError } from 'onnxlens';
import * as ort from 'onnxlens/ort';
import { encode, f32, graph, i64, model, node, str, tensorProto, u8 } from '../support/onnx.mjs';
import { assertClose } from '../support/operator-table.mjs';
import { runHere, runOnPeer } from '../support/peer-model.mjs';
import { cli, importSource, output, scratchFolder } from '../support/project.mjs';
import { assertEngineWorks, failsWith, float32 } from './models.mjs';

const { lightPython } = await importSource('tests/models/environments.ts');

const numbers = (dims, at) => Array.from({ length: dims.reduce((a, b) => a * b, 1) }, (_, index) => at(index));
const wave = (...dims) => f32(numbers(dims, Math.sin), dims);
const bytesOf = (...dims) =>
  u8(
    numbers(dims, (index) => (index * 37) % 256),
    dims,
  );
const requantize = (from, to) => [
  node('QuantizeLinear', [from, 'scale', 'zero'], [`${to}_codes`]),
  node('DequantizeLinear', [`${to}_codes`, 'scale', 'zero'], [to]),
];
const scalar = (type) => ({ type, dims: [] });

const sources = {
  // The optimiser fuses the activation, and the weights are large enough to stay in the file.
  convolution: {
    fields: {
      nodes: [
        node('Conv', ['x', 'w'], ['c'], { pads: [1, 1, 1, 1] }),
        node('LeakyRelu', ['c'], ['y'], { alpha: 0.25 }),
      ],
      inputs: { x: float32('batch', 8, 4, 4) },
      initializers: { w: wave(16, 8, 3, 3) },
      outputs: { y: float32('batch', 16, 4, 4) },
    },
    feeds: { x: wave(2, 8, 4, 4) },
  },
  quantised: {
    fields: {
      nodes: [
        ...requantize('x', 'a'),
        node('DequantizeLinear', ['codes', 'small', 'zero'], ['w']),
        node('MatMul', ['a', 'w'], ['product']),
        ...requantize('product', 'y'),
      ],
      inputs: { x: float32(2, 8) },
      initializers: { scale: f32(0.02), small: f32(0.002), zero: u8(128), codes: bytesOf(8, 4) },
      outputs: { y: float32(2, 4) },
    },
    feeds: { x: wave(2, 8) },
  },
  subgraphs: {
    fields: {
      nodes: [
        node('Loop', ['steps', '', 'x'], ['y'], {
          body: graph({
            inputs: { step: scalar('int64'), go: scalar('bool'), sum: float32(2) },
            initializers: { first: i64(0) },
            nodes: [
              node('Equal', ['step', 'first'], ['isFirst']),
              node('If', ['isFirst'], ['next'], {
                then_branch: graph({ nodes: [node('Mul', ['sum', 'w'], ['a'])], outputs: { a: float32(2) } }),
                else_branch: graph({ nodes: [node('Add', ['sum', 'x'], ['b'])], outputs: { b: float32(2) } }),
              }),
              node('Identity', ['go'], ['again']),
            ],
            outputs: { again: scalar('bool'), next: float32(2) },
          }),
        }),
      ],
      inputs: { x: float32(2), steps: scalar('int64') },
      sparse_initializer: [{ values: tensorProto('w', f32([5])), indices: tensorProto('', i64([1])), dims: [2] }],
      outputs: { y: float32(2) },
    },
    feeds: { x: f32([1, 2]), steps: i64(3) },
  },
  classical: {
    fields: {
      opsets: { 'ai.onnx.ml': 2 },
      nodes: [
        node('ai.onnx.ml:Scaler', ['x'], ['scaled'], { offset: [0.5, 1.5], scale: [2.5, 0.5] }),
        node('ai.onnx.ml:ZipMap', ['scaled'], ['y'], { classlabels_strings: ['cat', 'chien à poil'] }),
        node('Gather', ['names', 'index'], ['name']),
      ],
      inputs: { x: float32(1, 2), index: scalar('int64'), unused: float32(0) },
      initializers: { names: str(['', 'é']) },
      outputs: { y: undefined, name: scalar('string') },
    },
    feeds: { x: f32([[1, 2]]), index: i64(1), unused: f32([]) },
  },
};

const folder = scratchFolder(
  Object.fromEntries(Object.entries(sources).map(([name, { fields }]) => [`${name}.onnx`, model(fields)])),
);
await output(lightPython(), ['-m', 'onnxruntime.tools.convert_onnx_models_to_ort', folder]);
const file = (name) => new Uint8Array(readFileSync(join(folder, name)));

// The fuzzers start from these too.
for (const name of process.env.ONNXLENS_SEEDS ? Object.keys(sources) : [])
  writeFileSync(join(process.env.ONNXLENS_SEEDS, 'models', `${name}.ort`), file(`${name}.ort`));

for (const [name, { feeds }] of Object.entries(sources)) {
  for (const suffix of ['.ort', '.with_runtime_opt.ort']) {
    test(`${name}${suffix} has the inputs and the results of its .onnx file`, async () => {
      const [original, converted] = [file(`${name}.onnx`), file(name + suffix)];
      assert.deepEqual((await load(converted)).inputs, (await load(original)).inputs);
      const { outputs, warnings } = await runHere({ bytes: converted, feeds });
      const expected = (await runHere({ bytes: original, feeds })).outputs;
      if (name === 'convolution')
        outputs[0].data.forEach((y, i) => assert.ok(Math.abs(y - expected[0].data[i]) < 1e-4));
      else assert.deepEqual(outputs, expected);
      assert.deepEqual(warnings, []);
    });
  }
}

test('the graph, the types and the weights of an .ort file can be read, and cut out as ONNX', async () => {
  const loaded = await load(join(folder, 'convolution.ort'));
  const { nodes } = await loaded.graph();
  assert.deepEqual(
    nodes.map(({ op }) => op),
    ['FusedConv'],
  );
  assert.deepEqual(await loaded.weight('w'), sources.convolution.fields.initializers.w);
  const bytes = await loaded.extract([nodes[0].id], loaded.inputs, loaded.outputs);
  const { feeds } = sources.convolution;
  assert.deepEqual(await runHere({ bytes, feeds }), await runHere({ bytes: file('convolution.ort'), feeds }));
  assert.match((await load(file('classical.ort'))).outputs[0].type, /^sequence<map<string, ?float32>>$/);
  assert.deepEqual((await (await load(file('quantised.ort'))).graph()).nodes[1].op, 'QLinearMatMul');
});

test('onnxlens/ort and the command line open an .ort file', async () => {
  const subject = { bytes: file('subgraphs.ort'), feeds: sources.subgraphs.feeds };
  assertClose(await runOnPeer(subject, ort), await runOnPeer(subject));
  const path = join(folder, 'subgraphs.ort');
  assert.match(await output(process.execPath, [cli, 'info', path]), /Loop/);
  assert.match(await output(process.execPath, [cli, 'run', path, '-i', 'x=1,2', '-i', 'steps=3']), /\b2\b.*\b14\b/s);
});

test('an .ort file that is cut off is told so', async () => {
  const bytes = file('convolution.ort');
  // Its last bytes are the padding and the terminator of a string.
  for (let length = 8; length < bytes.length - 8; length += 61)
    await failsWith(load(bytes.subarray(0, length)), 'invalid-model', /not a readable \.ort model.*cut off/);
  await assertEngineWorks();
});

test('a damaged .ort file converts or gives an error of ours', async () => {
  const bytes = file('subgraphs.ort');
  let refused = 0;
  for (let at = 0; at < bytes.length; at += 7) {
    const damaged = bytes.with(at, bytes[at] ^ (1 << (at % 8)));
    try {
      const loaded = await load(damaged);
      (await loaded.convert().finally(() => loaded.dispose())).dispose();
    } catch (error) {
      assert.ok(error instanceof OnnxLensError, error);
      assert.match(error.code, /invalid-model|unsupported|limit/, error.message);
      refused++;
    }
  }
  assert.ok(refused > 50);
  await assertEngineWorks();
});

test('an .ort file of a later version is refused', async () => {
  const bytes = Buffer.from(file('quantised.ort'));
  bytes.write('7', bytes.indexOf('\x01\0\0\x006\0') + 4);
  await failsWith(load(bytes), 'unsupported', /version is "7"/);
});

test('an ONNX file whose producer is called ORTM is not taken for one', async () => {
  const fields = { graph: graph({ inputs: { x: float32(1) }, outputs: ['x'] }), opset_import: [{ version: 21 }] };
  const bytes = encode('ModelProto', { ir_version: 8, producer_name: 'ORTM', ...fields });
  assert.equal(Buffer.from(bytes).indexOf('ORTM'), 4);
  assert.equal((await load(bytes)).inputs[0].name, 'x');
});
