// Where ONNX and onnxruntime give different answers. onnxruntime-web gives the expected values.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import * as ort from 'onnxlens/ort';
import { dataType, encode, f32, graph, i64, model, node, str, tensorProto, u8 } from '../support/onnx.mjs';
import { assertClose } from '../support/operator-table.mjs';
import { oneNode, runHere, runOnPeer } from '../support/peer-model.mjs';
import { cli, execute, scratchFolder } from '../support/project.mjs';
import { failsWith, float32, programOf } from './models.mjs';

const wave = (...dims) =>
  f32(
    Array.from({ length: dims.reduce((a, b) => a * b, 1) }, (_, index) => 3 * Math.sin(index + 1)),
    dims,
  );
const image = wave(1, 1, 5, 7);
const cube = wave(1, 2, 3);
const resize = (scales, attributes, region) => oneNode('Resize', [image, region, f32([1, 1, ...scales])], attributes);
const alignedCorners = resize([0.5, 0.5], { mode: 'linear', coordinate_transformation_mode: 'align_corners' });
const cropping = (scales) =>
  resize(
    scales,
    { mode: 'linear', coordinate_transformation_mode: 'tf_crop_and_resize' },
    f32([0, 0, 0.1, 0.2, 1, 1, 0.9, 0.7]),
  );

const softmax = node('Softmax', ['x'], ['y']);
const calling = (op, inner, opset) => {
  const [name, domain = ''] = op.split(':').reverse();
  const body = { name, domain, input: ['x'], output: ['y'], node: [inner], opset_import: [{ version: opset }] };
  const fields = { nodes: [node(op, ['x'], ['y'])], inputs: { x: cube }, outputs: ['y'], functions: [body] };
  return { bytes: model({ ...fields, opsets: { own: 1 } }), feeds: { x: cube } };
};

/** `big` is x * 300 in float16, which overflows for the second element. */
const inFloat16 = (...nodes) => ({
  bytes: model({
    inputs: { x: float32(2) },
    initializers: { k: { data_type: dataType('float16'), int32_data: [0x5cb0] }, first: i64([0]) },
    nodes: [
      node('Cast', ['x'], ['half'], { to: dataType('float16') }),
      node('Mul', ['half', 'k'], ['big']),
      ...nodes,
      node('Cast', ['result'], ['y'], { to: dataType('float32') }),
    ],
    outputs: ['y'],
  }),
  feeds: { x: f32([1.3, 351.1]) },
});
const divide = (value) => node('Div', [value, 'k'], ['result']);

/** The model, the default dialect's warning, and whether only a run can tell. */
const differing = {
  'a domain imported twice': [
    {
      bytes: encode('ModelProto', {
        ir_version: 8,
        opset_import: [{ version: 13 }, { domain: 'ai.onnx', version: 11 }],
        graph: graph({ nodes: [softmax], inputs: { x: cube }, outputs: ['y'] }),
      }),
      feeds: { x: cube },
    },
    /imported twice.*13.*11/,
  ],
  "a function with an operator's name": [calling('Relu', node('Neg', ['x'], ['y']), 21), /its own operator/],
  'a function of an older opset': [calling('own:Old', softmax, 11), /the model's opset, 21/],
  'float16 overflow between two operators': [inFloat16(divide('big')), /float16/],
  'float16 overflow before a copy': [inFloat16(node('Transpose', ['big'], ['t']), divide('t')), /float16/],
  'float16 overflow before a step function': [inFloat16(node('Floor', ['big'], ['t']), divide('t')), /float16/],
  'float16 overflow before a lowered operator': [inFloat16(node('Elu', ['big'], ['t']), divide('t')), /float16/],
  'float16 overflow before Where': [
    inFloat16(node('Greater', ['big', 'k'], ['c']), node('Where', ['c', 'big', 'k'], ['t']), divide('t')),
    /float16/,
  ],
  'align_corners with a fractional size': [alignedCorners, /"subject".*align_corners/],
  'tf_crop_and_resize with a fractional size': [cropping([1.5, 1.7]), /fractional size/],
  'tf_crop_and_resize at a scale of 1': [cropping([1, 2]), /does not crop/, true],
  'a scale that leaves the shape alone': [resize([1.1, 1.1], { mode: 'linear' }), /copies an input/, true],
  'a position that float32 puts below a pixel': [
    oneNode('Resize', [wave(1, 1, 1, 14), undefined, undefined, i64([1, 1, 1, 16])], {
      coordinate_transformation_mode: 'asymmetric',
      nearest_mode: 'floor',
    }),
    /another pixel/,
    true,
  ],
  'interpolated integers': [
    oneNode('Resize', [u8([[[[0, 7, 14]]]]), undefined, f32([1, 1, 1, 2])], { mode: 'linear' }),
    /truncates/,
  ],
  'SAME pooling with dilations': [
    oneNode('MaxPool', [image], { kernel_shape: [2, 3], dilations: [2, 2], auto_pad: 'SAME_UPPER' }),
    /ignores the dilations/,
    true,
  ],
  'SAME pooling with a long stride': [
    oneNode('AveragePool', [image], { kernel_shape: [2, 1], strides: [5, 4], auto_pad: 'SAME_LOWER' }),
    /starts further in/,
    true,
  ],
  ...Object.fromEntries(
    ['SAME_UPPER', 'SAME_LOWER'].map((auto_pad) => [
      `a ${auto_pad} convolution with a long stride`,
      [oneNode('Conv', [wave(1, 1, 11, 14), wave(1, 1, 1, 2)], { strides: [7, 7], auto_pad }), /starts further in/],
    ]),
  ),
  'a SAME transposed convolution with a long stride': [
    oneNode('ConvTranspose', [wave(1, 1, 2, 2), wave(1, 1, 3, 3)], { strides: [4, 4], auto_pad: 'SAME_UPPER' }),
    /ends with its last window/,
    true,
  ],
  'MaxUnpool with an output_shape': [
    oneNode('MaxUnpool', [wave(1, 1, 2, 2), i64([5, 7, 13, 15], [1, 1, 2, 2]), i64([1, 1, 5, 5])], {
      kernel_shape: [2, 2],
      strides: [2, 2],
    }),
    /counts the indices in output_shape/,
    true,
  ],
  'the mean of no elements': [oneNode('ReduceMean', [wave(2, 0), i64([1])]), /mean of no elements/, true],
  'a backward slice up to the largest integer': [
    oneNode('Slice', [wave(5), i64([3]), i64([2n ** 63n - 1n]), i64([0]), i64([-1])]),
    /negative step/,
  ],
  'NonZero of a scalar': [oneNode('NonZero', [f32(1)]), /scalar/],
  'StringSplit of an empty text': [
    oneNode('StringSplit', [str(['', 'a,b'])], { delimiter: ',' }, { results: 2 }),
    /empty text/,
    true,
  ],
  'TfIdfVectorizer with weights and columns out of order': [
    oneNode('TfIdfVectorizer', [i64([5, 6, 6, 7, 7, 7])], {
      mode: 'TFIDF',
      min_gram_length: 1,
      max_gram_length: 1,
      max_skip_count: 0,
      ngram_counts: [0],
      ngram_indexes: [1, 2, 0],
      pool_int64s: [5, 6, 7],
      weights: [0.5, 1.5, 2.5],
    }),
    /order of the pool/,
  ],
  'trees that score both of two classes': [
    oneNode(
      'ai.onnx.ml:TreeEnsembleClassifier',
      [f32([[1]])],
      {
        nodes_treeids: [0],
        nodes_nodeids: [0],
        nodes_featureids: [0],
        nodes_modes: ['LEAF'],
        nodes_values: [0.5],
        nodes_truenodeids: [0],
        nodes_falsenodeids: [0],
        class_treeids: [0, 0],
        class_nodeids: [0, 0],
        class_ids: [0, 1],
        class_weights: [0.75, 0.25],
        classlabels_int64s: [0, 1],
      },
      { results: 2, opsets: { 'ai.onnx.ml': 3 } },
    ),
    /two scored classes/,
  ],
  // Only unusual data shows these two, so they give no warning.
  'an infinity in Clip without an upper bound': [oneNode('Clip', [f32([-1, Infinity]), f32(0)])],
  'MeanVarianceNormalization of tiny values': [oneNode('MeanVarianceNormalization', [f32([1e-9, 3e-9], [1, 1, 1, 2])])],
};

for (const [name, [subject, warning, needsRun]] of Object.entries(differing)) {
  test(`${name}: the dialect gives onnxruntime's answer, and the default another`, async () => {
    const expected = await runOnPeer(subject);
    for (const optimize of [true, false]) {
      const { outputs, warnings } = await runHere(subject, { dialect: 'onnxruntime', optimize });
      assertClose(outputs, expected);
      assert.deepEqual(warnings, []);
    }
    assertClose(await runOnPeer(subject, ort), expected);

    const { outputs, warnings, atConvert } = await runHere(subject);
    assert.throws(() => assertClose(outputs, expected), assert.AssertionError);
    if (!warning) return;
    assert.match((needsRun ? warnings : atConvert).join(), warning);
    assert.match(warnings[0], /use the dialect "onnxruntime"/);
  });
}

for (const [name, subject] of Object.entries({
  'align_corners with whole scales': resize([2, 3], {
    mode: 'linear',
    coordinate_transformation_mode: 'align_corners',
  }),
  'a fractional size with half-pixel coordinates': resize([0.5, 0.5], { mode: 'linear' }),
  'SAME pooling with a stride of 2': oneNode('MaxPool', [image], {
    kernel_shape: [3, 3],
    strides: [2, 2],
    auto_pad: 'SAME_UPPER',
  }),
  'a function whose operators are the same at both opsets': calling('own:Same', softmax, 13),
})) {
  test(`${name}: the two agree, so there is no warning`, async () => {
    const { outputs, warnings } = await runHere(subject);
    assertClose(outputs, await runOnPeer(subject));
    assert.deepEqual(warnings, []);
  });
}

test('a cast to float16 and straight back rounds in the dialect too', async () => {
  const casts = [
    node('Cast', ['x'], ['half'], { to: dataType('float16') }),
    node('Cast', ['half'], ['y'], { to: dataType('float32') }),
  ];
  const subject = {
    bytes: model({ nodes: casts, inputs: { x: float32(1) }, outputs: ['y'] }),
    feeds: { x: f32([1e6]) },
  };
  assertClose((await runHere(subject, { dialect: 'onnxruntime' })).outputs, await runOnPeer(subject));
});

test('the first bin of a negative real signal lies on the same side of the branch cut as in onnxruntime', async () => {
  for (const length of [16, 20, 400]) {
    const signal = f32(
      Array.from({ length }, (_, index) => Math.sin(index) / 10 - 1),
      [1, length, 1],
    );
    const subject = oneNode('STFT', [signal, i64(length), undefined, i64(length)]);
    const [[ours], [theirs]] = [(await runHere(subject)).outputs, await runOnPeer(subject)];
    assert.equal(Math.sign(ours.data[1]) + 0, Math.sign(theirs.data[1]) + 0, `length ${length}`);
    assert.ok(Math.abs(ours.data[1]) < 1e-15 * length);
  }
});

test('an unknown dialect is refused with the choices', async () => {
  await failsWith(programOf(alignedCorners.bytes, { dialect: 'ort' }), 'invalid-input', /dialect.*onnxruntime/);
});

test('the commands that convert take --dialect', async () => {
  const [expected] = await runOnPeer(alignedCorners);
  const folder = scratchFolder({
    'model.onnx': alignedCorners.bytes,
    'test_data_set_0/input_0.pb': encode('TensorProto', tensorProto('x0', image)),
    'test_data_set_0/output_0.pb': encode('TensorProto', tensorProto('y0', expected)),
  });
  const command = (...args) => execute(process.execPath, [cli, ...args]);
  for (const args of [
    ['test', folder],
    ['compare', join(folder, 'model.onnx'), folder],
  ]) {
    assert.equal((await command(...args)).status, 1, args[0]);
    assert.equal((await command(...args, '--dialect', 'onnxruntime')).status, 0, args[0]);
  }
  for (const name of ['ir', 'run']) {
    assert.match((await command(name, folder)).stderr, /Warning: .*align_corners/, name);
    assert.doesNotMatch((await command(name, folder, '--dialect', 'onnxruntime')).stderr, /align_corners/, name);
  }
});
