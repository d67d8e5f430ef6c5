// The quick paths of operators that only larger or oddly shaped tensors reach, against onnxruntime-web or a plain loop.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { f32, float, i64, model, node, tensor } from '../support/onnx.mjs';
import { operatorTable, runModel } from '../support/operator-table.mjs';
import { answeredByPeer, inFloat64 } from '../support/peer-table.mjs';

/** Whole numbers from `low` up to `high` in no simple order, each times `step`. */
function scattered(type, dims, low, high, step = 1) {
  const length = dims.reduce((count, size) => count * size, 1);
  const at = (index) => (low + (((index * index * 31 + index * 97 + 5) % 1009) % (high - low))) * step;
  return tensor(
    type,
    Array.from({ length }, (_, index) => at(index)),
    dims,
  );
}
const floats = (...dims) => scattered('float32', dims, 1, 200, 1 / 8);
const row = (name, inputs, attributes) => ({ name, opset: 20, inputs, attributes });
const inDoubles = ({ data, dims }) => tensor('float64', data, dims);

async function assertAsInFloat64(op, inputs, attributes) {
  const run = async (values) => {
    const feeds = Object.fromEntries(values.map((value, index) => [`x${index}`, value]));
    const nodes = [node(op, Object.keys(feeds), ['y'], attributes)];
    return (await runModel(model({ opset: 20, nodes, inputs: feeds, outputs: ['y'] }), feeds))[0].data;
  };
  const [found, wanted] = [await run(inputs), await run(inputs.map(inDoubles))];
  const bound = 2e-6 * Math.max(...wanted.map(Math.abs));
  assert.equal(found.length, wanted.length);
  for (const [index, value] of wanted.entries())
    assert.ok(Math.abs(found[index] - value) <= bound, `${JSON.stringify(attributes)}: ${found[index]}, not ${value}`);
}

const againstPeer = async (op, rows) => operatorTable(op, await answeredByPeer(op, rows));

await againstPeer(
  'GridSample',
  ['linear', 'nearest'].flatMap((mode) =>
    ['zeros', 'border', 'reflection'].flatMap((padding_mode) =>
      [1, 3, 6].map((channels) =>
        row(
          `${mode}, ${padding_mode}, ${channels} channels`,
          [floats(2, channels, 5, 7), scattered('float32', [2, 9, 11, 2], -150, 150, 0.0231)],
          { mode, padding_mode, align_corners: Number(channels === 3) },
        ),
      ),
    ),
  ),
);

// The float64 path shares no code with the kernel, and the peer has no cubic filter in three axes.
for (const sizes of [[6], [5, 7], [1, 2], [3, 4, 5]]) {
  for (const mode of ['nearest', 'linear', 'cubic']) {
    test(`GridSample, ${mode}, of ${sizes.join('×')} is as in float64`, async () => {
      const dims = [2, 23, ...sizes.slice(1).fill(1), sizes.length];
      for (const [index, padding_mode] of ['zeros', 'border', 'reflection', 'reflection'].entries()) {
        // Only a mirror brings a far point back into the image.
        const points = scattered('float32', dims, -150, 150, padding_mode === 'reflection' ? 0.0231 : 0.0097);
        const attributes = { mode, padding_mode, align_corners: index % 2 };
        await assertAsInFloat64('GridSample', [floats(2, 2 * index + 1, ...sizes), points], attributes);
      }
    });
  }
}

test('DeformConv, with and without groups of offsets, is as in float64', async () => {
  for (const groups of [1, 3]) {
    const offsets = scattered('float32', [2, groups * 12, 4, 7], -40, 40, 0.07);
    const inputs = [floats(2, 6, 5, 7), floats(2, 6, 2, 3), offsets, floats(2), floats(2, groups * 6, 4, 7)];
    await assertAsInFloat64('DeformConv', inputs, { offset_group: groups, pads: [0, 1, 0, 1] });
  }
});

await againstPeer('AffineGrid', [
  row('two axes', [floats(2, 2, 3), i64([2, 1, 3, 7])]),
  row('three axes', [floats(2, 3, 4), i64([2, 1, 3, 2, 5])], { align_corners: 1 }),
]);

const unfolded = await answeredByPeer('Col2Im', [
  row('padded lines of eleven', [floats(2, 18, 55), i64([5, 11]), i64([3, 3])], { pads: [1, 1, 1, 1] }),
  row('strided and dilated', [floats(1, 12, 15), i64([7, 13]), i64([2, 3])], {
    strides: [3, 2],
    dilations: [2, 3],
    pads: [2, 1, 0, 1],
  }),
  row('patches', [floats(2, 30, 6), i64([7, 13]), i64([3, 5])], { strides: [2, 6] }),
  row('patches, padded above', [floats(1, 8, 6), i64([3, 12]), i64([2, 4])], { strides: [2, 4], pads: [1, 0, 0, 0] }),
  row('taps that meet only padding', [floats(1, 15, 3), i64([1, 3]), i64([5, 3])], { pads: [2, 1, 2, 1] }),
]);
operatorTable('Col2Im', [...unfolded, ...unfolded.map(inFloat64)]);

await againstPeer('MaxPool', [
  row('halving long lines', [floats(1, 2, 4, 271)], { kernel_shape: [2, 2], strides: [2, 2] }),
  row('many small planes', [floats(2, 9, 7, 7)], { kernel_shape: [3, 3], strides: [2, 2], ceil_mode: 1 }),
  ...[0, 1].map((storage_order) => ({
    ...row(`indices in order ${storage_order}`, [floats(2, 3, 5, 27)], {
      kernel_shape: [2, 3],
      strides: [2, 2],
      pads: [1, 1, 0, 1],
      storage_order,
    }),
    results: 2,
  })),
]);

await againstPeer(
  'RoiAlign',
  [0, 2, 5].map((sampling_ratio) =>
    row(
      `samples that share pixels, with a ratio of ${sampling_ratio}`,
      [
        floats(2, 5, 19, 23),
        f32([
          [1.3, 2.6, 4.1, 5.2],
          [-3, -2.5, 25.2, 17.7],
          [9, 8, 9.25, 16],
        ]),
        i64([1, 0, 1]),
      ],
      { sampling_ratio, output_height: 3, output_width: 4 },
    ),
  ),
);

await againstPeer('Conv', [
  row('short lines, dilated and padded unevenly', [floats(2, 3, 21, 13), floats(3, 3, 3, 2)], {
    dilations: [2, 1],
    pads: [3, 0, 1, 1],
  }),
  row('short lines in three axes', [floats(2, 1, 9, 10, 11), floats(2, 1, 2, 3, 2), floats(2)], {
    pads: [1, 1, 0, 0, 1, 1],
  }),
  row('short lines, strided', [floats(2, 2, 9, 9), floats(3, 2, 3, 3)], { strides: [2, 1] }),
  row('groups of two, with stride 2', [floats(2, 6, 5, 71), floats(9, 2, 3, 3), floats(9)], {
    group: 3,
    strides: [2, 2],
    pads: [1, 1, 1, 1],
  }),
  row('a lone filter with two outputs a group', [floats(1, 48, 9, 67), floats(8, 12, 1, 3)], { group: 4 }),
  row('a lone pointwise filter', [floats(2, 3, 61, 69), floats(5, 3, 1, 1), floats(5)]),
  row('a lone bank of filters, on long lines', [floats(1, 1, 8, 517), floats(4, 1, 3, 3)], { pads: [1, 1, 1, 1] }),
  row('to two channels, on short lines', [floats(3, 2, 8, 8), floats(2, 2, 3, 3), floats(2)], { pads: [1, 1, 1, 1] }),
]);
await againstPeer('ConvTranspose', [
  row('to one channel', [floats(2, 5, 3, 37), floats(5, 1, 2, 3), floats(1)], {
    strides: [2, 2],
    pads: [0, 1, 1, 0],
    output_padding: [1, 1],
  }),
]);
await againstPeer('MatMul', [
  row('a row of int32 whose sums wrap', [
    scattered('int32', [1, 7], -99, 99, 1001),
    scattered('int32', [7, 13], -99, 99, 30001),
  ]),
  ...[
    [
      [1, 7],
      [7, 21],
    ],
    [[5, 37], [37]],
    [
      [3, 3, 4],
      [3, 4, 5],
    ],
    [
      [2, 1, 3, 4],
      [3, 4, 19],
    ],
    [
      [300, 3],
      [3, 3],
    ],
  ].flatMap((shapes) =>
    ['int32', 'int64'].map((type) =>
      row(
        `${type} of ${shapes.join(' and ')}`,
        shapes.map((dims) => scattered(type, dims, -99, 99, 30001)),
      ),
    ),
  ),
  row('int64 in float64', [scattered('int64', [9, 5], -99, 99), scattered('int64', [5, 11], -99, 99)]),
  row('a matrix of int32', [scattered('int32', [9, 5], -99, 99), scattered('int32', [5, 11], -99, 99)]),
]);

const turned = await answeredByPeer('Gemm', [
  row('many rows and transB', [floats(17, 9), floats(11, 9)], { transB: 1 }),
]);
operatorTable('Gemm', turned.map(inFloat64));

await againstPeer(
  'CumSum',
  [0, 1].map((flag) =>
    row(`bands of short rows, ${flag}`, [scattered('int32', [2, 300, 9], -9, 9), i64(1)], {
      reverse: flag,
      exclusive: flag,
    }),
  ),
);
await againstPeer(
  'TopK',
  ['float32', 'float64', 'int64'].flatMap((type) =>
    [0, 1].map((axis) => ({
      ...row(`${type} along ${axis}`, [scattered(type, [101, 133], -99, 99), i64([5])], { axis, largest: axis }),
      results: 2,
    })),
  ),
);
await againstPeer(
  'ScatterND',
  [3, 33].map((width) =>
    row(`adding rows of ${width}`, [floats(5, width), scattered('int64', [9, 1], 0, 5), floats(9, width)], {
      reduction: 'add',
    }),
  ),
);
await againstPeer('Range', [
  row(
    'int32',
    [2e9, -2e9, -3e8].map((value) => tensor('int32', value)),
  ),
  ...['int32', 'int64'].map((type) =>
    row(
      `thousands of ${type}`,
      [9000, -7, -3].map((value) => tensor(type, value)),
    ),
  ),
]);
await againstPeer(
  'Pow',
  [3, 0.5, -1].map((power) =>
    row(`float64 to ${power}`, [tensor('float64', [0, 0.3, 2, 7, 1e200]), tensor('float64', power)]),
  ),
);
const halves = tensor('float16', [0, 0x8000, 0x7bff, 0x7c00, 0xfc00, 0x7c01, 0xfe00, 1, 0x3c00]);
await againstPeer('IsNaN', [row('float16', [halves])]);
await againstPeer('IsInf', [row('float16', [halves]), row('float16, negative', [halves], { detect_positive: 0 })]);

const signedBytes = scattered('int8', [5, 37], -128, 128);
await againstPeer('ReduceMin', [row('rows of int8', [signedBytes, i64([1])])]);
await againstPeer('ReduceMax', [row('columns of int8', [signedBytes, i64([0])])]);
await againstPeer(
  'ArgMax',
  [2, 12, 13].map((length) =>
    row(`ties in rows of ${length}`, [scattered('float32', [23, length], 0, 3)], { axis: 1 }),
  ),
);
await againstPeer('Abs', [row('more bytes than a chunk', [scattered('int8', [4111], -127, 128)])]);
await againstPeer('Pow', [row('squares of int32', [scattered('int32', [37], -99, 99), tensor('int32', 2)])]);
await againstPeer('Shrink', [row('without a bias', [f32([-2, -1, -0.5, 0, 1, 1.5, Infinity])], { lambd: float(1) })]);
await againstPeer('Shrink', [row('with a bias', [floats(3, 23)], { lambd: float(4), bias: float(-1.5) })]);
operatorTable('Shrink', [
  {
    ...row('keeps an int64 that a double would round', [i64([2n ** 60n + 1n, -3, 2, -2])], { lambd: float(2.5) }),
    outputs: [i64([2n ** 60n + 1n, -3, 0, 0])],
  },
  ...[
    [2 ** 24 - 1, [2 ** 24 + 1, -(2 ** 24), 0, 0, -(2 ** 31)]],
    [2 ** 24, [2 ** 24 + 1, 0, 0, 0, -(2 ** 31)]],
  ].map(([threshold, expected]) => ({
    ...row(
      `compares an int32 exactly with ${threshold}`,
      [tensor('int32', [2 ** 24 + 1, -(2 ** 24), 2 ** 24 - 1, 3, -(2 ** 31)])],
      { lambd: float(threshold) },
    ),
    outputs: [tensor('int32', expected)],
  })),
]);
await againstPeer('DequantizeLinear', [
  row('a scale for each column', [signedBytes, floats(37), scattered('int8', [37], -9, 9)]),
  row('a scale for each short row', [scattered('uint8', [3, 5, 2], 0, 256), floats(5)]),
]);

/** Bilinear, with the corners aligned. */
function resized({ data }, [height, width], [rows, columns], channels) {
  const around = (index, from, to) => {
    const position = (index * (from - 1)) / (to - 1);
    return [
      [Math.floor(position), 1 - (position % 1)],
      [Math.ceil(position), position % 1],
    ];
  };
  return Array.from({ length: rows * columns * channels }, (_, index) => {
    const pixel = Math.floor(index / channels);
    let sum = 0;
    for (const [y, down] of around(Math.floor(pixel / columns), height, rows))
      for (const [x, across] of around(pixel % columns, width, columns))
        sum += down * across * data[(y * width + x) * channels + (index % channels)];
    return Math.round(sum);
  });
}

// Odd denominators keep every sum away from a half.
operatorTable(
  'Resize',
  [
    [[4, 16], 1],
    [[12, 6], 3],
  ].map(([size, channels]) => {
    const picture = scattered('uint8', [9, 11, channels], 0, 256);
    const dims = [...size, channels];
    return {
      ...row(`bytes to ${dims.join('×')}`, [picture, undefined, undefined, i64(dims)], {
        mode: 'linear',
        coordinate_transformation_mode: 'align_corners',
      }),
      outputs: [tensor('uint8', resized(picture, [9, 11], size, channels), dims)],
    };
  }),
);
