// No rewrite may change an answer: by rounding more than the file says, by showing two readers of one value different
// numbers, or by reordering arithmetic in front of a reader that jumps.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { cast, toFloat32 } from 'onnxlens';
import { graphBuilder } from '../support/graph-builder.mjs';
import { bool, dataType, f32, graph, i8, model, node } from '../support/onnx.mjs';
import { runBothWays } from '../support/optimiser.mjs';
import { positive, signed } from '../support/samples.mjs';

/** `build(op, to)` returns the outputs, which come back in order. `to(type, x)` adds a Cast. */
async function run(feeds, build) {
  const { op, nodes, initializers } = graphBuilder();
  const outputs = [build(op, (type, x) => op('Cast', [x], { to: dataType(type) }))].flat();
  const result = await runBothWays(model({ nodes, initializers, inputs: feeds, outputs }), feeds);
  const inOrder = (values) => outputs.map((name) => values[name]);
  return { ...result, wanted: inOrder(result.wanted), found: inOrder(result.found) };
}

function assertNear(found, wanted, tolerance) {
  const [a, b] = [toFloat32(found), toFloat32(wanted)];
  b.forEach((value, index) => assert.ok(Math.abs(a[index] - value) <= tolerance, `${a[index]} is not near ${value}`));
}

const masks = {
  'a finite mask that float16 cannot hold': [f32(Array(4).fill(-1e9), [1, 4])],
  'a large bias with small differences': [f32([5000.25, 5001.5, 5000.75, 4999.5], [1, 4])],
  'two biases that cancel': [f32([70000, 70001, 70002, 70003], [1, 4]), f32(Array(4).fill(-70000), [1, 4])],
};
for (const type of ['float16', 'bfloat16']) {
  for (const [name, biases] of Object.entries(masks)) {
    test(`${type} attention keeps ${name} in float32`, async () => {
      const [q, k, v] = await Promise.all([signed(4, 4), signed(4, 4), signed(4, 4)].map((x) => cast(x, type)));
      const { wanted, found, operators } = await run({ q, k, v }, (op, to) => {
        const scores = biases.reduce((sum, bias) => op('Add', [sum, bias]), to('float32', op('MatMul', ['q', 'k'])));
        return op('MatMul', [to(type, op('Softmax', [scores])), 'v']);
      });
      assert.deepEqual(
        operators.filter((op) => op !== 'Transpose'),
        ['Attention'],
      );
      assertNear(found[0], wanted[0], 0.02);
    });
  }

  test(`a ${type} bias is not scaled or merged in ${type}`, async () => {
    const [x, w, large, eight] = await Promise.all(
      [f32([[1, 1]]), f32([[-30000], [-30000]]), f32([60000]), f32(8)].map((value) => cast(value, type)),
    );
    const { wanted, found } = await run({ x, w }, (op) => [
      op('Mul', [op('Gemm', ['x', 'w', large]), eight]),
      op('Add', [op('Gemm', ['x', 'w', large]), large]),
    ]);
    assert.deepEqual(found, wanted);
  });

  test(`a ${type} gate that something else reads is not fused away`, async () => {
    const x = await cast(signed(64), type);
    const { wanted, found } = await run({ x }, (op) => {
      const gate = op('Sigmoid', ['x']);
      return [gate, op('Mul', ['x', gate])];
    });
    assert.deepEqual(found, wanted);
  });

  test(`a ${type} value that is both an output and an operand is one number`, async () => {
    const [x, w] = await Promise.all([signed(4, 16), signed(16, 16)].map((value) => cast(value, type)));
    const { wanted, found } = await run({ x }, (op, to) => {
      const y = op('MatMul', ['x', w]);
      return [op('Transpose', [y]), to('float32', y)];
    });
    assert.deepEqual(found, wanted);
  });
}

// Every sum is a multiple of 41, and for most of them `sum * (1 / 41)` falls short of the whole number.
const multiples = f32(Array.from({ length: 64 }, (_, row) => [40 * (row + 1), row + 1]));
const ones = f32(Array(32).fill(1), [2, 16]);
const divisors = f32(Array(16).fill(41));
const quotients = {
  'a number': (op) => op('Div', [op('MatMul', ['x', ones]), 41]),
  'a row': (op) => op('Div', [op('MatMul', ['x', ones]), divisors]),
  'a row, after a bias': (op) => op('Div', [op('Add', [op('MatMul', ['x', ones]), divisors]), divisors]),
  'a number, after a convolution': (op) =>
    op('Div', [op('Conv', [op('Reshape', ['x', [64, 2, 1, 1]]), f32(ones.data, [16, 2, 1, 1])]), 41]),
  'a number, with 8-bit weights': (op) =>
    op('Div', [op('MatMul', ['x', op('DequantizeLinear', [i8(ones.data, ones.dims), 1])]), 41]),
};
const floorIn = (input) => graph({ nodes: [node('Floor', [input], ['inner'])], outputs: ['inner'] });
const readers = {
  Floor: (op, y) => op('Floor', [y]),
  'Ceil of the negative': (op, y) => op('Ceil', [op('Neg', [y])]),
  'a Cast to integers, after a Reshape': (op, y, to) => to('int32', op('Reshape', [y, [-1]])),
  'a comparison': (op, y) => op('GreaterOrEqual', [y, 4]),
  Mod: (op, y) => op('Mod', [y, 2], { fmod: 1 }),
  'Floor in a branch': (op, y) => op('If', ['flag'], { then_branch: floorIn(y), else_branch: floorIn(y) }),
};
for (const [divisor, quotient] of Object.entries(quotients)) {
  test(`a product over ${divisor} is exact for a reader that jumps, and folded for any other`, async () => {
    for (const [name, reader] of Object.entries(readers)) {
      const { wanted, found } = await run({ x: multiples, flag: bool(1) }, (op, to) => reader(op, quotient(op), to));
      assert.deepEqual(found, wanted, name);
    }
    const { operators } = await run({ x: multiples }, (op) => op('Floor', [op('Exp', [op('Neg', [quotient(op)])])]));
    assert.ok(!operators.includes('Div'), operators.join(' '));
  });
}

test('an Elu does not keep a scale from being folded', async () => {
  const { operators } = await run({ x: multiples }, (op) => op('Elu', [quotients['a row'](op)]));
  assert.ok(!operators.includes('Div'), operators.join(' '));
});

test('random graphs of mixed precision give the same comparisons, ranks and choices', async () => {
  const pick = (choices) => choices[Math.floor((positive(1).data[0] - 0.25) * choices.length) % choices.length];
  const types = ['float16', 'bfloat16', 'float32'];
  for (let round = 0; round < 150; round++) {
    const type = types[round % 3];
    const [x, w, row, number] = await Promise.all(
      [signed(8, 8), signed(8, 8), positive(8), positive()].map((value) => cast(value, type)),
    );
    const { wanted, found, ir } = await run({ x }, (op, to) => {
      const steps = [
        (a) => op(pick(['Add', 'Sub', 'Mul', 'Div']), [a, pick([row, number])]),
        (a, b) => op(pick(['Add', 'Sub', 'Mul', 'Max']), [a, b]),
        (a) => op(pick(['Relu', 'Neg', 'Abs', 'Transpose']), [a]),
        (a) => to(type, op('Mul', [to('float32', a), 1.1])),
        (a) => to(type, to(pick(types), a)),
        (a, b) => op('Slice', [op('Concat', [b, a], { axis: 0 }), [4], [12], [0]]),
        (a, b) => op('Where', [op('Greater', [a, b]), a, b]),
        (a, b) => op('Sub', [a, op('ReduceMax', [b, [1]])]),
        (a) => op('TopK', [a, [8]], {}, 2)[0],
      ];
      const values = [op('MatMul', ['x', w])];
      for (let count = 0; count < 5; count++) values.push(pick(steps)(values.at(-1), pick(values)));
      const y = values.at(-1);
      const [best, places] = op('TopK', [y, [3]], {}, 2);
      const isKept = op('GreaterOrEqual', [y, op('Slice', [best, [2], [3], [1]])]);
      const scaled = op('Floor', [op('Div', [pick(values), number])]);
      return [places, isKept, op('Where', [isKept, y, number]), scaled, op('Equal', [y, pick(values)])];
    });
    assert.deepEqual(found, wanted, ir);
  }
});
