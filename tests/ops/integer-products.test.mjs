import { f32, float, i32, i8, tensor, u8 } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';

const one = f32(1);
const a = u8([1, 2, 3, 4], [2, 2]);
const b = i8([5, -6, 7, 8], [2, 2]);

operatorTable('MatMulInteger', [
  { name: 'no zero points', opset: 10, inputs: [a, b], outputs: [i32([19, 10, 43, 14], [2, 2])] },
  {
    name: 'products that overflow 16 bits',
    opset: 10,
    inputs: [u8([[255, 255]]), i8([-128, -128], [2, 1]), undefined, i8(127)],
    outputs: [i32([[-130050]])],
  },
  {
    name: 'zero points for each row and column',
    opset: 10,
    inputs: [a, b, u8([1, 4]), i8([5, 0])],
    outputs: [i32([2, 8, 0, 6], [2, 2])],
  },
  {
    name: 'batches broadcast, with their zero points',
    opset: 10,
    inputs: [
      i8([1, 2], [2, 1, 1, 1]),
      u8([3, 4, 5, 6], [2, 1, 2]),
      i8([0, -1], [2, 1, 1, 1]),
      u8([0, 1, 2, 2], [2, 1, 2]),
    ],
    outputs: [i32([3, 3, 3, 4, 9, 9, 9, 12], [2, 2, 1, 2])],
  },
  { name: 'a vector on the left', opset: 10, inputs: [u8([1, 2]), b, u8([1])], outputs: [i32([7, 8])] },
  { name: 'a vector on the right', opset: 10, inputs: [a, i8([1, -1])], outputs: [i32([-1, -1])] },
  { name: 'nothing to sum', opset: 10, inputs: [u8([], [2, 0]), i8([], [0, 1])], outputs: [i32([0, 0], [2, 1])] },
  { name: 'inner sizes that differ', opset: 10, inputs: [u8([[1, 2, 3]]), b], error: /inner sizes are 3 and 2/ },
  {
    name: 'too many zero points',
    opset: 10,
    inputs: [a, b, undefined, i8([1, 2, 3])],
    error: /zero point .* does not fit/,
  },
  { name: 'a zero point of another type', opset: 10, inputs: [a, b, i8(0)], error: /int8/ },
]);

const e4m3 = (bits, dims) => tensor('float8e4m3fn', bits, dims);
operatorTable('QLinearMatMul', [
  {
    name: 'rounds halves to even and saturates',
    opset: [10, 21],
    inputs: [a, f32(0.5), u8(0), b, one, i8(0), one, i8(111)],
    outputs: [i8([121, 116, 127, 118], [2, 2])],
  },
  {
    name: 'scales for each row and column',
    opset: 10,
    inputs: [a, f32([1, 2]), u8([0, 0]), b, f32([1, 3]), i8([0, 0]), one, u8(0)],
    outputs: [u8([19, 30, 86, 84], [2, 2])],
  },
  {
    name: '8-bit floats: 1.5 * 2 + 2 * 0.5 is 4',
    opset: 21,
    inputs: [e4m3([0x3c, 0x40], [1, 2]), one, e4m3(0), e4m3([0x40, 0x30], [2, 1]), one, e4m3(0), one, e4m3(0)],
    outputs: [e4m3([0x48], [1, 1])],
  },
]);

const line = u8([1, 2, 3, 4, 5, 6], [1, 2, 3]);
operatorTable('ConvInteger', [
  {
    name: 'padding holds the zero point',
    opset: 10,
    attributes: { pads: [1, 1] },
    inputs: [line, i8([1, 1, 10, 10], [1, 2, 2]), u8(1)],
    outputs: [i32([30, 71, 93, 52], [1, 1, 4])],
  },
  {
    name: 'groups, dilation and a zero point for each channel',
    opset: 10,
    attributes: { group: 2, dilations: [2] },
    inputs: [line, u8([2, 3, 2, 3], [2, 1, 2]), undefined, u8([0, 2])],
    outputs: [i32([11, 6], [1, 2, 1])],
  },
  {
    name: 'SAME_LOWER with a stride',
    opset: 10,
    attributes: { auto_pad: 'SAME_LOWER', strides: [2] },
    inputs: [line, i8([1, 2, 0, 0], [1, 2, 2])],
    outputs: [i32([2, 8], [1, 1, 2])],
  },
  {
    name: 'no input channels',
    opset: 10,
    inputs: [u8([], [1, 0, 2]), i8([], [1, 0, 1])],
    outputs: [i32([0, 0], [1, 1, 2])],
  },
  { name: 'channels that differ', opset: 10, inputs: [line, i8([1], [1, 1, 1])], error: /weight has 1 input channels/ },
  {
    name: 'too many zero points',
    opset: 10,
    inputs: [line, i8([1, 1], [1, 2, 1]), u8([0, 0])],
    error: /must hold one value/,
  },
]);

const filter = [i8([1, 1, 1, -1], [2, 2, 1]), f32([1, 4]), i8([0, 0]), f32(2), u8(10), i32([1, 0])];
operatorTable('QLinearConv', [
  {
    name: 'a bias and a scale for each channel',
    opset: 10,
    inputs: [line, one, u8(0), ...filter],
    outputs: [u8([13, 14, 15, 4, 4, 4], [1, 2, 3])],
  },
  {
    name: 'channels last',
    op: 'com.microsoft:QLinearConv',
    opset: 1,
    attributes: { channels_last: 1 },
    inputs: [u8([1, 4], [1, 1, 2]), one, u8(0), ...filter],
    outputs: [u8([13, 4], [1, 1, 2])],
  },
  {
    name: 'a bias of the wrong length',
    opset: 10,
    inputs: [line, one, u8(0), ...filter.slice(0, 5), i32([1, 2, 3])],
    error: /must hold 1 or 2 values/,
  },
]);

operatorTable('com.microsoft:DynamicQuantizeMatMul', [
  {
    name: 'rounds its input to steps of 2',
    opset: 1,
    inputs: [f32([[510, 2.9]]), b, f32([1, 0.5]), i8([5, -6]), f32([1, 2])],
    outputs: [f32([[5, 16]])],
  },
]);

operatorTable('com.microsoft:MatMulIntegerToFloat', [
  {
    name: 'all inputs',
    opset: 1,
    inputs: [a, b, f32([2]), f32([1, 0.5]), u8([1]), i8(0), f32([1, 2])],
    outputs: [f32([15, 10, 63, 14], [2, 2])],
  },
  {
    name: 'float16',
    opset: 1,
    inputs: [u8([[3]]), i8([[1]]), tensor('float16', 0x3800), tensor('float16', 0x3c00)],
    outputs: [tensor('float16', [[0x3e00]])],
  },
]);

operatorTable('com.microsoft:QGemm', [
  {
    name: 'to floats, transposed',
    opset: 1,
    attributes: { transA: 1, transB: 1, alpha: float(2) },
    inputs: [a, one, u8(0), b, f32([1, 0.5]), i8([0, 0]), i32([1, 2])],
    outputs: [f32([-24, 33, -26, 48], [2, 2])],
  },
  {
    name: 'to codes, with an addend for each row',
    opset: 1,
    inputs: [a, one, u8(0), b, one, i8(0), i32([1, 3], [2, 1]), f32(2), u8(1)],
    outputs: [u8([11, 7, 24, 9], [2, 2])],
  },
]);

operatorTable('com.microsoft:MatMulInteger16', [
  {
    name: 'mixed signs',
    opset: 1,
    inputs: [tensor('int16', [[-32768, 2]]), tensor('uint16', [65535, 1], [2, 1])],
    outputs: [i32([[-2147450878]])],
  },
  {
    name: 'unsigned',
    opset: 1,
    inputs: [tensor('uint16', [[65535]]), tensor('uint16', [[65535]])],
    outputs: [tensor('uint32', [[4294836225]])],
  },
]);
