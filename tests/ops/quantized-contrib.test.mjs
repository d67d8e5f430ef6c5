import { bool, f32, i32, i64, i8, tensor, u8 } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';

const one = f32(1);
const table = (op, rows) =>
  operatorTable(
    `com.microsoft:${op}`,
    rows.map((row) => ({ opset: 1, ...row })),
  );
const plain = [one, u8(0)];

table('QLinearAdd', [
  {
    name: 'both operands broadcast',
    inputs: [u8([10, 20], [2, 1]), f32(2), u8(10), u8([1, 3]), ...plain, f32(0.5), u8(211)],
    outputs: [u8([213, 217, 253, 255], [2, 2])],
  },
  {
    name: 'signed, without zero points',
    inputs: [i8(-100), one, undefined, i8([-100, 1]), one, undefined, one],
    outputs: [i8([-128, -99])],
  },
]);
table('QLinearMul', [
  {
    name: 'a row repeats',
    inputs: [u8([1, 2, 3, 4], [2, 2]), one, u8(1), u8([3, 5]), ...plain, f32(2), u8(1)],
    outputs: [u8([1, 3, 4, 9], [2, 2])],
  },
]);
table('QLinearSigmoid', [
  {
    name: 'ends and middle',
    inputs: [u8([0, 128, 129, 255]), one, u8(128), f32(1 / 256), u8(0)],
    outputs: [u8([0, 128, 187, 255])],
  },
]);
table('QLinearLeakyRelu', [
  {
    name: 'signed',
    attributes: { alpha: 0.25 },
    inputs: [i8([-8, 8]), one, i8(0), f32(0.5), i8(-1)],
    outputs: [i8([-5, 15])],
  },
]);
table('QLinearWhere', [
  {
    name: 'requantises both',
    inputs: [bool([1, 0]), u8([4, 4]), ...plain, u8(9), f32(2), u8(1), f32(2), u8(1)],
    outputs: [u8([3, 9])],
  },
]);
table('QLinearConcat', [
  {
    name: 'requantises each part',
    attributes: { axis: -1 },
    inputs: [f32(2), u8(1), u8([7]), f32(2), u8(1), u8([4, 8]), ...plain],
    outputs: [u8([7, 3, 5])],
  },
  { name: 'a part without its scale', attributes: { axis: 0 }, inputs: [...plain, u8([7])], error: /in threes/ },
]);

const image = u8([2, 4, 6, 8], [1, 2, 1, 2]);
table('QLinearGlobalAveragePool', [
  { name: 'channels first', inputs: [image, one, u8(2), ...plain], outputs: [u8([1, 5], [1, 2, 1, 1])] },
  {
    name: 'channels last',
    attributes: { channels_last: 1 },
    inputs: [image, ...plain, ...plain],
    outputs: [u8([4, 6], [1, 1, 1, 2])],
  },
]);
table('QLinearAveragePool', [
  {
    name: 'padding counts as a real zero',
    attributes: { kernel_shape: [1, 2], pads: [0, 1, 0, 0], count_include_pad: 1 },
    inputs: [image, one, u8(2), ...plain],
    outputs: [u8([0, 1, 2, 5], [1, 2, 1, 2])],
  },
]);

const flat = [u8([3, 3, 3, 3], [1, 2, 2]), ...plain, f32(1 / 256), u8(0)];
table('QLinearSoftmax', [
  {
    name: 'one axis since opset 13',
    attributes: { axis: 1, opset: 13 },
    inputs: flat,
    outputs: [u8([128, 128, 128, 128], [1, 2, 2])],
  },
  {
    name: 'all later axes before it',
    attributes: { axis: 1, opset: 11 },
    inputs: flat,
    outputs: [u8([64, 64, 64, 64], [1, 2, 2])],
  },
]);

// One column of two blocks of 16. The data picks depths 0, 1 and 16, with factors 127, 10 and 127.
const data = f32([127, 10, ...Array(14).fill(0), 127], [1, 17]);
const codes = (bits, first, second) =>
  u8(
    [first, second].flatMap((bytes) => [...bytes, ...Array(2 * bits - bytes.length).fill(0)]),
    [1, 2, 2 * bits],
  );
const sizes = { K: 17, N: 1, block_size: 16 };
const nibbles = [data, codes(4, [0xa9], [0x05]), f32([1, 2])];
table('MatMulNBits', [
  {
    name: 'the zero point is the middle by default',
    attributes: sizes,
    inputs: nibbles,
    outputs: [f32([[127 + 20 - 762]])],
  },
  {
    name: 'packed zero points and a bias',
    attributes: sizes,
    inputs: [...nibbles, u8([0x41]), undefined, f32([0.5])],
    outputs: [f32([[1016 + 90 + 254 + 0.5]])],
  },
  {
    name: 'accuracy level 4 rounds the data',
    attributes: { ...sizes, accuracy_level: 4 },
    inputs: [f32([127, 10.4, ...Array(15).fill(0)]), ...nibbles.slice(1)],
    outputs: [f32([147])],
  },
  {
    name: 'float zero points',
    attributes: sizes,
    inputs: [...nibbles, f32([0.5, 4])],
    outputs: [f32([[1079.5 + 95 + 254]])],
  },
  {
    name: 'g_idx picks the block of each depth',
    attributes: sizes,
    inputs: [...nibbles, u8([0x41]), i32([1, ...Array(16).fill(0)])],
    outputs: [f32([[1270 + 90 + 508]])],
  },
  {
    name: 'two bits',
    attributes: { ...sizes, bits: 2 },
    inputs: [data, codes(2, [0b0011], [0b01]), f32([[1, 2]])],
    outputs: [f32([[127 - 20 - 254]])],
  },
  {
    name: 'eight bits',
    attributes: { ...sizes, bits: 8 },
    inputs: [data, codes(8, [255, 0], [1]), f32([1, 2]), u8([[254, 0]])],
    outputs: [f32([[127 - 2540 + 254]])],
  },
  {
    name: 'float16',
    attributes: { K: 1, N: 1, block_size: 16 },
    inputs: [tensor('float16', [0x3c00]), u8([11, 0, 0, 0, 0, 0, 0, 0], [1, 1, 8]), tensor('float16', [0x3800])],
    outputs: [tensor('float16', [0x3e00])],
  },
  {
    name: 'too few scales',
    attributes: sizes,
    inputs: [data, nibbles[1], f32([1])],
    error: /x2.* where \[1, 2\] is needed/,
  },
  { name: 'another depth', attributes: { ...sizes, K: 18 }, inputs: nibbles, error: /K is 18/ },
  { name: 'three bits', attributes: { ...sizes, bits: 3 }, inputs: nibbles, error: /bits is 3/ },
]);

// Two rows of two codes, each row one block.
const rowScales = f32([1, 10], [2, 1]);
const blocks = { block_size: 16 };
table('GatherBlockQuantized', [
  {
    name: 'int4, with negative indices of rank 2',
    attributes: blocks,
    inputs: [tensor('int4', [0x21, 0x8f], [2, 2]), i64([[-1, 0]]), rowScales, tensor('int4', [0x01], [2, 1])],
    outputs: [f32([-10, -80, 0, 1], [1, 2, 2])],
  },
  {
    name: 'nibbles in uint8 default to a zero point of 8',
    attributes: blocks,
    inputs: [u8([0x21, 0x8f], [2, 1]), i32(1), rowScales],
    outputs: [f32([70, 0])],
  },
  {
    name: 'rows of zero points are padded to bytes',
    attributes: blocks,
    inputs: [u8([0x21, 0x8f], [2, 1]), i32([1]), rowScales, u8([0x01, 0x03], [2, 1])],
    outputs: [f32([[120, 50]])],
  },
  {
    name: 'eight bits',
    attributes: { ...blocks, bits: 8 },
    inputs: [u8([0, 129], [2, 1]), i32([1, 0]), rowScales],
    outputs: [f32([10, -128], [2, 1])],
  },
  {
    name: 'along the axis of the blocks',
    attributes: { ...blocks, gather_axis: 1 },
    inputs: [tensor('uint4', [0x21, 0x8f], [2, 2]), i32([1]), rowScales],
    outputs: [f32([2, 80], [2, 1])],
  },
  {
    name: 'an index out of range',
    attributes: blocks,
    inputs: [u8([0x21, 0x8f], [2, 1]), i32([2]), rowScales],
    error: /index/,
  },
]);
