// Files and feeds that ONNX forbids and onnxruntime accepts. onnxruntime-web gives the expected values.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { bool, dataType, f32, float, graph, i64, model, node, tensorProto } from '../support/onnx.mjs';
import { assertClose } from '../support/operator-table.mjs';
import { oneNode, runHere, runOnPeer } from '../support/peer-model.mjs';
import { failsWith, float32, programOf } from './models.mjs';

const count = (...dims) =>
  f32(
    Array.from({ length: dims.reduce((a, b) => a * b, 1) }, (_, index) => index + 1),
    dims,
  );
const x = count(2, 3);
const whole = (fields, feeds = { x }) => ({ bytes: model({ inputs: { x }, outputs: ['y'], ...fields }), feeds });
const constant = (attributes) => node('Constant', [], ['w'], attributes);
const multiply = node('Mul', ['x', 'w'], ['y']);
const negate = node('Neg', ['x'], ['y']);

/** As in a voice-activity model, a scalar sample rate chooses a branch. */
const byRate = whole(
  {
    inputs: { x, rate: i64(0) },
    initializers: { usual: i64(16000) },
    nodes: [
      node('Equal', ['rate', 'usual'], ['isUsual']),
      node('If', ['isUsual'], ['y'], {
        then_branch: graph({ nodes: [node('Neg', ['x'], ['a'])], outputs: ['a'] }),
        else_branch: graph({ nodes: [node('Abs', ['x'], ['b'])], outputs: ['b'] }),
      }),
    ],
    outputs: ['y', 'isUsual'],
  },
  { x, rate: i64([16000]) },
);

/** A cache that starts empty with a batch of 1, whose result's shape is then used. */
const emptyCache = whole(
  {
    inputs: { past: float32('batch', 'steps', 3), x: float32('batch', 'new', 3) },
    nodes: [
      node('Concat', ['past', 'x'], ['all'], { axis: 1 }),
      node('Shape', ['all'], ['shape'], { end: 1 }),
      node('ConstantOfShape', ['shape'], ['y']),
    ],
    outputs: ['all', 'y'],
  },
  { past: count(1, 0, 3), x: count(2, 1, 3) },
);

const tolerated = {
  'a scalar fed with one axis': [byRate, /"rate" must be int64\[], but the feed is int64\[1]/],
  'an initializer defined twice': [
    whole({ nodes: [multiply], initializer: [tensorProto('w', f32(2)), tensorProto('w', f32(3))] }),
    /"w" is defined twice/,
  ],
  'an initializer that a Constant defines again': [
    whole({ nodes: [multiply, constant({ value: f32(3) })], initializers: { w: f32(2) } }),
    /"w" is defined twice/,
  ],
  'two Constants of one name': [
    whole({ nodes: [constant({ value: f32(2) }), multiply, constant({ value: f32(3) })] }),
    /"w" is defined twice/,
  ],
  'an initializer that a sparse one defines again': [
    whole({
      nodes: [multiply],
      initializers: { w: f32([1, 2, 3]) },
      sparse_initializer: [{ values: tensorProto('w', f32([5])), indices: tensorProto('', i64([1])), dims: [3] }],
    }),
    /"w" is defined twice/,
  ],
  'a Constant whose value is a plain number': [whole({ nodes: [constant({ value: 2.5 }), multiply] }), /Constant "w"/],
  'a Constant with two values': [
    whole({ nodes: [constant({ value_float: 2.5, value: f32(7) }), multiply] }),
    /Constant "w"/,
  ],
  'an unused initializer without data': [
    whole({ nodes: [negate], initializers: { spare: { data_type: dataType('float32'), dims: [3] } } }),
    /"spare".*nothing reads it/,
  ],
  'a node without inputs and outputs': [whole({ nodes: [negate, node('Note', [], [])] }), /"Note" node/],
  "onnxruntime's domain without an import": [oneNode('com.microsoft:Gelu', [x]), /"com.microsoft" is used but not/],
  'the domain of classical models without an import': [
    oneNode('ai.onnx.ml:Binarizer', [x], { threshold: 2.5 }),
    /"ai.onnx.ml" is used but not/,
  ],
  'an attribute that LayerNormalization does not have': [
    oneNode('LayerNormalization', [x, count(3)], { note: 1 }),
    /"note" is not known/,
  ],
  'an axis twice in a reduction': [oneNode('ReduceSum', [x, i64([1, -1])], { keepdims: 0 }), /axis 1 is listed twice/],
  'an axis twice in fed axes': [oneNode('ReduceMax', [x, i64([0, 0])], {}, { fed: 2 }), /axis 0 is listed twice/],
  'an axis twice in Squeeze': [oneNode('Squeeze', [count(2, 1), i64([1, 1])]), /axis 1 is listed twice/],
  'an axis twice in Pad': [
    oneNode('Pad', [x, i64([1, 2, 0, 1]), undefined, i64([1, 1])], {}, { fed: 3 }),
    /axis 1 is listed twice/,
  ],
  'an axis twice in MeanVarianceNormalization': [
    oneNode('MeanVarianceNormalization', [count(2, 2, 2, 2)], { axes: [0, 2, 2, 3] }),
    /axis 2 is listed twice/,
  ],
  'an empty Concat operand of other sizes': [emptyCache, /"past" is empty/],
  'an empty last Concat operand of other sizes': [
    oneNode('Concat', [x, count(0, 7)], { axis: 0 }, { fed: 2 }),
    /"x1" is empty/,
  ],
  'an empty item of other sizes in a sequence': [
    whole(
      {
        inputs: { x, empty: float32('a', 'b') },
        nodes: [
          node('SequenceConstruct', ['empty', 'x'], ['s']),
          node('ConcatFromSequence', ['s'], ['y'], { axis: 0 }),
        ],
      },
      { x, empty: count(0, 7) },
    ),
    /empty item/,
  ],
  'a new shape with both 0 and -1': [
    oneNode('Reshape', [count(0, 6), i64([0, 2, -1])], { allowzero: 1 }, { fed: 2 }),
    /empty axis and -1/,
  ],
  'a condition that is longer than the data': [
    whole({ nodes: [node('Compress', ['x', 'c'], ['y'], { axis: 1 })], initializers: { c: bool([1, 0, 1, 1]) } }),
    /condition is longer/,
  ],
  'an empty nearest_mode': [
    oneNode('Resize', [count(1, 1, 2, 2), undefined, f32([1, 1, 2.5, 2.5])], { nearest_mode: '' }),
    /nearest_mode is empty/,
  ],
};

for (const [name, [subject, warning]] of Object.entries(tolerated)) {
  test(`${name} gives onnxruntime's result and a warning`, async () => {
    const expected = await runOnPeer(subject);
    for (const options of [{}, { optimize: false }, { dialect: 'onnxruntime' }]) {
      const { outputs, warnings } = await runHere(subject, options);
      assertClose(outputs, expected);
      assert.equal(warnings.length, 1, warnings.join('\n'));
      assert.match(warnings[0], warning);
    }
  });
}

const pool = (op, attributes, opset) =>
  oneNode(op, [count(1, 2, 2, 8)], { kernel_shape: [3, 2], strides: [3, 2], ...attributes }, { opset });

const toleratedInDialect = {
  'an AveragePool window larger than its input': [pool('AveragePool', {}, 12), /window spans 3/],
  'such a window that counts padding': [pool('AveragePool', { count_include_pad: 1 }, 12), /window spans 3/],
  'such a window that counts padding at opset 19': [pool('AveragePool', { count_include_pad: 1 }, 19), /spans 3/],
  'a MaxPool window larger than its input': [pool('MaxPool', {}, 12), /window spans 3/],
  'an LpPool window larger than its input': [pool('LpPool', {}, 18), /window spans 3/],
  'a window that leaves an empty result': [pool('MaxPool', { strides: [1, 2] }, 12), /window spans 3/],
  'a flag of 2 that counts as false': [oneNode('ReduceSum', [x], { keepdims: 2 }), /"keepdims" is 2/],
  'a flag of 2 that counts as true': [oneNode('Gemm', [x, x], { transB: 2 }), /"transB" is 2/],
};

for (const [name, [subject, cause]] of Object.entries(toleratedInDialect)) {
  test(`${name} is accepted in onnxruntime's dialect alone`, async () => {
    const { outputs, warnings } = await runHere(subject, { dialect: 'onnxruntime' });
    assertClose(outputs, await runOnPeer(subject));
    assert.match(warnings.join(), cause);
    await assert.rejects(runHere(subject), { message: /the dialect "onnxruntime" accepts this/, node: 'subject' });
  });
}

test("a scalar fed with several elements is accepted in onnxruntime's dialect alone", async () => {
  const subject = whole({ nodes: [negate], inputs: { x: float32() } });
  assertClose((await runHere(subject, { dialect: 'onnxruntime' })).outputs, await runOnPeer(subject));
  await failsWith(runHere(subject), 'invalid-input', /"x" must be float32\[]/);
});

test("Gemm takes a vector of unknown rank in onnxruntime's dialect", async () => {
  const fields = { nodes: [node('Gemm', ['x', 'w'], ['y'])], initializers: { w: count(3, 2) } };
  const subject = whole({ ...fields, inputs: { x: { type: 'float32' } } }, { x: count(3) });
  assertClose((await runHere(subject, { dialect: 'onnxruntime' })).outputs, await runOnPeer(subject));
});

for (const [name, subject] of Object.entries({
  'Einsum broadcasts a summed axis of 1 in the first operand': oneNode('Einsum', [count(4, 1), count(5, 3)], {
    equation: 'nc,oc->no',
  }),
  'Einsum broadcasts summed axes of 1 in both operands': oneNode(
    'Einsum',
    [count(2, 1, 3), count(2, 1, 2)],
    { equation: 'ijk,jkl->il' },
    { fed: 2 },
  ),
  'the withdrawn Scale runs': oneNode('Scale', [x], { scale: float(2) }, { opset: 9 }),
  'the first MeanVarianceNormalization runs': oneNode(
    'MeanVarianceNormalization',
    [count(2, 2, 2, 2)],
    { across_channels: 1, normalize_variance: 0 },
    { opset: 8 },
  ),
  'a copy between devices is a copy': oneNode('MemcpyToHost', [x]),
})) {
  test(name, async () => assertClose((await runHere(subject)).outputs, await runOnPeer(subject)));
}

test('a warning from a run comes once, also from overlapping runs and from a trace', async () => {
  const program = await programOf(byRate.bytes);
  await program.run({ x, rate: i64(8000) });
  assert.deepEqual(program.warnings, []);
  await Promise.all([program.run(byRate.feeds), program.run(byRate.feeds)]);
  assert.equal(program.warnings.length, 1);
  const traced = await programOf(byRate.bytes);
  (await traced.trace(byRate.feeds)).dispose();
  assert.deepEqual(traced.warnings, program.warnings);
});

test('a Concat operand that has places on the axis must still fit', async () => {
  await failsWith(runHere(oneNode('Concat', [x, count(2, 0)], { axis: 0 }, { fed: 2 })), 'invalid-input', /may differ/);
});

test('a model with NCHWc operators is told so, with the remedy', async () => {
  const { bytes } = oneNode('com.microsoft.nchwc:ReorderInput', [x], {}, { opsets: { 'com.microsoft.nchwc': 1 } });
  assert.match((await load(bytes)).unsupported[0].reason, /one kind of CPU.*NCHWc.*ORT_ENABLE_EXTENDED/);
  await failsWith(programOf(bytes), 'unsupported', /NCHWc/);
});
