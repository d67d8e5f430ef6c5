// What spares a language model work: the last position alone, and caches that grow in place.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { engineInfo, load } from 'onnxlens';
import { graphBuilder } from '../support/graph-builder.mjs';
import { model } from '../support/onnx.mjs';
import { assertClose } from '../support/operator-table.mjs';
import { signed } from '../support/samples.mjs';

const floats = (...dims) => ({ type: 'float32', dims });
const int32 = (dims, ...values) => ({ type: 'int32', dims, data: Int32Array.from(values) });

async function open(inputs, write) {
  const { op, nodes, initializers } = graphBuilder();
  const outputs = [write(op)].flat();
  return {
    outputs,
    loaded: await load(model({ opset: 23, opsets: { 'com.microsoft': 1 }, nodes, inputs, initializers, outputs })),
  };
}

function lastRows({ type, dims, data }) {
  const [length, width] = dims.slice(-2);
  const isLast = (_, index) => Math.floor(index / width) % length === length - 1;
  return { type, dims: dims.with(-2, 1), data: data.filter(isLast) };
}

// Each has the operators that must end up with one position.
const heads = {
  'a norm, a product with a residual, and a cap': [
    ['LayerNormalization', 'MatMul'],
    (op) => {
      const product = op('MatMul', [op('LayerNormalization', ['x', signed(8)]), signed(8, 8)]);
      return op('Tanh', [op('Add', [product, 'x'])]);
    },
  ],
  'a product that is quantised over all positions': [
    ['MatMulInteger'],
    (op) => {
      const [quantised, scale, zero] = op('DynamicQuantizeLinear', ['x'], {}, 3);
      const weights = { type: 'int8', dims: [8, 3], data: Int8Array.from({ length: 24 }, (_, index) => index - 9) };
      return op('Mul', [op('Cast', [op('MatMulInteger', [quantised, weights, zero])], { to: 1 }), scale]);
    },
  ],
  'a norm over the positions too': [[], (op) => op('LayerNormalization', ['x', signed(8)], { axis: 1 })],
  'a product that sums over the positions': [
    [],
    (op) => op('MatMul', [op('Transpose', ['x'], { perm: [0, 2, 1] }), 'x']),
  ],
  'a product with a vector': [[], (op) => op('MatMul', ['x', signed(8)])],
};

for (const [name, [narrowed, write]] of Object.entries(heads)) {
  test(`lastPosition gives the last rows of ${name}`, async () => {
    const { loaded, outputs } = await open({ x: floats(2, 'length', 8) }, write);
    const feeds = { x: signed(2, 5, 8) };
    const wanted = Object.values(await (await loaded.convert()).run(feeds)).map(lastRows);
    for (const optimize of [false, true]) {
      const program = await loaded.convert({ lastPosition: outputs, optimize });
      assert.equal(program.outputs[0].dims.at(-2), 1);
      assertClose(Object.values(await program.run(feeds)), wanted);
      for (const op of optimize ? narrowed : [])
        assert.match(await program.ir(), new RegExp(`\\[2, 1, \\d\\] = ${op}\\(`));
    }
  });
}

test('lastPosition names what it cannot take', async () => {
  const { loaded, outputs } = await open({ x: floats('length', 8) }, (op) => [
    op('Relu', ['x']),
    op('MatMul', ['x', signed(8)]),
  ]);
  const refused = (lastPosition, message) =>
    assert.rejects(loaded.convert({ lastPosition }), { code: 'invalid-input', message });
  await refused(['logits'], /lastPosition names "logits".*the outputs are/);
  await refused([outputs[1]], /lastPosition.*at least two axes/);
  await refused(outputs[0], /lastPosition/);
  const program = await loaded.convert({ lastPosition: [outputs[0], outputs[0]] });
  await assert.rejects(program.run({ x: signed(0, 8) }), { message: /at least one position/ });
});

const [batch, keyHeads, depth] = [2, 2, 16];
const cache = floats(batch, keyHeads, 'past', depth);
const row = signed(batch, keyHeads, 1, depth);
const rowOf = (step) => ({ ...row, data: row.data.map((x, index) => x * Math.sin(step + index)) });
const decoders = {
  'Concat and Attention': {
    inputs: { x: floats(batch, keyHeads, 1, depth), keys: cache, values: cache },
    write(op) {
      const [keys, values] = [
        op('Concat', ['keys', 'x'], { axis: -2 }),
        op('Concat', ['values', op('Neg', ['x'])], { axis: 2 }),
      ];
      return [op('Attention', ['x', keys, values]), keys, values];
    },
    feeds: (step) => ({ x: rowOf(step) }),
  },
  GroupQueryAttention: {
    inputs: {
      x: floats(batch, 1, keyHeads * depth),
      keys: cache,
      values: cache,
      last: { type: 'int32', dims: [batch] },
      total: { type: 'int32', dims: [] },
    },
    write(op) {
      const inputs = ['x', 'x', op('Neg', ['x']), 'keys', 'values', 'last', 'total'];
      return op('com.microsoft:GroupQueryAttention', inputs, { num_heads: keyHeads, kv_num_heads: keyHeads }, 3);
    },
    feeds: (step, past) => ({
      x: { ...rowOf(step), dims: [batch, 1, keyHeads * depth] },
      last: int32([batch], past, past),
      total: int32([], past + 1),
    }),
  },
};

for (const [name, { inputs, write, feeds }] of Object.entries(decoders)) {
  async function start(length) {
    const { loaded, outputs } = await open(inputs, write);
    const program = await loaded.convert();
    const step = async ([, keys, values], token, keep) =>
      Object.values(
        await program.run({ ...feeds(token, keys.dims[2]), keys, values }, { keep: keep ? outputs.slice(1) : [] }),
      );
    return { step, first: [null, signed(batch, keyHeads, length, depth), signed(batch, keyHeads, length, depth)] };
  }
  const read = ([result, ...kept]) => Promise.all([result, ...kept.map((handle) => handle.read())]);

  test(`a kept cache of ${name} equals a copied one, also after it has grown or branched`, async () => {
    const { step, first } = await start(14);
    const [copied, kept] = [[first], [first]];
    for (let token = 0; token < 120; token++) {
      copied.push(await step(copied.at(-1), token, false));
      kept.push(await step(kept.at(-1), token, true));
    }
    assert.deepEqual(await read(await step(kept[20], 99, true)), await step(copied[20], 99, false));
    assert.deepEqual(await step(kept[120], 99, false), await step(copied[120], 99, false));
    assert.deepEqual(await Promise.all(kept.slice(1).map(read)), copied.slice(1));
  });

  test(`a kept cache of ${name} grows without a copy`, async () => {
    const { step, first } = await start(1000);
    const kept = [await step(await step(first, 0, true), 1, true)];
    const before = (await engineInfo()).allocatedBytes;
    for (let token = 2; token < 22; token++) kept.push(await step(kept.at(-1), token, true));
    assert.ok((await engineInfo()).allocatedBytes - before < first[1].data.byteLength);
  });
}

test('layers that rotate by the same positions gather them once, and values with names stay apart', async () => {
  const { inputs, feeds } = decoders.GroupQueryAttention;
  const { loaded } = await open(
    { ...inputs, x: floats(batch, 'length', keyHeads * depth), cos: floats(32, depth / 2), sin: floats(32, depth / 2) },
    (op) => {
      const attributes = { num_heads: keyHeads, kv_num_heads: keyHeads, do_rotary: 1 };
      const layer = (x, ...tables) =>
        op(
          'com.microsoft:GroupQueryAttention',
          [x, x, x, 'keys', 'values', 'last', 'total', ...tables],
          attributes,
          3,
        )[0];
      const rotated = layer(layer(layer('x', 'cos', 'sin'), 'cos', 'sin'), 'sin', 'cos');
      return op('Concat', [op('Abs', [rotated]), op('Abs', [rotated])], { axis: 0 });
    },
  );
  const past = signed(batch, keyHeads, 5, depth);
  const given = { ...feeds(1, 5), keys: past, values: past, cos: signed(32, depth / 2), sin: signed(32, depth / 2) };
  const program = await loaded.convert();
  const { nodes } = await program.graph();
  const named = (name) => nodes.filter(({ op }) => op === name);
  assert.deepEqual(
    ['Gather', 'Range', 'Abs'].map((name) => named(name).length),
    [2, 1, 2],
  );
  assert.equal(named('Range')[0].sources.length, 3);
  assert.deepEqual(await program.run(given), await (await loaded.convert({ optimize: false })).run(given));
});

test('a plan that starts from the one before follows sizes that change a value but no shape', async () => {
  const { loaded } = await open({ x: floats('length'), y: floats('rows', 'columns') }, (op) => {
    const length = op('Cast', [op('Shape', ['x'])], { to: 1 });
    const turned = op('Reshape', [op('Neg', ['y']), op('Gather', [op('Shape', ['y']), [1, 0]])]);
    return [op('Mul', [op('Add', [length, 1]), turned]), op('Relu', ['x'])];
  });
  const reused = await loaded.convert();
  for (const [length, rows, columns] of [
    [3, 9, 10],
    [4, 9, 10],
    [4, 10, 9],
    [0, 10, 9],
    [5, 2, 3],
    [3, 2, 3],
  ]) {
    const feeds = { x: signed(length), y: signed(rows, columns) };
    assert.deepEqual(await reused.run(feeds), await (await loaded.convert()).run(feeds));
  }
});
