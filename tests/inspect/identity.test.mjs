// A value is known by its graph, its name and its iteration: in a trace, in a saved one, and among the weights.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { openTrace, runsOfGraphs, saveTrace, valueAtStep } from 'onnxlens/inspect';
import { failsWith } from '../api/models.mjs';
import { bool, f32, float, i64, model, node, str } from '../support/onnx.mjs';
import { nestedLoops, twoBranches, twoLoops } from './subgraph-models.mjs';

/** Registers a test for the trace itself, for a fused one, and for the file. */
function testEachTrace(name, bytes, inputs, check) {
  for (const kind of ['live', 'fused', 'saved']) {
    test(`${name}, ${kind}`, async () => {
      const loaded = await load(bytes);
      const program = await loaded.convert();
      const trace = await program.trace(inputs, { fused: kind === 'fused' });
      const run = { modelName: '', model: loaded, program, inputs, trace };
      await check(kind === 'saved' ? await openTrace((await saveTrace(run)).blob) : trace, await loaded.graph());
    });
  }
}

const [first, second] = ['first/body', 'second/body'];

testEachTrace('two Loops keep their values apart', twoLoops, { x: f32(0) }, async (trace) => {
  const values = [
    ['next', first, 1, 2],
    ['next', second, 1, 300],
    ['carried', second, 0, 3],
    ['k', first, 2, 1],
    ['k', second, 1, 10],
    ['product', undefined, 1, 300],
  ];
  for (const [name, graph, iteration, expected] of values)
    assert.deepEqual(await trace.value(name, { graph, iteration }), f32(expected), `${name} of ${graph}`);
  for (const name of ['next', 'k'])
    await failsWith(trace.value(name), 'invalid-input', /"first\/body", "second\/body"/);
  await failsWith(trace.value('product', { graph: first }), 'invalid-input', /"product"/);
  await failsWith(trace.value('next', { graph: second, iteration: 2 }), 'invalid-input', /"next"/);
  assert.deepEqual(Object.fromEntries(runsOfGraphs(trace.steps)), { '': 1, [first]: 3, [second]: 2 });
  for (const { outputs, iteration } of trace.steps) {
    for (const { name, graph, max } of outputs)
      assert.deepEqual(await trace.value(name, { graph, iteration }), f32(max), name);
  }
});

for (const isConstant of [false, true]) {
  const inputs = isConstant ? { x: f32(3) } : { x: f32(3), which: bool(1) };
  const title = `a bare name is of the branch that ran${isConstant ? ' and was inlined' : ''}, unless the main graph has it`;
  testEachTrace(title, twoBranches(isConstant), inputs, async (trace) => {
    const graph = 'choose/then_branch';
    assert.deepEqual([await trace.value('k'), await trace.value('t')], [f32(2), f32(6)]);
    assert.deepEqual([await trace.value('shadowed'), await trace.value('shadowed', { graph })], [f32(6), f32(-6)]);
    await failsWith(trace.value('t', { graph: 'choose/else_branch' }), 'invalid-input', /"t"/);
  });
}

test("run's outputs are the main graph's, whatever an inlined branch calls its values", async () => {
  const program = await (await load(twoBranches(true))).convert();
  assert.deepEqual(await program.run([f32(3)], { outputs: ['shadowed'] }), { shadowed: f32(6) });
});

testEachTrace(
  "an operand of an outer Loop has that Loop's iteration",
  nestedLoops,
  { x: f32(1) },
  async (trace, onnx) => {
    const read = [];
    for (const step of trace.steps.filter(({ sources }) => sources.includes('add'))) {
      for (const operand of ['carried', 'doubled']) {
        const { name, ...place } = valueAtStep(onnx, trace.steps, step, operand);
        read.push((await trace.value(name, place)).data[0]);
      }
    }
    assert.deepEqual(read, [1, 2, 3, 2, 5, 10, 15, 10]);
  },
);

test('weights of subgraphs and Constant nodes are read from the file', async () => {
  const loops = await load(twoLoops);
  assert.deepEqual(
    [await loops.weight('k', { graph: first }), await loops.weight('k', { graph: second })],
    [f32(1), f32(10)],
  );
  await failsWith(loops.weight('k'), 'invalid-input', /"first\/body", "second\/body"/);
  await failsWith(loops.weight('two', { graph: first }), 'invalid-input', /"first\/body" has no weight "two"/);

  const held = {
    value_float: [float(1.5), f32(1.5)],
    value_ints: [[1, 2], i64([1, 2])],
    value_string: ['a', str('a')],
    value: [f32([4, 5]), f32([4, 5])],
  };
  const nodes = Object.entries(held).map(([name, [value]]) => node('Constant', [], [name], { [name]: value }));
  const broken = await load(model({ nodes: [...nodes, node('Mystery', ['value'], ['y'])], outputs: ['y'] }));
  for (const [name, [, expected]] of Object.entries(held)) assert.deepEqual(await broken.weight(name), expected);
});

test('the ONNX graph has names as the file gives them, metadata, whole attributes and functions', async () => {
  const branches = (await (await load(twoBranches())).graph()).nodes[0].regions;
  assert.deepEqual(
    branches.map(({ id, nodes }) => [id, nodes[0].id, nodes[0].name]),
    [
      ['choose/else_branch', 'scale', undefined],
      ['choose/then_branch', 'scale_1', 'scale'],
    ],
  );

  const [some, many] = [40, 3000].map((length) => Array.from({ length }, (_, index) => index));
  const call = node('own:Layer', ['x'], ['y'], { some, many, fill: f32([0.5]) }, 'call');
  const body = [
    node('Constant', [], ['c'], { value: f32(7) }, 'seven'),
    node('Mystery', ['a', 'c'], ['b'], {}, 'inner'),
  ];
  const opset_import = [{ domain: '', version: 21 }];
  const loaded = await load(
    model({
      nodes: [{ ...call, doc_string: 'A layer', metadata_props: [{ key: 'stack_trace', value: 'line 3' }] }],
      inputs: ['x'],
      outputs: ['y'],
      opsets: { own: 1 },
      functions: [{ name: 'Layer', domain: 'own', input: ['a'], output: ['b'], node: body, opset_import }],
    }),
  );
  const { nodes, functions } = await loaded.graph();
  const [{ doc, metadata, attributes, function: called }] = nodes;
  assert.deepEqual([doc, metadata, called], ['A layer', { stack_trace: 'line 3' }, functions[0].id]);
  assert.deepEqual([attributes.some, attributes.fill], [`[${some.join(', ')}]`, 'float32[1] [0.5]']);
  assert.match(attributes.many, /3000 in all/);
  assert.deepEqual(await loaded.attribute('call', 'many'), i64(many));
  await failsWith(loaded.attribute('call', 'few'), 'invalid-input', /"few".*"some"/);
  assert.deepEqual(
    [functions[0].nodes.map(({ id }) => id), functions[0].values.map(({ id }) => id)],
    [
      ['own:Layer/seven', 'own:Layer/inner'],
      ['a', 'c', 'b'],
    ],
  );
  assert.deepEqual(await loaded.weight('c', { graph: called }), f32(7));
});

// The first release wrote this file from `twoLoops`. Never write it again.
test('a file that knows values only by name opens whole, and places those that it can', async () => {
  const saved = await openTrace(readFileSync(new URL('version-1-loops.onnxtrace', import.meta.url)));
  assert.deepEqual([saved.inputs, saved.outputs], [{ x: f32(0) }, { y: f32(300) }]);
  assert.deepEqual(Object.fromEntries(runsOfGraphs(saved.steps)), { '': 1, [first]: 3, [second]: 2 });
  assert.ok(saved.steps.every(({ index }, place) => index === place));
  assert.deepEqual(await saved.value('product', { graph: second, iteration: 1 }), f32(300));
  assert.deepEqual(await saved.value('next', { iteration: 1 }), f32(2));
  // That was the first Loop's, and the file does not say so.
  assert.equal(saved.has('next', { graph: second, iteration: 1 }), false);
  assert.match(saved.lacks.join(' '), /does not say which subgraph/);
});
