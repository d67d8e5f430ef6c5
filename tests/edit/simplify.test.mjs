// `simplify` and its command, on small graphs.
import assert from 'node:assert/strict';
import { linkSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { simplify } from 'onnxlens/edit';
import { graphBuilder } from '../support/graph-builder.mjs';
import { bool, decode, f32, graph, i64, i8, model, node } from '../support/onnx.mjs';
import { cli, execute, scratchFolder } from '../support/project.mjs';

const floats = (...dims) => ({ type: 'float32', dims });
const ramp = (...dims) =>
  f32(
    Float32Array.from({ length: dims.reduce((a, b) => a * b) }, (_, index) => index),
    dims,
  );
const namesOf = (items = []) => items.map(({ name }) => name);

/** `write` gets the graph builder's `op`, and returns the output's name. */
function modelOf(write, fields = {}) {
  const { op, nodes, initializers } = graphBuilder();
  const outputs = [write(op)].flat();
  return model({ inputs: { x: floats('batch', 'length', 4) }, nodes, initializers, outputs, ...fields });
}

async function simplified(bytes, options) {
  const result = await simplify(await load(bytes), options);
  const { graph: main, functions } = decode('ModelProto', result.bytes);
  const run = async (feeds) => (await (await load(result.bytes)).convert()).run(feeds);
  return { ...result, main, functions, run, ops: (main.node ?? []).map((each) => each.op_type) };
}

const size = (op, value, axis) => op('Unsqueeze', [op('Gather', [op('Shape', [value]), i64(axis)]), [0]]);

test('constants are folded, and dead, idle and repeated nodes go', async () => {
  const { ops, main, report } = await simplified(
    modelOf((op) => {
      op('Exp', ['x']);
      const scale = op('Sqrt', [op('Constant', [], { value: f32(4) })]);
      const same = op('Cast', [op('Identity', ['x'])], { to: 1 });
      return op('Identity', [op('Add', [op('Mul', [same, scale]), op('Mul', ['x', 2])])]);
    }),
  );
  assert.deepEqual([ops, main.initializer.length, namesOf(main.output)], [['Mul', 'Add'], 1, ['v8_0']]);
  assert.deepEqual([report.before.nodes, report.after.nodes, report.check], [9, 2, { samples: 1, error: 0 }]);
});

test("a Reshape that keeps its operand's sizes needs no Shape, and still takes any size", async () => {
  const { ops, run } = await simplified(
    modelOf((op) => op('Reshape', ['x', op('Concat', [size(op, 'x', 0), size(op, 'x', 1), [2, 2]], { axis: 0 })])),
  );
  assert.deepEqual(ops, ['Reshape']);
  assert.deepEqual(Object.values(await run({ x: ramp(3, 5, 4) }))[0].dims, [3, 5, 2, 2]);
});

test('sizes that change places stay computed, until they are fixed', async () => {
  const bytes = modelOf((op) =>
    op('Reshape', ['x', op('Concat', [size(op, 'x', 1), size(op, 'x', 0), [4]], { axis: 0 })]),
  );
  assert.ok((await simplified(bytes)).ops.includes('Shape'));
  const { ops, bytes: fixed } = await simplified(bytes, { dims: { batch: 2, length: 3 } });
  const { inputs, outputs } = await load(fixed);
  assert.deepEqual([ops, inputs[0].dims, outputs[0].dims], [['Reshape'], [2, 3, 4], [3, 2, 4]]);
  await assert.rejects(
    simplified(bytes, { dims: { bach: 1 } }),
    /no input has the dimension "bach"; there are "batch"/,
  );
});

test('what would grow the file, undo quantisation or freeze chance is not folded', async () => {
  const { ops, report } = await simplified(
    modelOf((op) => [
      op('Neg', [op('ConstantOfShape', [[200, 200]])]),
      op('Neg', [op('DequantizeLinear', [i8([1, 2]), 0.5])]),
      op('Sub', [op('RandomUniform', [], { shape: [2] }), op('RandomUniform', [], { shape: [2] })]),
    ]),
  );
  assert.deepEqual(ops, ['ConstantOfShape', 'Neg', 'DequantizeLinear', 'Neg', 'RandomUniform', 'RandomUniform', 'Sub']);
  assert.deepEqual(report.notes, ['"v6_0" may be random, and went unchecked.']);
});

test('branches that share names are folded apart, and a known condition picks one', async () => {
  const branch = (value) =>
    graph({
      nodes: [node('Neg', ['k'], ['n']), node('Add', ['x', 'n'], ['sum'])],
      initializers: { k: f32(value) },
      outputs: ['sum'],
    });
  const nodes = [node('If', ['c'], ['y'], { then_branch: branch(1), else_branch: branch(2) })];
  const open = await simplified(model({ nodes, inputs: { x: floats(), c: bool(1) }, outputs: ['y'] }));
  assert.deepEqual(open.report.after.operators, { If: 1, Add: 2 });
  for (const [c, y] of [
    [1, 9],
    [0, 8],
  ])
    assert.equal((await open.run({ x: f32(10), c: bool(c) })).y.data[0], y);
  const known = await simplified(
    model({ nodes, inputs: { x: floats() }, initializers: { c: bool(0) }, outputs: ['y'] }),
  );
  assert.deepEqual([known.ops, (await known.run({ x: f32(10) })).y.data[0]], [['Add'], 8]);
});

test('outputs are chosen by name, also ahead of an operator that cannot run', async () => {
  const bytes = model({
    nodes: [node('Relu', ['x'], ['features'], {}, 'act'), node('acme:Head', ['features', 'extra'], ['y'])],
    inputs: { x: floats('n', 2), extra: floats(1) },
    outputs: { y: floats(1) },
    opsets: { acme: 1 },
  });
  const cut = await load((await simplified(bytes, { outputs: ['features'] })).bytes);
  assert.deepEqual([namesOf(cut.inputs), cut.outputs], [['x'], [{ name: 'features', ...floats('n', 2) }]]);
  await assert.rejects(simplified(bytes, { outputs: ['act'] }), /that is a node, which gives "features"/);
  await assert.rejects(simplified(bytes), /Head.*check turned off/s);
  const { ops, report } = await simplified(bytes, { check: false });
  assert.deepEqual([ops, report.check], [['Relu', 'Head'], null]);
});

test('nodes are put in order, and defaults become constants', async () => {
  const nodes = [node('Mul', ['x', 'n'], ['m']), node('Neg', ['w'], ['n']), node('Relu', ['m'], ['y'])];
  const { ops, main, report } = await simplified(
    model({ nodes, inputs: { x: floats(2), w: floats(2) }, initializers: { w: ramp(2) }, outputs: ['y'] }),
  );
  assert.deepEqual([ops, namesOf(main.input)], [['Mul', 'Relu'], ['x']]);
  assert.match(report.notes[0], /1 input with a stored default/);
});

test('a result that differs is refused', async () => {
  // The model's file is swapped under it, which is the only way to make a correct rewrite differ.
  const [original, other] = await Promise.all(['Relu', 'Neg'].map((type) => load(modelOf((op) => op(type, ['x'])))));
  Object.assign(original, { readFile: (range) => other.readFile(range) });
  await assert.rejects(simplify(original), /output "v0_0" differs from the original's/);
});

test('a signal stops it, and the next call works', async () => {
  const loaded = await load(modelOf((op) => op('Relu', ['x'])));
  await assert.rejects(simplify(loaded, { signal: AbortSignal.abort() }), { code: 'aborted' });
  await assert.rejects(simplify(loaded, { samples: [{ x: ramp(2) }] }), /the original fails on sample 1/);
  assert.equal((await simplify(loaded)).report.after.nodes, 1);
});

test('the command writes whole files, and never over the original', async () => {
  const weight = ramp(100, 4);
  const stored = {
    dims: weight.dims,
    data_type: 1,
    data_location: 1,
    external_data: [{ key: 'location', value: 'old.onnx.data' }],
  };
  const files = {
    'model.onnx': model({
      nodes: [node('Transpose', ['w'], ['t']), node('MatMul', ['x', 't'], ['y'])],
      inputs: { x: floats('n', 4) },
      initializers: { w: stored },
      outputs: ['y'],
    }),
    'old.onnx.data': new Uint8Array(weight.data.buffer),
  };
  const cwd = scratchFolder(files);
  linkSync(join(cwd, 'model.onnx'), join(cwd, 'link.onnx'));
  const command = (line) => execute(process.execPath, [cli, 'simplify', ...line.split(' ')], { cwd });
  for (const [line, message] of [
    ['. --variant model -o link.onnx --force', /belongs to the original/],
    ['model.onnx -o old.onnx --external-data --force', /old.onnx.data: it belongs to the original/],
    ['model.onnx -o new.onnx --keep z', /no value "z"/],
  ]) {
    const { status, stderr } = await command(line);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
  assert.deepEqual(readdirSync(cwd).sort(), ['link.onnx', 'model.onnx', 'old.onnx.data']);

  const { stdout } = await command('model.onnx -o out/new.onnx --external-data --dim n=3 --json');
  assert.deepEqual(JSON.parse(stdout).after.operators, { MatMul: 1 });
  assert.deepEqual(readdirSync(join(cwd, 'out')).sort(), ['new.onnx', 'new.onnx.data']);
  assert.deepEqual((await load(join(cwd, 'out/new.onnx'))).outputs[0].dims, [3, 100]);
  assert.match((await command('model.onnx -o out/new.onnx')).stderr, /it exists; --force replaces it/);
  for (const [name, bytes] of Object.entries(files)) assert.ok(readFileSync(join(cwd, name)).equals(bytes));
});
