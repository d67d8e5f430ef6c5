// Small models for the tests of shrink, and an error measure that owes nothing to the product's.
import { f32, graph, i64, model, node } from '../support/onnx.mjs';
import { signed } from '../support/samples.mjs';

export const floats = (...dims) => ({ type: 'float32', dims });
export const several = (count, make) => Array.from({ length: count }, (_, index) => make(index));

export function scaled({ data, dims }, factor) {
  return f32(
    data.map((value) => value * factor),
    dims,
  );
}

export function transposed({ data, dims: [rows, columns] }) {
  return f32(
    data.map((_, index) => data[(index % rows) * columns + Math.floor(index / rows)]),
    [columns, rows],
  );
}

export function normRatio(actual, expected) {
  const difference = expected.data.reduce((sum, value, index) => sum + (actual.data[index] - value) ** 2, 0);
  return Math.sqrt(difference / expected.data.reduce((sum, value) => sum + value ** 2, 0));
}

/** The sum of two products, of which `loud` makes nearly all of the output. */
export const unevenLayers = model({
  opset: 13,
  nodes: [
    node('MatMul', ['x', 'loud'], ['a'], {}, 'first'),
    node('MatMul', ['x', 'quiet'], ['b'], {}, 'second'),
    node('Add', ['a', 'b'], ['y']),
  ],
  inputs: { x: floats('batch', 128) },
  outputs: { y: floats('batch', 128) },
  initializers: { quiet: scaled(signed(128, 128), 0.01), loud: signed(128, 128) },
});
export const unevenSamples = (count) => several(count, () => ({ x: signed(4, 128) }));

/** A run takes minutes, so shrinking it ends only by being cancelled. */
export const slowLayer = model({
  opset: 13,
  nodes: [
    node('Loop', ['turns', '', 'x'], ['y'], {
      body: graph({
        nodes: [node('Identity', ['going'], ['goes_on']), node('MatMul', ['before', 'w'], ['after'])],
        inputs: { turn: { type: 'int64', dims: [] }, going: { type: 'bool', dims: [] }, before: floats(512, 128) },
        outputs: { goes_on: { type: 'bool', dims: [] }, after: floats(512, 128) },
      }),
    }),
  ],
  inputs: { x: floats(512, 128) },
  outputs: { y: floats(512, 128) },
  initializers: { w: signed(128, 128), turns: i64([500_000], []) },
});

const table = signed(100, 64);

/** Looks tokens up, and scores them with the same table in three ways. */
export const tiedTable = model({
  opset: 14,
  nodes: [
    node('Gather', ['table', 'ids'], ['embedded']),
    node('MatMul', ['embedded', 'head'], ['by_copy']),
    node('Transpose', ['table'], ['turned'], { perm: [1, 0] }),
    node('MatMul', ['embedded', 'turned'], ['by_transpose']),
    node('Gemm', ['embedded', 'table'], ['by_gemm'], { transB: 1, alpha: 0.5 }),
  ],
  inputs: { ids: { type: 'int64', dims: ['length'] } },
  outputs: { by_copy: floats('length', 100), by_transpose: floats('length', 100), by_gemm: floats('length', 100) },
  initializers: { table, head: transposed(table) },
});
export const tokenSamples = (count) => several(count, (index) => ({ ids: i64([index, (7 * index + 3) % 100, -1]) }));
