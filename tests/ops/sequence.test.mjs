import { bool, f32, i32, i64, str } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';

const [a, b, c] = [f32([1]), f32([2, 3]), f32([], [0])];
const grid = i32([
  [1, 2, 3],
  [4, 5, 6],
]);

operatorTable('SequenceInsert', [
  { name: 'before the last', opset: 11, inputs: [[a, b], c, i32(-1)], outputs: [[a, c, b]] },
  { name: 'at the length', opset: 11, inputs: [[a], b, i64(1)], outputs: [[a, b]] },
  { name: 'past the length', opset: 11, inputs: [[a], b, i64(2)], error: /position 2 is outside/ },
  { name: 'another type', opset: 11, inputs: [[a], i64(1)], error: /int64.*float32/ },
  { op: 'SequenceAt', name: 'from the back', opset: 11, inputs: [[a, b], i64(-2)], outputs: [a] },
  { op: 'SequenceAt', name: 'beyond 32 bits', opset: 11, inputs: [[a], i64(2 ** 32)], error: /outside/ },
  { op: 'SequenceErase', name: 'the last by default', opset: 11, inputs: [[a, b]], outputs: [[a]] },
  { op: 'SequenceErase', name: 'from nothing', opset: 11, inputs: [[]], error: /empty/ },
  { op: 'SequenceLength', name: 'of a tensor', opset: 11, inputs: [a], error: /expected a sequence/ },
  {
    op: 'SequenceConstruct',
    name: 'strings',
    opset: 11,
    inputs: [str(['é']), str('')],
    outputs: [[str(['é']), str('')]],
  },
]);

operatorTable('SplitToSequence', [
  {
    name: 'a short last part',
    opset: [11, 24],
    attributes: { axis: -1 },
    inputs: [grid, i64(2)],
    outputs: [
      [
        i32([
          [1, 2],
          [4, 5],
        ]),
        i32([[3], [6]]),
      ],
    ],
  },
  {
    name: 'sizes keep the axis',
    opset: 11,
    attributes: { keepdims: 0 },
    inputs: [i32([1]), i32([0, 1])],
    outputs: [[i32([]), i32([1])]],
  },
  {
    name: 'drops the axis',
    opset: 11,
    attributes: { keepdims: 0 },
    inputs: [grid],
    outputs: [[i32([1, 2, 3]), i32([4, 5, 6])]],
  },
  { name: 'sizes that fall short', opset: 11, inputs: [grid, i64([1])], error: /add up to 2/ },
  { name: 'parts of size 0', opset: 11, inputs: [grid, i64(0)], error: /positive/ },
]);

operatorTable('ConcatFromSequence', [
  { name: 'with an empty part', opset: 11, attributes: { axis: 0 }, inputs: [[a, c, b]], outputs: [f32([1, 2, 3])] },
  {
    name: 'on a new last axis',
    opset: 11,
    attributes: { axis: -1, new_axis: 1 },
    inputs: [[b, f32([4, 5])]],
    outputs: [
      f32([
        [2, 4],
        [3, 5],
      ]),
    ],
  },
  {
    name: 'shapes that differ',
    opset: 11,
    attributes: { axis: 0, new_axis: 1 },
    inputs: [[a, b]],
    error: /cannot join/,
  },
]);

operatorTable('Optional', [
  { name: 'holds a tensor', opset: 15, inputs: [b], outputs: [b] },
  {
    name: 'holds nothing',
    opset: 15,
    attributes: { type: { type: 'TYPE_PROTO', tp: { tensor_type: { elem_type: 1 } } } },
    inputs: [],
    outputs: [null],
  },
  { op: 'OptionalHasElement', name: 'empty', opset: [15, 18], inputs: [null], outputs: [bool(false)] },
  { op: 'OptionalHasElement', name: 'an empty tensor is something', opset: 18, inputs: [c], outputs: [bool(true)] },
  { op: 'OptionalGetElement', name: 'empty', opset: 15, inputs: [null], error: /optional is empty/ },
]);
