import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { bool, f32, float, graph, i64, model, node } from '../support/onnx.mjs';
import { assertClose, operatorTable, runModel } from '../support/operator-table.mjs';

const constant = (name, value) => node('Constant', [], [name], { value });
const giving = (value) => graph({ nodes: [constant('r', value)], outputs: ['r'] });
const computing = (op, inputs, initializers) =>
  graph({ nodes: [node(op, inputs, ['r'])], outputs: ['r'], initializers });
const loopBody = (nodes, outputs, inputs = ['v']) => graph({ nodes, inputs: ['i', 'go', ...inputs], outputs });

async function check(fields, feeds, expected) {
  const bytes = model({ inputs: feeds, outputs: ['y'], ...fields });
  for (const optimize of [true, false]) assertClose(await runModel(bytes, feeds, { optimize }), expected);
}

const branches = { then_branch: giving(f32([1, 2])), else_branch: giving(f32([[3]])) };
operatorTable('If', [
  { name: 'true', opset: [1, 11, 25], attributes: branches, inputs: [bool(true)], outputs: [f32([1, 2])] },
  { name: 'false, with another rank', opset: 11, attributes: branches, inputs: [bool([false])], outputs: [f32([[3]])] },
  { name: 'two conditions', opset: 13, attributes: branches, inputs: [bool([true, true])], error: /single bool/ },
]);

const sum = { body: loopBody([node('Add', ['v', 'v'], ['w'])], ['go', 'w', 'v']) };
const whileSmall = {
  body: loopBody(
    [node('Add', ['v', 'v'], ['w']), constant('ten', f32(10)), node('Less', ['w', 'ten'], ['on'])],
    ['on', 'w'],
  ),
};
operatorTable('Loop', [
  {
    name: 'counts',
    opset: [7, 13, 25],
    attributes: sum,
    inputs: [i64(3), undefined, f32([1, 2])],
    outputs: [
      f32([8, 16]),
      f32([
        [1, 2],
        [2, 4],
        [4, 8],
      ]),
    ],
  },
  {
    name: 'runs while true',
    opset: 16,
    attributes: whileSmall,
    inputs: [undefined, bool(true), f32(3)],
    outputs: [f32(12)],
  },
  {
    name: 'stops at the count first',
    opset: 16,
    attributes: whileSmall,
    inputs: [i64([1]), bool([true]), f32(3)],
    outputs: [f32(6)],
  },
  { name: 'starts false', opset: 16, attributes: whileSmall, inputs: [i64(5), bool(false), f32(3)], outputs: [f32(3)] },
  {
    name: 'a negative count',
    opset: 16,
    attributes: whileSmall,
    inputs: [i64(-1), undefined, f32(3)],
    outputs: [f32(3)],
  },
  {
    name: 'a size grows, and Shape follows it',
    opset: 16,
    inputs: [i64(3), undefined, f32([7])],
    attributes: {
      body: loopBody([node('Concat', ['v', 'v'], ['w'], { axis: 0 }), node('Shape', ['v'], ['s'])], ['go', 'w', 's']),
    },
    outputs: [f32(Array(8).fill(7)), i64([[1], [2], [4]])],
  },
  {
    name: 'a rank grows',
    opset: 11,
    inputs: [i64(3), undefined, f32([7])],
    outputs: [f32([[[[7]]]])],
    attributes: { body: loopBody([node('Unsqueeze', ['v'], ['w'], { axes: [0] })], ['go', 'w']) },
  },
  {
    name: 'values rotate',
    opset: 16,
    inputs: [i64(2), undefined, f32([1]), f32([2]), f32([3, 3])],
    outputs: [f32([3, 3]), f32([1]), f32([2])],
    attributes: { body: loopBody([], ['go', 'b', 'c', 'a'], ['a', 'b', 'c']) },
  },
  {
    name: 'scans the step number',
    opset: 16,
    attributes: { body: loopBody([], ['go', 'i'], []) },
    inputs: [i64(3), undefined],
    outputs: [i64([0, 1, 2])],
  },
  {
    name: 'a body with too few inputs',
    opset: 16,
    attributes: sum,
    inputs: [i64(1), undefined, f32(1), f32(1)],
    error: /3 inputs, but is given 4/,
  },
]);

const running = {
  body: graph({ nodes: [node('Add', ['s', 'x'], ['t'])], inputs: ['s', 'x'], outputs: ['t', 't'] }),
  num_scan_inputs: 1,
};
const square = f32([
  [1, 2],
  [3, 4],
]);
operatorTable('Scan', [
  {
    name: 'along rows',
    opset: [9, 25],
    attributes: running,
    inputs: [f32([0, 0]), square],
    outputs: [
      f32([4, 6]),
      f32([
        [1, 2],
        [4, 6],
      ]),
    ],
  },
  {
    name: 'backwards along columns',
    opset: 11,
    inputs: [f32([0, 0]), square],
    outputs: [
      f32([3, 7]),
      f32([
        [3, 2],
        [7, 4],
      ]),
    ],
    attributes: {
      ...running,
      scan_input_axes: [-1],
      scan_input_directions: [1],
      scan_output_axes: [1],
      scan_output_directions: [1],
    },
  },
  {
    name: 'a batch of lengths, reversed',
    opset: 8,
    attributes: { ...running, directions: [1] },
    inputs: [
      i64([2, 0, 3]),
      f32([0, 5, 0]),
      f32([
        [1, 2, 4],
        [1, 2, 4],
        [1, 2, 4],
      ]),
    ],
    outputs: [
      f32([3, 5, 7]),
      f32([
        [2, 3, 0],
        [0, 0, 0],
        [4, 6, 7],
      ]),
    ],
  },
  {
    name: 'a length too long',
    opset: 8,
    attributes: running,
    inputs: [i64([3, 1]), f32([0, 0]), square],
    error: /length 3 is outside/,
  },
  {
    name: 'an axis out of range',
    opset: 16,
    attributes: { ...running, scan_input_axes: [2] },
    inputs: [f32([0, 0]), square],
    error: /axis/,
  },
]);

const pairwise = { body: graph({ nodes: [node('Add', ['a', 'b'], ['c'])], inputs: ['a', 'b'], outputs: ['c'] }) };
operatorTable('SequenceMap', [
  {
    name: 'with a tensor',
    opset: 17,
    attributes: pairwise,
    inputs: [[f32([1, 2]), f32(3)], f32(10)],
    outputs: [[f32([11, 12]), f32(13)]],
  },
  { name: 'empty', opset: 17, attributes: pairwise, inputs: [[], f32(10)], outputs: [[]] },
  {
    name: 'unequal lengths',
    opset: 17,
    attributes: pairwise,
    inputs: [[f32(1), f32(2)], [f32(1)]],
    error: /differ in length/,
  },
]);

test('a loop of no steps gives empty scan outputs', () =>
  check(
    { nodes: [node('Loop', ['n', '', 'x'], ['y', 'z'], sum)], outputs: ['y', 'z'] },
    { n: i64(0), x: f32([1, 2]) },
    [f32([1, 2]), f32([], [0, 2])],
  ));

test('a long loop builds a sequence, and each length it passed through stays as it was', async () => {
  const body = loopBody([node('SequenceInsert', ['v', 'i'], ['w'])], ['go', 'w']);
  const nodes = [
    node('SequenceEmpty', [], ['none'], { dtype: 7 }),
    node('Loop', ['n', '', 'none'], ['built'], { body }),
    node('SequenceInsert', ['built', 'a'], ['left']),
    node('SequenceInsert', ['built', 'b'], ['right']),
    node('SequenceAt', ['left', 'n'], ['y']),
    node('SequenceAt', ['right', 'n'], ['z']),
    node('SequenceLength', ['built'], ['length']),
  ];
  await check({ nodes, outputs: ['y', 'z', 'length'] }, { n: i64(50_000), a: i64(-1), b: i64(-2) }, [
    i64(-1),
    i64(-2),
    i64(50_000),
  ]);
});

test('an If inside a Loop reads every enclosing scope', () => {
  const choice = node('If', ['first'], ['w'], {
    then_branch: computing('Add', ['v', 'x']),
    else_branch: computing('Mul', ['v', 'k']),
  });
  const body = loopBody([constant('one', i64(1)), node('Less', ['i', 'one'], ['first']), choice], ['go', 'w']);
  return check(
    { nodes: [node('Loop', ['n', '', 'x'], ['y'], { body })], initializers: { k: f32(10) } },
    { n: i64(3), x: f32([1, 2]) },
    [f32([200, 400])],
  );
});

test('inner names shadow outer ones and do not leak', async () => {
  const body = loopBody([node('Add', ['x', 'x'], ['w'])], ['go', 'w'], ['x']);
  const shadowing = computing('Neg', ['x'], { x: f32(5) });
  const nodes = [
    node('Loop', ['n', '', 'start'], ['y'], { body }),
    node('If', ['c'], ['z'], { then_branch: shadowing, else_branch: shadowing }),
    node('Neg', ['x'], ['r']),
  ];
  const feeds = { n: i64(2), start: f32(1), x: f32(100) };
  const expected = [f32(4), f32(-5), f32(-100)];
  await check({ nodes, outputs: ['y', 'z', 'r'] }, { ...feeds, c: bool(true) }, expected);
  await check({ nodes, outputs: ['y', 'z', 'r'], initializers: { c: bool(true) } }, feeds, expected);
});

for (const [op, inputs] of [
  ['Reshape', ['x', 'seven']],
  ['MatMul', ['x', 'wide']],
  ['Gemm', ['x', 'x']],
  ['Conv', ['x', 'x']],
]) {
  test(`a branch whose ${op} does not fit fails only when it is taken`, async () => {
    const choice = node('If', ['c'], ['y'], {
      then_branch: computing('Neg', ['x']),
      else_branch: computing(op, inputs),
    });
    const fields = { nodes: [choice], initializers: { seven: i64([7]), wide: f32([[1, 2, 3]]) } };
    const feeds = { c: bool(true), x: f32([1, 2]) };
    await check(fields, feeds, [f32([-1, -2])]);
    await assert.rejects(check(fields, { ...feeds, c: bool(false) }), {
      code: 'invalid-input',
      message: new RegExp(`^${op} `),
    });
  });
}

test('an If on a known shape is inlined', async () => {
  const nodes = [
    node('Size', ['x'], ['size']),
    node('Equal', ['size', 'two'], ['c']),
    node('If', ['c'], ['y'], { then_branch: computing('Neg', ['x']), else_branch: computing('Abs', ['x']) }),
  ];
  const loaded = await load(
    model({ nodes, inputs: { x: f32([1, 2]) }, outputs: ['y'], initializers: { two: i64(2) } }),
  );
  const text = await (await loaded.convert()).ir();
  assert.match(text, /Neg/);
  assert.doesNotMatch(text, /If|Abs/);
});

test('an endless loop on constants converts, and its run can be aborted', async () => {
  const nodes = [node('Loop', ['', '', 'x'], ['y'], { body: loopBody([], ['go', 'v']) })];
  const program = await (await load(model({ nodes, outputs: ['y'], initializers: { x: f32(1) } }))).convert();
  await assert.rejects(program.run({}, { signal: AbortSignal.timeout(20) }), { code: 'aborted' });
});

const local = (name, nodes, rest) => ({
  name,
  domain: 'local',
  input: ['a'],
  output: ['b'],
  node: nodes,
  opset_import: [
    { domain: '', version: 21 },
    { domain: 'local', version: 1 },
  ],
  ...rest,
});
const forwarded = (name) => ({ type: 'FLOAT', ref_attr_name: name });
const leaky = (input, output) => node('LeakyRelu', [input], [output], { alpha: forwarded('slope') });
const calling = (functions, nodes) => ({
  functions,
  nodes,
  opsets: { local: 1 },
  outputs: nodes.map(({ output }) => output[0]),
});

test('a function takes an attribute from the call, its own default or the operator', () => {
  const functions = [
    local('Defaulted', [leaky('a', 'b')], { attribute_proto: [{ name: 'slope', ...float(3) }] }),
    local('Bare', [leaky('a', 'b')], { attribute: ['slope'] }),
    local('Outer', [node('local:Defaulted', ['a'], ['b'], { slope: forwarded('k') })], { attribute: ['k'] }),
  ];
  const calls = [['Defaulted', { slope: float(2) }], ['Defaulted'], ['Bare'], ['Outer', { k: float(5) }], ['Outer']];
  const nodes = calls.map(([name, attributes], index) => node(`local:${name}`, ['x'], [`y${index}`], attributes));
  return check(
    calling(functions, nodes),
    { x: f32(-1) },
    [-2, -3, -0.01, -5, -3].map((value) => f32(value)),
  );
});

test('a call picks its overload', () => {
  const functions = ['Neg', 'Abs'].map((op) => local('F', [node(op, ['a'], ['b'])], { overload: op }));
  const nodes = ['Abs', 'Neg'].map((overload) => ({ ...node('local:F', ['x'], [overload]), overload }));
  return check(calling(functions, nodes), { x: f32([1, -2]) }, [f32([1, 2]), f32([-1, 2])]);
});

test('an attribute is forwarded into a subgraph of a function', () => {
  const body = loopBody([leaky('v', 'w')], ['go', 'w']);
  const functions = [
    local('Twice', [constant('n', i64(2)), node('Loop', ['n', '', 'a'], ['b'], { body })], { attribute: ['slope'] }),
  ];
  return check(calling(functions, [node('local:Twice', ['x'], ['y'], { slope: float(3) })]), { x: f32(-1) }, [f32(-9)]);
});

test('a scan of no steps keeps its state and the shape of its parts', () =>
  check(
    { nodes: [node('Scan', ['s', 'x'], ['y', 'z'], running)], outputs: ['y', 'z'] },
    { s: f32([1, 2]), x: f32([], [0, 2]) },
    [f32([1, 2]), f32([], [0, 2])],
  ));
