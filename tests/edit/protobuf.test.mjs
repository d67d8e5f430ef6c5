// Reading, editing and writing a model's protobuf.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { decode, f32, graph, model, node, str, tensorProto } from '../support/onnx.mjs';
import { importSource, scratchFolder } from '../support/project.mjs';
import { layer } from './layer.mjs';

const { onnxPackage } = await importSource('wasm/toolchain/tools.ts');
const { readModel, writeModel, encodedSize, storedValues, mergeDuplicateWeights, tensorOf } = layer;

async function read(source) {
  const loaded = await load(source);
  return readModel(loaded).finally(() => loaded.dispose());
}

const ramp = (length) => f32(Array.from({ length }, (_, index) => index));
const branch = (nodes, initializers) => graph({ nodes, initializers, outputs: [nodes.at(-1).output[0]] });

test('every official model is written back with the same fields', async () => {
  const folder = join(onnxPackage(), 'backend/test/data');
  const paths = readdirSync(folder, { recursive: true }).filter((path) => path.endsWith('model.onnx'));
  assert.ok(paths.length > 1800);
  for (const path of paths) {
    const original = readFileSync(join(folder, path));
    const proto = await read(original);
    const { bytes } = writeModel(proto);
    assert.equal(encodedSize(proto), bytes.length, path);
    if (!original.equals(bytes))
      assert.deepEqual(decode('ModelProto', Buffer.from(bytes)), decode('ModelProto', original), path);
  }
});

test('fields that ONNX does not define, and text that is not UTF-8, survive', async () => {
  const plain = model({ nodes: [node('Relu', ['x'], ['y'])], inputs: { x: ramp(2) }, outputs: ['y'] });
  const property = [0x72, 7, 0x0a, 1, 0x6b, 0x12, 2, 0xff, 0xfe];
  const fields = [0xa0, 6, 0x96, 1, 0xad, 6, 1, 2, 3, 4, 0xb3, 6, 8, 1, 0xb4, 6];
  const tail = Uint8Array.from([...property, ...fields]);
  const { bytes } = writeModel(await read(Buffer.concat([plain, tail])));
  assert.deepEqual(bytes.slice(-tail.length), tail);
});

test('external data is read from its offset, and written to one file', async () => {
  const weight = ramp(300);
  const entries = Object.entries({ location: 'w.bin', offset: '3' }).map(([key, value]) => ({ key, value }));
  const folder = scratchFolder({
    'w.bin': Buffer.concat([Buffer.alloc(3), Buffer.from(weight.data.buffer), Buffer.alloc(5)]),
    'model.onnx': model({
      nodes: [node('Mul', ['w', 'two'], ['y'])],
      outputs: ['y'],
      initializers: { w: { dims: [300], data_type: 1, data_location: 1, external_data: entries }, two: f32(2) },
    }),
  });
  const proto = await read(join(folder, 'model.onnx'));
  for (const [externalData, files] of [
    [undefined, []],
    ['new.data', ['new.data']],
  ]) {
    const written = writeModel(proto, { externalData });
    assert.deepEqual(Object.keys(written.externalData), files);
    const { y } = await (await (await load(written.bytes, { externalData: written.externalData })).convert()).run({});
    assert.deepEqual(
      y.data,
      weight.data.map((value) => 2 * value),
    );
  }
  assert.throws(() => writeModel(proto, { externalData: '../w' }), /file name with no folder/);
});

test('a tensor is read however it is stored', async () => {
  const initializers = {
    raw: ramp(3),
    typed: { dims: [3], data_type: 1, float_data: [0, 1, 2] },
    text: str(['é', '']),
  };
  const proto = await read(model({ outputs: Object.keys(initializers), initializers }));
  const tensors = await Promise.all(proto.graph.initializer.map(tensorOf));
  assert.deepEqual(tensors, [ramp(3), ramp(3), str(['é', ''])]);
  assert.deepEqual(await tensorOf(layer.tensorProto('again', tensors[2])), tensors[2]);
});

test('readers are found by scope, and equal weights are merged only where the name means the same', async () => {
  const then_branch = branch([node('Add', ['a', 'b'], ['t'])], { a: f32([7, 7]) });
  const else_branch = branch([node('Constant', [], ['k'], { value: ramp(2) }), node('Add', ['a', 'k'], ['e'])]);
  const proto = await read(
    model({
      nodes: [node('If', ['c'], ['y'], { then_branch, else_branch })],
      inputs: { c: { type: 'bool', dims: [] } },
      outputs: ['y'],
      initializer: ['a', 'b'].map((name) => tensorProto(name, ramp(2))),
    }),
  );
  const readers = () =>
    storedValues(proto).map(({ name, readers }) => [name, ...readers.map((each) => each.node.output[0])].join(' '));
  assert.deepEqual(readers(), ['a e', 'b t', 'a t', 'k e']);
  assert.equal(mergeDuplicateWeights(proto), 1);
  assert.deepEqual(readers(), ['a e e', 'b t', 'a t']);
});
