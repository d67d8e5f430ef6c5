// Sizes that are symbols must survive the arithmetic that exporters do on shapes, or no later pass can use them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { f32, i64, model, node } from '../support/onnx.mjs';
import { assertClose, runModel } from '../support/operator-table.mjs';
import { runBothWays } from '../support/optimiser.mjs';

const feeds = {
  x: f32([
    [1, 2, 3],
    [4, 5, 6],
  ]),
  row: f32([[10, 20, 30]]),
};
const inputs = { x: { type: 'float32', dims: ['batch', 'length'] }, row: { type: 'float32', dims: [1, 3] } };
const initializers = {
  zero: i64(0),
  one: i64(1),
  start: i64([0]),
  end: i64([2n ** 63n - 1n]),
  ones: i64([1, 1]),
  minus: i64([-1, -1]),
  half: f32(0.5),
};

function check(name, nodes, expected, inspect) {
  test(name, async () => {
    const bytes = model({ nodes: [node('Shape', ['x'], ['shape']), ...nodes], inputs, initializers, outputs: ['y'] });
    const { found, ir } = await runBothWays(bytes, feeds);
    assertClose(found.y, expected);
    inspect(ir);
  });
}

const halves = f32([
  [1.5, 2.5, 3.5],
  [4.5, 5.5, 6.5],
]);
const hasNoExpand = (text) => assert.doesNotMatch(text, /= Expand/);
const hasExpand = (text) => assert.match(text, /= Expand/);

check('an operator that broadcasts needs no Expand', [node('Add', ['x', 'half'], ['y'])], halves, hasNoExpand);

check(
  'an Expand to the shape of the other operand is dropped',
  [node('Expand', ['half', 'shape'], ['wide']), node('Add', ['x', 'wide'], ['y'])],
  halves,
  hasNoExpand,
);

check(
  "so is PyTorch's, which looks for sizes of -1",
  [
    node('Equal', ['shape', 'minus'], ['kept']),
    node('Where', ['kept', 'ones', 'shape'], ['sizes']),
    node('Expand', ['half', 'sizes'], ['wide']),
    node('Add', ['wide', 'x'], ['y']),
  ],
  halves,
  hasNoExpand,
);

check(
  'a Slice of a whole axis keeps its symbol',
  [
    node('Slice', ['x', 'start', 'end'], ['whole']),
    node('Expand', ['half', 'shape'], ['wide']),
    node('Add', ['whole', 'wide'], ['y']),
  ],
  halves,
  hasNoExpand,
);

check(
  'a Range up to a size has that size',
  [node('Gather', ['shape', 'one'], ['length']), node('Range', ['zero', 'length', 'one'], ['y'])],
  i64([0, 1, 2]),
  (text) => assert.match(text, /int64\[length\]/),
);

check(
  'an Expand that enlarges the result stays',
  [node('Expand', ['half', 'shape'], ['wide']), node('Mul', ['row', 'wide'], ['y'])],
  f32([
    [5, 10, 15],
    [5, 10, 15],
  ]),
  hasExpand,
);

check(
  'of two Expands to one shape, one stays',
  [node('Expand', ['half', 'shape'], ['wide']), node('Add', ['wide', 'wide'], ['y'])],
  f32([
    [1, 1, 1],
    [1, 1, 1],
  ]),
  hasExpand,
);

test("the heads of attention's result are not taken for the query's, since one head broadcasts", async () => {
  const [query, key] = [f32([1, 2], [1, 1, 1, 2]), f32([1, 2, 3, 4], [1, 2, 1, 2])];
  const nodes = [
    node('Attention', ['query', 'key', 'key'], ['result']),
    node('Shape', ['result'], ['shape']),
    node('Neg', ['shape'], ['y']),
  ];
  const bytes = model({
    opset: 23,
    nodes,
    inputs: { query: { type: 'float32', dims: [1, 'heads', 1, 2] }, key },
    outputs: ['y'],
  });
  assert.deepEqual(await runModel(bytes, { query, key }), [i64([-1, -2, -1, -2])]);
});
