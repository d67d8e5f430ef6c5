// The quick paths of operators that only larger or oddly shaped tensors reach, against onnxruntime-web or a plain loop.
import { f32, float, i64, tensor } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';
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
  row('taps that meet only padding', [floats(1, 15, 3), i64([1, 3]), i64([5, 3])], { pads: [2, 1, 2, 1] }),
]);
operatorTable('Col2Im', [...unfolded, ...unfolded.map(inFloat64)]);

await againstPeer('MaxPool', [
  row('halving long lines', [floats(1, 2, 4, 271)], { kernel_shape: [2, 2], strides: [2, 2] }),
  row('many small planes', [floats(2, 9, 7, 7)], { kernel_shape: [3, 3], strides: [2, 2], ceil_mode: 1 }),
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
  row('int32 in float64', [scattered('int32', [9, 5], -99, 99), scattered('int32', [5, 11], -99, 99)]),
]);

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
