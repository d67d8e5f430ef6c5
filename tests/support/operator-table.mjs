// Runs tables of one-node cases through the built package.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { model, node } from './onnx.mjs';

/** Floats are compared at the tolerance of the official cases, all else exactly. */
export function assertClose(actual, expected, where = 'output') {
  if (Array.isArray(expected)) {
    assert.equal(actual.length, expected.length, `${where}: length`);
    return expected.forEach((item, index) => assertClose(actual[index], item, `${where}[${index}]`));
  }
  if (expected?.type !== 'float32' && expected?.type !== 'float64') {
    const plain = (value) => (value?.data ? { type: value.type, dims: [...value.dims], data: [...value.data] } : value);
    return assert.deepEqual(plain(actual), plain(expected), where);
  }
  assert.deepEqual([actual.type, [...actual.dims]], [expected.type, expected.dims], `${where}: type and shape`);
  expected.data.forEach((wanted, index) => {
    const found = actual.data[index];
    const agrees = Number.isFinite(wanted)
      ? Math.abs(found - wanted) <= 1e-7 + 1e-3 * Math.abs(wanted)
      : Object.is(found, wanted);
    assert.ok(agrees, `${where}[${index}] is ${found}, not ${wanted}`);
  });
}

/** Loads, converts and runs a model, and returns its outputs in order. */
export async function runModel(bytes, feeds = {}, options = {}) {
  const loaded = await load(bytes);
  try {
    const program = await loaded.convert(options);
    try {
      const outputs = await program.run(feeds);
      return loaded.outputs.map(({ name }) => outputs[name]);
    } finally {
      program.dispose();
    }
  } finally {
    loaded.dispose();
  }
}

// Each way takes another path: a planned run, folding, packed weights, inference from symbols, and from nothing.
const ways = {
  fed: { declare: (value) => value },
  constant: { isStored: () => true, declare: (value) => value },
  'weights constant, sizes unknown': {
    isStored: (index) => index > 0,
    declare: (value) => (value?.dims ? { type: value.type, dims: value.dims.map(() => null) } : value),
  },
  'ranks unknown, not optimised': {
    declare: (value) => (value?.dims ? { type: value.type } : value),
    options: { optimize: false },
  },
};

function caseModel(row, { isStored = () => false, declare }) {
  const feeds = {};
  const inputs = {};
  const initializers = {};
  const names = row.inputs.map((value, index) => {
    if (value === undefined) return '';
    const name = `x${index}`;
    if (value?.data && isStored(index)) initializers[name] = value;
    else [feeds[name], inputs[name]] = [value, declare(value)];
    return name;
  });
  const outputs = (row.outputs ?? [null]).map((value, index) => (value === undefined ? '' : `y${index}`));
  const nodes = [node(row.op, names, outputs, row.attributes, 'subject')];
  const { domain } = nodes[0];
  const versions = domain ? { opsets: { [domain]: row.opset } } : { opset: row.opset };
  return { feeds, bytes: model({ ...versions, nodes, inputs, initializers, outputs: outputs.filter(Boolean) }) };
}

/**
 * A row is `{ name, opset, attributes?, inputs, outputs }`, or has `error`, a pattern, in place of `outputs`. `opset`
 * may be a list. `undefined` leaves out an input or output. `op` is `Op` or `domain:Op`, and a row may have its own.
 */
export function operatorTable(op, rows) {
  for (const { opset: opsets, ...fields } of rows) {
    for (const opset of [opsets].flat()) {
      const row = { op, opset, ...fields };
      test(`${row.op} ${opset}: ${row.name}`, async () => {
        for (const [wayName, way] of Object.entries(ways)) {
          const built = caseModel(row, way);
          const run = runModel(built.bytes, built.feeds, way.options);
          if (row.error)
            await assert.rejects(run, { name: 'OnnxLensError', message: row.error, node: 'subject' }, wayName);
          else
            assertClose(
              await run,
              row.outputs.filter((value) => value !== undefined),
              wayName,
            );
        }
      });
    }
  }
}
