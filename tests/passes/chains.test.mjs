// A chain rounds each step to its own type, so it must give the very bits of the nodes that it replaces.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { cast, load } from 'onnxlens';
import { graphBuilder } from '../support/graph-builder.mjs';
import { dataType, f32, model } from '../support/onnx.mjs';
import { runBothWays } from '../support/optimiser.mjs';
import { positive, signed } from '../support/samples.mjs';

async function fusedOperators(feeds, build) {
  const { op, nodes, initializers } = graphBuilder();
  const outputs = [build(op, (type, x) => op('Cast', [x], { to: dataType(type) }))].flat();
  const { wanted, found, ir } = await runBothWays(model({ nodes, initializers, inputs: feeds, outputs }), feeds);
  assert.deepEqual(found, wanted, ir);
  return Array.from(ir.matchAll(/= (\w+)\(.*?\)(?: steps=(\S+))?/g), ([, name, steps]) => steps ?? name).join(' ');
}

const x = signed(3, 5, 700);

test('a chain takes broadcasts, casts and values that it reads twice', async () => {
  const operators = await fusedOperators({ x }, (op, to) => {
    const wave = op('Sin', [op('Mul', ['x', signed(5, 1)])]);
    const sum = op('Add', ['x', op('Mul', [wave, wave])]);
    return to('uint8', op('Where', [op('Less', [sum, 0]), 0, op('Mul', [sum, 100])]));
  });
  assert.match(operators, /^Mul\+Sin\+Mul\+Add\+\w+\+\w+\+Where\+Cast$/);
});

test('steps that one loop does together keep their bits', async () => {
  const special = [0, -0, 1, -1, 0.5, Infinity, -Infinity, NaN];
  const [a, b] = [1, 8].map((period) =>
    f32(Array.from({ length: 1031 }, (_, index) => special[Math.floor(index / period) % special.length])),
  );
  for (const comparison of ['Less', 'LessOrEqual', 'Equal', 'Greater', 'GreaterOrEqual']) {
    const selected = (op) => op('Where', [op(comparison, ['a', 'b']), 'a', 7]);
    assert.equal(await fusedOperators({ a, b }, selected), `${comparison}+Where`);
  }
  const clamped = (op) => op('Min', ['b', op('Max', ['a', 'low'])]);
  for (const type of ['float32', 'float64', 'int64', 'uint8']) {
    const feeds = { a: await cast(a, type), b: await cast(b, type), low: await cast(f32(0), type) };
    assert.equal(await fusedOperators(feeds, clamped), 'Max+Min');
  }
});

test('a value that something else reads, or that is broadcast, stays apart', async () => {
  const shared = (op, y = op('Exp', [op('Neg', ['x'])])) => [y, op('Abs', [op('Log', [y])])];
  assert.equal(await fusedOperators({ x }, (op) => shared(op)), 'Neg+Exp Log+Abs');
  const gated = (op) => op('Abs', [op('Mul', ['x', op('Exp', ['gate'])])]);
  assert.equal(await fusedOperators({ x, gate: signed(5, 1) }, gated), 'Exp Mul+Abs');
});

test('a chain with too many steps or operands is cut', async () => {
  const longSum = (op) => Array.from({ length: 40 }).reduce((sum) => op('Neg', [op('Add', [sum, signed(700)])]), 'x');
  assert.ok((await fusedOperators({ x }, longSum)).split(' ').length < 8);
});

test('shapes that do not fit are blamed on their own node', async () => {
  const { op, nodes } = graphBuilder();
  const outputs = [op('Abs', [op('Add', [op('Neg', ['a']), 'b'])])];
  nodes.forEach((node) => (node.name = node.op_type));
  const inputs = { a: { type: 'float32', dims: ['n'] }, b: { type: 'float32', dims: ['m'] } };
  const program = await (await load(model({ nodes, inputs, outputs }))).convert();
  assert.match(await program.ir(), /steps=Neg\+Add\+Abs/);
  await assert.rejects(program.run({ a: signed(2), b: signed(3) }), { code: 'invalid-input', node: 'Add' });
});

test('random chains of every type and way of broadcasting keep their bits', async () => {
  const pick = (choices) => choices[Math.floor((positive(1).data[0] - 0.25) * choices.length) % choices.length];
  const types = ['float32', 'float16', 'float64', 'int8', 'uint8', 'int16', 'int32', 'int64', 'uint64'];
  for (let round = 0; round < 90; round++) {
    const dims = pick([
      [2, 3, 401],
      [700, 3],
      [5, 40, 2, 2],
      [1, 67],
    ]);
    const type = types[round % types.length];
    const operand = (shape) => cast({ ...signed(...shape), data: signed(...shape).data.map((v) => v * 90) }, type);
    const part = () => operand(dims.map((size) => pick([size, 1])).slice(pick([0, 0, 1])));
    const feeds = { x: await operand(dims), a: await part(), b: await part() };
    await fusedOperators(feeds, (op, to) => {
      const values = ['x'];
      const any = () => pick([...values, 'a', 'b']);
      const steps = [
        (y) =>
          op(
            pick(['Add', 'Sub', 'Mul', 'Min', 'Max']),
            pick([
              [y, any()],
              [any(), y],
            ]),
          ),
        (y) => op(pick(['Abs', 'Sign']), [y]),
        (y) => op('Where', [op(pick(['Less', 'GreaterOrEqual', 'Equal']), [y, any()]), any(), y]),
        (y) => to(type, to(pick(types), y)),
      ];
      for (let count = 0; count < 5; count++) values.push(pick(steps)(values.at(-1)));
      return values.at(-1);
    });
  }
});
