import { f32, i32, i8, tensor, u8 } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';

const one = f32(1);

operatorTable('QuantizeLinear', [
  {
    name: 'halves round to even before an odd zero point is added',
    opset: [10, 13, 19, 21, 25],
    inputs: [f32([1, 3, 5, -1, -3]), f32(2), u8(3)],
    outputs: [u8([3, 5, 5, 3, 1])],
  },
  {
    name: 'saturates, also at infinity',
    opset: [10, 23],
    inputs: [f32([Infinity, -Infinity, 3e9, -129]), f32([1]), i8([0])],
    outputs: [i8([127, -128, 127, -128])],
  },
  {
    name: 'int32 data, and uint8 without a zero point',
    opset: 10,
    inputs: [i32([7, -7, 1000]), f32(2)],
    outputs: [u8([4, 0, 255])],
  },
  { name: 'a scalar', opset: 13, inputs: [f32(2.6), one], outputs: [u8(3)] },
  { name: 'no elements', opset: 13, inputs: [f32([], [0, 2]), f32([1, 2])], outputs: [u8([], [0, 2])] },
  {
    name: 'a negative axis',
    opset: [13, 19],
    attributes: { axis: -2 },
    inputs: [f32([4, 8, 4, 8], [2, 2]), f32([1, 4]), i8([0, -9])],
    outputs: [i8([4, 8, -8, -7], [2, 2])],
  },
  {
    name: 'a short last block',
    opset: 21,
    attributes: { axis: 0, block_size: 2, output_dtype: 5 },
    inputs: [f32([8, 8, 16, 16, 800, 800], [3, 2]), f32([1, 2, 0.5, 0.01], [2, 2])],
    outputs: [tensor('int16', [8, 4, 16, 8, 1600, 32767], [3, 2])],
  },
  {
    name: 'int4 of odd length',
    opset: 21,
    attributes: { output_dtype: 22 },
    inputs: [f32([-20, 20, -1]), one],
    outputs: [tensor('int4', [0x78, 0x0f], [3])],
  },
  {
    name: 'float16 precision rounds 2049 to 2048',
    opset: 23,
    attributes: { precision: 10, output_dtype: 4 },
    inputs: [f32([2049]), one],
    outputs: [tensor('uint16', [2048])],
  },
  {
    name: 'an 8-bit float that does not saturate',
    opset: 19,
    attributes: { saturate: 0 },
    inputs: [f32([1, 1e9]), one, tensor('float8e5m2', 0)],
    outputs: [tensor('float8e5m2', [0x3c, 0x7c])],
  },
  { name: 'a power-of-two scale', opset: 24, inputs: [f32([12]), tensor('float8e8m0', 129)], outputs: [u8([3])] },
  {
    name: 'sixteen bits',
    op: 'com.microsoft:QuantizeLinear',
    opset: 1,
    inputs: [f32([-1, 7e4]), one, tensor('uint16', 300)],
    outputs: [tensor('uint16', [299, 65535])],
  },
  { name: 'no axis yet', opset: 10, inputs: [f32([[1, 2]]), f32([1, 2])], error: /must be a single value/ },
  { name: 'too few scales', opset: 13, inputs: [f32([[1, 2, 3]]), f32([1, 2])], error: /x1.*\[2\]/ },
  {
    name: 'too few zero points',
    opset: 13,
    inputs: [f32([[1, 2]]), f32([1, 2]), u8(0)],
    error: /zero point .* but the scale has \[2\]/,
  },
  {
    name: 'too few blocks',
    opset: 21,
    attributes: { block_size: 2 },
    inputs: [f32([[1, 2, 3, 4, 5]]), f32([[1, 2]])],
    error: /x1/,
  },
  {
    name: 'types that disagree',
    opset: 21,
    attributes: { output_dtype: 3 },
    inputs: [one, one, u8(0)],
    error: /uint8/,
  },
]);

operatorTable('DequantizeLinear', [
  {
    name: 'the whole signed range',
    opset: [10, 13, 19, 25],
    inputs: [i8([-128, 127]), f32(0.5), i8(127)],
    outputs: [f32([-127.5, 0])],
  },
  {
    name: 'an int32 bias',
    opset: 13,
    attributes: { axis: 0 },
    inputs: [i32([100000, -3]), f32([0.5, 2])],
    outputs: [f32([50000, -6])],
  },
  {
    name: 'int4 in blocks along the last axis',
    opset: 21,
    attributes: { block_size: 2 },
    inputs: [tensor('int4', [0x78, 0x0f], [1, 3]), f32([[1, 10]]), tensor('int4', [0xe1], [1, 2])],
    outputs: [f32([[-9, 6, 10]])],
  },
  {
    name: 'to another type than the scale',
    opset: 23,
    attributes: { output_dtype: 10 },
    inputs: [u8([3]), f32(0.5)],
    outputs: [tensor('float16', [0x3e00])],
  },
  {
    name: 'a power-of-two scale',
    opset: 24,
    attributes: { output_dtype: 1 },
    inputs: [tensor('float4e2m1', [0x93], [2]), tensor('float8e8m0', 128)],
    outputs: [f32([3, -1])],
  },
  {
    name: 'per axis',
    op: 'com.microsoft:DequantizeLinear',
    opset: 1,
    attributes: { axis: 0 },
    inputs: [u8([5, 5]), f32([1, 2]), u8([1, 7])],
    outputs: [f32([4, -4])],
  },
  { name: 'an axis beyond the rank', opset: 13, inputs: [u8([1, 2]), f32([1, 2])], error: /axis/ },
  { name: 'floats are not codes', opset: 13, inputs: [one, one], error: /no quantised type/ },
]);

operatorTable('DynamicQuantizeLinear', [
  { name: 'both signs', opset: 11, inputs: [f32([-10, 500, 1, 3])], outputs: [u8([0, 255, 5, 7]), f32(2), u8(5)] },
  { name: 'the range takes in zero', opset: 11, inputs: [f32([-255, -100])], outputs: [u8([0, 155]), one, u8(255)] },
  { name: 'only zeros', opset: 11, inputs: [f32([0, 0])], outputs: [u8([0, 0]), one, u8(0)] },
  { name: 'no elements', opset: 11, inputs: [f32([])], outputs: [u8([]), one, u8(0)] },
]);
