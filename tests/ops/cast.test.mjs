import { bool, dataType, f32, f64, i8, i32, i64, str, tensor, u8 } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';

const MAX = 2n ** 63n - 1n;

/** Every row is run as Cast and as CastLike, whose second input has no elements to go by. */
function casts([name, from, to]) {
  return [
    { name, op: 'Cast', opset: 21, attributes: { to: dataType(to.type) }, inputs: [from], outputs: [to] },
    { name, op: 'CastLike', opset: 21, inputs: [from, tensor(to.type, [], [3, 0])], outputs: [to] },
  ];
}

const kinds = ['bool', 'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64', 'float32', 'float64'];
const codesOfOne = { float16: 0x3c00, bfloat16: 0x3f80, float8e4m3fn: 0x38, float8e5m2: 0x3c };
const zeroAndOne = [...kinds, ...Object.keys(codesOfOne)].map((type) => tensor(type, [0, codesOfOne[type] ?? 1]));

operatorTable('Cast', [
  { name: 'the type by name', opset: 1, attributes: { to: 'INT32' }, inputs: [f32([1.5])], outputs: [i32([1])] },
  ...zeroAndOne.flatMap((from) => zeroAndOne.map((to) => casts([`${from.type} to ${to.type}`, from, to])[0])),
  ...[
    ['floats truncate', f32([-1.9, 1.9, -0.5]), i32([-1, 1, 0])],
    ['anything but zero is true', f64([1e-300, NaN, -0]), bool([1, 1, 0])],
    ['high bits count as true', i64([2 ** 32]), bool([1])],
    ['integers wrap', i64([200, -129, MAX]), i8([-56, 127, -1])],
    ['a sign is extended', i8([-1]), tensor('uint64', [2n ** 64n - 1n])],
    ['above the largest int64', f64([2 ** 63]), tensor('uint64', [2n ** 63n])],
    ['an unsigned value stays positive', tensor('uint64', [2n ** 63n]), f32([2 ** 63])],
    ['float64 is rounded once', f64([1 + 2 ** -11 + 2 ** -40]), tensor('float16', [0x3c01])],
    ['float16 overflows and underflows', f32([65520, 2 ** -25, -(2 ** -24)]), tensor('float16', [0x7c00, 0, 0x8001])],
    ['text to int64 is exact', str(['9223372036854775807', '-3', '1e3']), i64([MAX, -3, 1000])],
    ['int64 to text is exact', i64([MAX]), str(['9223372036854775807'])],
    ['special values as text', str(['nan', '+INF', '-inf']), f32([NaN, Infinity, -Infinity])],
    ['a scalar', u8(7), f64(7)],
  ].flatMap(casts),
  {
    name: 'text that is no number',
    opset: 13,
    attributes: { to: 1 },
    inputs: [str(['1,5'])],
    error: /cannot read "1,5"/,
  },
  { name: 'a type that does not exist', opset: 13, attributes: { to: 99 }, inputs: [f32([1])], error: /99/ },
  {
    name: 'another width',
    op: 'BitCast',
    opset: 26,
    attributes: { to: 7 },
    inputs: [f32([1])],
    error: /cannot read the bits/,
  },
]);
