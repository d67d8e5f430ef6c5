import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { f32, f64, i32, i64, model, node, tensor } from '../support/onnx.mjs';
import { addRelu, failsWith, float32, programOf } from './models.mjs';

const withDefault = model({
  nodes: [node('Sub', ['w', 'x'], ['y'])],
  inputs: { w: float32(2), x: float32(2) },
  initializers: { w: f32([10, 20]) },
  outputs: ['y'],
});

test('an input with an initializer is left out of the inputs and of positional feeds', async () => {
  const loaded = await load(withDefault);
  assert.deepEqual(loaded.inputs, [{ name: 'x', type: 'float32', dims: [2] }]);
  const program = await loaded.convert();
  assert.deepEqual(await program.run([f32([1, 2])]), { y: f32([9, 18]) });
  await failsWith(program.run({ x: f32([1, 2]), w: f32([0, 0]) }), 'invalid-input', /"w"/);
});

test('keepParamsAsInputs makes initializers feedable, with their stored values as defaults', async () => {
  const program = await programOf(withDefault, { keepParamsAsInputs: true });
  assert.deepEqual(await program.run({ x: f32([1, 2]), w: f32([5, 5]) }), { y: f32([4, 3]) });
  assert.deepEqual(await program.run([f32([1, 2])]), { y: f32([9, 18]) });
});

test('inputs, initializers and outputs are respelled by one rule, without collisions', async () => {
  const bytes = model({
    nodes: [node('Sub', ['a:0', 'a_0'], ['t:0']), node('Mul', ['t:0', 'w:0'], ['out:0'])],
    inputs: { 'a:0': float32('n'), a_0: float32('n') },
    initializers: { 'w:0': f32([3]) },
    outputs: ['out:0'],
  });
  const program = await programOf(bytes);
  const { renames } = program;
  assert.deepEqual([renames['w:0'], renames['out:0'], renames.a_0], ['w_0', 'out_0', undefined]);
  assert.match(renames['a:0'], /^a_0.+/);
  assert.doesNotMatch(await program.ir({ stage: 'imported' }), /%\w+:0/);
  const feeds = { 'a:0': f32([5]), a_0: f32([1]) };
  assert.deepEqual(await program.run(feeds), { 'out:0': f32([12]) });
  assert.deepEqual(await program.run(feeds, { outputs: ['t_0'] }), { 't:0': f32([4]) });
  const fixed = await programOf(bytes, { shapes: { [renames['a:0']]: [7] } });
  assert.deepEqual(fixed.inputs[0], { name: 'a:0', type: 'float32', dims: [7] });
});

test('an empty name leaves out an operand and keeps the later ones in place', async () => {
  const nodes = [node('Clip', ['x', '', 'most'], ['y'])];
  const program = await programOf(
    model({ nodes, inputs: { x: float32(2) }, initializers: { most: f32(1) }, outputs: ['y'] }),
  );
  assert.deepEqual(await program.run([f32([-5, 5])]), { y: f32([-5, 1]) });
});

test('an unknown dimension warns and still runs; shapes and dims fix it', async () => {
  const open = await programOf(addRelu);
  assert.match(open.warnings.join(), /"x"/);
  assert.deepEqual(
    (
      await open.run([
        f32([
          [0, 0],
          [1, 11],
        ]),
      ])
    ).y,
    f32([
      [1, 0],
      [2, 1],
    ]),
  );
  for (const options of [{ shapes: { x: [3, 2] } }, { dims: { batch: 3 } }]) {
    const fixed = await programOf(addRelu, options);
    assert.deepEqual([fixed.warnings, fixed.outputs[0].dims], [[], [3, 2]]);
    await failsWith(fixed.run([f32([[1, 2]])]), 'invalid-input', /"x"/);
  }
});

test('dtypes overrides one input or all, and later types are inferred afresh', async () => {
  const bytes = model({ nodes: [node('Neg', ['x'], ['y'])], inputs: { x: float32(1) }, outputs: { y: float32(1) } });
  assert.deepEqual(await (await programOf(bytes, { dtypes: 'float64' })).run([f64([2])]), { y: f64([-2]) });
  assert.deepEqual(await (await programOf(bytes, { dtypes: { x: 'int32' } })).run([i32([2])]), { y: i32([-2]) });
});

test("opset overrides the model's, and one that is too new warns", async () => {
  const bytes = model({
    opset: 13,
    nodes: [node('Softmax', ['x'], ['y'])],
    inputs: { x: float32(1, 2, 2) },
    outputs: ['y'],
  });
  const first = async (opset) =>
    (
      await (
        await programOf(bytes, { opset })
      ).run([
        f32([
          [
            [0, 0],
            [0, 0],
          ],
        ]),
      ])
    ).y.data[0];
  assert.deepEqual([await first(undefined), await first(11)], [0.5, 0.25]);
  assert.match((await programOf(bytes, { opset: 99 })).warnings.join(), /99/);
});

test('an option that names nothing lists the right names', async () => {
  await failsWith(programOf(addRelu, { shapes: { image: [1, 2] } }), 'invalid-input', /"image".*"x"/);
  await failsWith(programOf(addRelu, { dims: { size: 1 } }), 'invalid-input', /"size".*"batch"/);
  await failsWith(programOf(addRelu, { shape: {} }), 'invalid-input', /"shape".*shapes/);
  await failsWith(programOf(addRelu, { shapes: { x: [-1, 2] } }), 'invalid-input', /shapes\["x"\]\[0\]/);
  await failsWith(programOf(addRelu, { dtypes: 'float' }), 'invalid-input', /float32/);
});

const division = (type, fields = {}) =>
  model({
    inputs: { a: { type }, b: { type } },
    outputs: ['y'],
    ...fields,
    nodes: [...(fields.nodes ?? []), node('Div', ['a', 'b'], ['y'], {}, 'divide')],
  });

test('integer Div truncates toward zero, exactly, and the least integer over -1 does not trap', async () => {
  const a = [7n, -7n, 7n, -7n, 2n ** 63n - 1n, 2n ** 53n + 1n, -(2n ** 63n)];
  const b = [2n, 2n, -2n, -2n, 3n, 1n, -1n];
  const { y } = await (await programOf(division('int64'))).run([i64(a), i64(b)]);
  assert.deepEqual(y, i64(a.map((value, index) => BigInt.asIntN(64, value / b[index]))));
  assert.deepEqual(
    (await (await programOf(division('int32'))).run([i32([-(2 ** 31)]), i32([-1])])).y,
    i32([-(2 ** 31)]),
  );
});

for (const [name, fields] of Object.entries({
  tensor: { initializers: { b: i32([1, 0]) } },
  scalar: { initializers: { b: i32(0) } },
  folded: { initializers: { c: i32([4]) }, nodes: [node('Sub', ['c', 'c'], ['b'])] },
})) {
  test(`a ${name} divisor with a zero fails convert`, async () => {
    const bytes = division('int32', { ...fields, inputs: { a: { type: 'int32', dims: [2] } } });
    await assert.rejects(programOf(bytes), { code: 'invalid-model', node: 'divide', message: /zero/ });
  });
}

test('a zero divisor at run time is invalid input, and the next run works', async () => {
  const program = await programOf(division('int32'));
  await assert.rejects(program.run([i32([1]), i32([0])]), { code: 'invalid-input', node: 'divide', message: /zero/ });
  assert.deepEqual(await program.run([i32([9]), i32([2])]), { y: i32([4]) });
});

test('missing type information defers to run time', async () => {
  const nodes = [node('Div', ['a', 'b'], ['q']), node('CastLike', ['q', 'like'], ['y'])];
  const program = await programOf(model({ nodes, inputs: ['a', 'b', 'like'], outputs: ['y'] }));
  assert.deepEqual(await program.run([i32([7]), i32([2]), f64(0)]), { y: f64([3]) });
  assert.deepEqual(await program.run([f32([7]), f32([2]), f32(0)]), { y: f32([3.5]) });
});

test('a sequence where a tensor belongs is a clear error', async () => {
  const bytes = model({
    nodes: [node('Div', ['a', 'a'], ['y'], {}, 'divide')],
    inputs: { a: [f32([1])] },
    outputs: ['y'],
  });
  await assert.rejects(programOf(bytes), { code: 'invalid-model', node: 'divide', message: /sequence/ });
});

test('CastLike takes only the type of its second input', async () => {
  const nodes = [node('CastLike', ['x', 'like'], ['y'])];
  const program = await programOf(
    model({ nodes, inputs: { x: float32(2) }, initializers: { like: tensor('int8', [1, 2, 3]) }, outputs: ['y'] }),
  );
  assert.deepEqual(await program.run([f32([1.9, -2.9])]), { y: tensor('int8', [1, -2]) });
});

test('Trilu takes k as a constant or at run time', async () => {
  const fields = { nodes: [node('Trilu', ['x', 'k'], ['y'])], outputs: ['y'] };
  const x = f32([
    [1, 2],
    [3, 4],
  ]);
  const constant = await programOf(model({ ...fields, inputs: { x }, initializers: { k: i64(1) } }));
  assert.deepEqual(
    (await constant.run({ x })).y,
    f32([
      [0, 2],
      [0, 0],
    ]),
  );
  const fed = await programOf(model({ ...fields, inputs: { x, k: i64(0) } }));
  assert.deepEqual(
    (await fed.run({ x, k: i64(0) })).y,
    f32([
      [1, 2],
      [0, 4],
    ]),
  );
  assert.deepEqual((await fed.run({ x, k: i64(-1) })).y, x);
});

for (const [op, operands] of [
  ['Add', 2],
  ['Max', 3],
  ['Min', 3],
  ['Sum', 3],
  ['Mean', 3],
  ['Pow', 2],
  ['Greater', 2],
  ['PRelu', 2],
]) {
  test(`${op} broadcasts without an operator for it in the IR`, async () => {
    const inputs = Object.fromEntries(
      [
        ['a', float32(2, 3)],
        ['b', float32(3)],
        ['c', float32(2, 1)],
      ].slice(0, operands),
    );
    const program = await programOf(model({ nodes: [node(op, Object.keys(inputs), ['y'])], inputs, outputs: ['y'] }));
    const { nodes } = await program.graph({ stage: 'imported' });
    assert.deepEqual(
      nodes.filter((each) => /expand|broadcast|tile/i.test(each.op)),
      [],
    );
    assert.deepEqual(program.outputs[0].dims, [2, 3]);
  });
}

for (const [opset, mode, expected] of [
  [2, 'constant', [0, 0, 1, 2, 3, 0]],
  [2, 'reflect', [3, 2, 1, 2, 3, 2]],
  [2, 'edge', [1, 1, 1, 2, 3, 3]],
  [11, 'constant', [0, 0, 1, 2, 3, 0]],
  [11, 'reflect', [3, 2, 1, 2, 3, 2]],
  [11, 'edge', [1, 1, 1, 2, 3, 3]],
  [19, 'wrap', [2, 3, 1, 2, 3, 1]],
  [21, 'edge', [1, 1, 1, 2, 3, 3]],
]) {
  test(`Pad ${opset} in ${mode} mode`, async () => {
    const pad =
      opset < 11 ? node('Pad', ['x'], ['y'], { mode, pads: [2, 1] }) : node('Pad', ['x', 'pads'], ['y'], { mode });
    const bytes = model({
      opset,
      nodes: [pad],
      inputs: { x: float32(3) },
      initializers: { pads: i64([2, 1]) },
      outputs: ['y'],
    });
    assert.deepEqual((await (await programOf(bytes)).run([f32([1, 2, 3])])).y, f32(expected));
  });
}

test('a model with unknown operators loads, lists them all and refuses to convert', async () => {
  const nodes = [node('Frobnicate', ['x'], ['t'], {}, 'first'), node('my.domain:Twiddle', ['t'], ['y'])];
  const loaded = await load(model({ nodes, opsets: { 'my.domain': 1 }, inputs: { x: float32(1) }, outputs: ['y'] }));
  assert.deepEqual(loaded.unsupported.map(({ op }) => op).sort(), ['Frobnicate', 'Twiddle']);
  assert.equal((await loaded.graph()).nodes.length, 2);
  await failsWith(loaded.convert(), 'unsupported', /^(?=.*Frobnicate)(?=.*Twiddle)/s);
});

test('an IR version from the future warns', async () => {
  const program = await programOf(model({ irVersion: 99, inputs: { x: float32(1) }, outputs: ['x'] }));
  assert.match(program.warnings.join(), /IR version 99 is newer than 13/);
});
