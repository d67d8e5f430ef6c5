import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compare, engineInfo, load } from 'onnxlens';
import { compareRun, openTrace, saveTrace, withTolerance } from 'onnxlens/inspect';
import { bool, f32, graph, i64, model, node } from '../support/onnx.mjs';

const x = f32([1, 2, 3, 4]);
const step = (op, inputs, name, attributes) => node(op, inputs, [`${name}_out`], attributes, name);
const near = (actual, expected) => assert.ok(Math.abs(actual / expected - 1) < 0.01, `${actual} is not ${expected}`);

async function traced(fields, inputs = { x }, options = {}) {
  const loaded = await load(model({ inputs, ...fields }));
  const program = await loaded.convert();
  const trace = await program.trace(inputs, { warm: false, ...options });
  return { modelName: 'test.onnx', model: loaded, program, inputs, trace };
}
const traceOf = async (...args) => (await traced(...args)).trace;

async function everyValue(trace) {
  const record = {};
  for (const { name } of trace.steps.flatMap(({ outputs }) => outputs)) record[name] = await trace.value(name);
  return record;
}

/** `loud` is all but silenced before the output, and `quiet` is not. */
const twoPaths = (loud, quiet) => ({
  initializers: { a: f32(loud), b: f32(quiet), tiny: f32(1e-4) },
  outputs: ['sum_out'],
  nodes: [
    step('Mul', ['x', 'a'], 'loud'),
    step('Mul', ['loud_out', 'tiny'], 'silence'),
    step('Mul', ['x', 'b'], 'quiet'),
    step('Add', ['silence_out', 'quiet_out'], 'sum'),
  ],
});

test('nodes are ranked by harm, not by error, and one that only passes an error on is not blamed', async () => {
  const [trace, reference] = [await traceOf(twoPaths(3, 1.02)), await traceOf(twoPaths(1, 1))];
  for (const other of [reference, await everyValue(reference)]) {
    const comparison = await compare(trace, other);
    const { culprit, nodes, worst } = comparison;
    assert.deepEqual([culprit.name, culprit.op, culprit.sources, worst.name], ['quiet', 'Mul', ['quiet'], 'loud_out']);
    assert.deepEqual(
      nodes.map(({ name, estimated }) => [name, estimated]),
      [
        ['quiet', false],
        ['loud', false],
      ],
    );
    near(nodes[0].ownError, 0.02);
    near(nodes[1].ownError, 2);
    assert.ok(Math.abs(nodes[0].harm - 0.02) < 1e-3 && Math.abs(nodes[1].harm - 2e-4) < 1e-5);
    assert.equal(withTolerance(comparison, 5).culprit, null);
  }
  assert.equal((await compare(await traceOf(twoPaths(3, 1.02), { x }, { fused: true }), reference)).passed, false);
  assert.deepEqual((await compare(reference, reference)).nodes, []);
});

test('a small error that does the harm is found among hundreds of larger ones', async () => {
  const decoys = Array.from({ length: 300 }, (_, index) => `decoy${index}`);
  const fan = (wrong, slightlyWrong) => ({
    initializers: { wrong: f32(wrong), slightlyWrong: f32(slightlyWrong), zero: f32(0) },
    outputs: ['y_out'],
    nodes: [
      ...decoys.map((name) => step('Mul', ['x', 'wrong'], name)),
      step(
        'Sum',
        decoys.map((name) => `${name}_out`),
        'all',
      ),
      step('Mul', ['all_out', 'zero'], 'masked'),
      step('Mul', ['x', 'slightlyWrong'], 'real'),
      step('Add', ['masked_out', 'real_out'], 'y'),
    ],
  });
  const { culprit, nodes } = await compare(await traceOf(fan(2, 1.01)), await traceOf(fan(1, 1)));
  assert.deepEqual([culprit.name, nodes.length, nodes[0].estimated, nodes[1].harm], ['real', 301, false, 0]);
  const harmless = await compare(await traceOf(fan(2, 1)), await traceOf(fan(1, 1)));
  assert.deepEqual([harmless.passed, harmless.culprit], [false, null]);
});

test('many small errors that add up do not outrank a larger one', async () => {
  const chain = (factor) => ({
    initializers: { usual: f32(factor), worse: f32(factor ** 3) },
    outputs: ['n299_out'],
    nodes: Array.from({ length: 300 }, (_, index) =>
      step('Mul', [index ? `n${index - 1}_out` : 'x', index === 100 ? 'worse' : 'usual'], `n${index}`),
    ),
  });
  assert.equal((await compare(await traceOf(chain(1.0001)), await traceOf(chain(1)))).culprit.name, 'n100');
});

test('no node is blamed for other inputs', async () => {
  const other = await traceOf(twoPaths(1, 1), { x: f32([4, 3, 2, 1]) });
  const { passed, culprit, notes } = await compare(await traceOf(twoPaths(1, 1)), other);
  assert.deepEqual([passed, culprit], [false, null]);
  assert.match(notes.join(), /different inputs.*"x"/);
});

test('a NaN, a wrong integer and a wrong shape are each traced to their node', async () => {
  const chain = (op, inputs, attributes, initializers) => ({
    initializers,
    outputs: ['last_out'],
    nodes: [
      step('Neg', ['x'], 'first'),
      step(op, ['first_out', ...inputs], 'odd', attributes),
      step('Abs', ['odd_out'], 'last'),
    ],
  });
  const pairs = [
    [chain('Sqrt', []), chain('Exp', [])],
    [chain('ArgMin', []), chain('ArgMax', [])],
    [2, 3].map((count) => chain('Tile', ['count'], {}, { count: i64([count]) })),
  ];
  for (const [faulty, sound] of pairs) {
    const reference = await traceOf(sound);
    for (const other of [reference, await everyValue(reference)]) {
      const { culprit, nodes } = await compare(await traceOf(faulty), other);
      assert.deepEqual([culprit.name, nodes.length], ['odd', 1]);
    }
  }
});

test('inside two loops that share their names, each value meets its own twin', async () => {
  const loop = (name, input, factor) => {
    const body = graph({
      inputs: { i: i64(0), going: bool(1), before: x },
      outputs: { still: bool(1), after: x },
      initializers: { k: f32(factor) },
      nodes: [node('Identity', ['going'], ['still']), node('Mul', ['before', 'k'], ['after'], {}, `${name}_mul`)],
    });
    return step('Loop', ['count', '', input], name, { body });
  };
  const loops = (factor) => ({
    initializers: { count: i64(3) },
    outputs: ['b_out'],
    nodes: [loop('a', 'x', 2), loop('b', 'a_out', factor)],
  });
  const { culprit, nodes, values } = await compare(await traceOf(loops(11)), await traceOf(loops(10)));
  assert.deepEqual([culprit.name, culprit.graph, nodes.length], ['b_mul', 'b/body', 1]);
  near(nodes[0].ownError, 0.1);
  assert.deepEqual(
    values.filter(({ past }) => past).map(({ name, graph, iteration }) => [name, graph, iteration]),
    [...[0, 1, 2].map((iteration) => ['after', 'b/body', iteration]), ['b_out', undefined, undefined]],
  );
});

test('a random operator is not blamed, and does not hide the fault after it', async () => {
  const noisy = (factor) => ({
    initializers: { factor: f32(factor) },
    outputs: ['scale_out'],
    nodes: [
      step('RandomNormal', [], 'noise', { shape: [4] }),
      step('Add', ['x', 'noise_out'], 'add'),
      step('Mul', ['add_out', 'factor'], 'scale'),
    ],
  });
  const { nodes, notes } = await compare(await traceOf(noisy(1.01)), await traceOf(noisy(1)));
  assert.deepEqual(
    nodes.map(({ name }) => name),
    ['scale'],
  );
  assert.match(notes.join(), /Random.*"noise_out"/);
});

test('a fused run is compared node by node, and its values point to its own steps', async () => {
  const layer = (weight) => ({
    initializers: { w: f32([[[weight]]]) },
    outputs: ['relu_out'],
    nodes: [step('Conv', ['x', 'w'], 'conv'), step('Relu', ['conv_out'], 'relu')],
  });
  const inputs = { x: f32([[[1, -2, 3]]]) };
  const [run, { program }] = [await traced(layer(2), inputs, { fused: true }), await traced(layer(1), inputs)];
  const { culprit, values } = await compareRun(run, { kind: 'model', name: 'sound.onnx', program });
  assert.deepEqual([culprit.name, culprit.suspects, values.length], ['conv', 1, 2]);
  for (const { step: index, sources } of values) assert.ok(run.trace.steps[index].sources.includes(sources[0]));
});

test('every reference is compared or listed as unused', async () => {
  const trace = await traceOf(twoPaths(1, 1));
  const { values, unused, culprit } = await compare(trace, {
    x: f32([9, 9, 9, 9]),
    b: f32(1),
    quiet_out: f32([9, 9, 9, 9]),
    typo: x,
  });
  assert.deepEqual(
    values.map(({ name, op, past }) => [name, op, past]),
    [
      ['x', 'Input', true],
      ['b', 'Constant', false],
      ['quiet_out', 'Mul', true],
    ],
  );
  assert.deepEqual([unused, culprit], [['typo'], null]);
});

/** Two blocks with a shared activation, whose BatchNorm is folded away, and a gate that divides. */
function exported(exporter, divisor) {
  const parts = [
    ['Conv', '/blocks/blocks.0/conv/Conv', ['blocks', 'blocks.0', 'blocks.0.bn'], ['onnx::Conv_1', 'onnx::Conv_2']],
    ['Neg', '/blocks/blocks.0/act/Neg', ['blocks', 'blocks.0', 'blocks.0.act']],
    ['Abs', '/blocks/blocks.0/Abs', ['blocks', 'blocks.0']],
    ['Neg', '/blocks/blocks.0/act_1/Neg', ['blocks', 'blocks.0', 'blocks.0.act']],
    ['Div', '/gate/Div', ['gate'], ['divisor']],
    ['Abs', '/head/Abs', ['head']],
  ];
  // The dynamo exporter's names for values can be those of modules.
  const names = parts.map(([, name], index) =>
    exporter === 'dynamo' ? ['gate', 'a', 'b', 'c', 'div'][index] : `${name}_output_0`,
  );
  names[5] = 'y';
  const nodes = parts.map(([op, name, modules, weights = []], index) => {
    const scopes = { key: 'pkg.torch.onnx.name_scopes', value: `['', '${modules.join("', '")}', 'op']` };
    const plain = node(op, [names[index - 1] ?? 'x', ...weights], [names[index]], {}, name);
    return exporter === 'dynamo' ? { ...plain, name: `node_${op}_${index}`, metadata_props: [scopes] } : plain;
  });
  const initializers = { 'onnx::Conv_1': f32([[[2]]]), 'onnx::Conv_2': f32([1]), divisor: f32(divisor) };
  return { nodes, initializers, outputs: ['y'] };
}

for (const exporter of ['torchscript', 'dynamo']) {
  test(`forward hooks find their values in a ${exporter} export, live or saved`, async () => {
    const signal = (...numbers) => f32([[numbers]]);
    const hooks = {
      'blocks.0.conv': signal(1, 2),
      'blocks.0.bn': signal(3, 5),
      'blocks.0.act': signal(-3, -5),
      'blocks.0': signal(-3, -5),
      gate: signal(-1.5, -2.5),
      head: signal(1.5, 2.5),
    };
    const run = await traced(exported(exporter, 4), { x: signal(1, 2) });
    for (const trace of [run.trace, await openTrace((await saveTrace(run)).blob)]) {
      const { values, unused, culprit } = await compare(trace, hooks);
      assert.deepEqual(
        values.map(({ reference, past }) => [reference, past]),
        Object.keys(hooks)
          .slice(1)
          .map((name) => [name, ['gate', 'head'].includes(name)]),
      );
      assert.deepEqual([unused, culprit.op], [['blocks.0.conv'], 'Div']);
    }
  });
}

test('a comparison frees what it took, also when it is cancelled', async () => {
  const sides = [await traceOf(twoPaths(3, 1.02)), await traceOf(twoPaths(1, 1))];
  await compare(...sides);
  const { allocatedBytes } = await engineInfo();
  for (const share of [0.1, 0.35, 0.46]) {
    const controller = new AbortController();
    const onProgress = ({ done, total }) => done / total > share && controller.abort();
    await assert.rejects(compare(...sides, { signal: controller.signal, onProgress }), { code: 'aborted' });
  }
  assert.equal((await compare(...sides)).culprit.name, 'quiet');
  assert.ok((await engineInfo()).allocatedBytes <= allocatedBytes);
});
