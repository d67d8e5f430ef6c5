import assert from 'node:assert/strict';
import { test } from 'node:test';
import { f32, f64, i32, i64, model, node } from '../support/onnx.mjs';
import { operatorTable, runModel } from '../support/operator-table.mjs';

const real = (values) => values.map((value) => [value]);

test('DFT agrees with its definition at lengths of every kind', async () => {
  for (const length of [1, 2, 3, 4, 6, 8, 15, 31, 37, 49, 74, 128, 211, 400]) {
    for (const parts of [1, 2]) {
      const x = f64(
        Array.from({ length: length * parts }, (_, i) => Math.sin(i * i + 1)),
        [1, length, parts],
      );
      const [y] = await runModel(model({ nodes: [node('DFT', ['x'], ['y'])], inputs: { x }, outputs: ['y'] }), { x });
      for (let k = 0; k < length; k++) {
        let [re, im] = [y.data[2 * k], y.data[2 * k + 1]];
        for (let n = 0; n < length; n++) {
          const angle = (-2 * Math.PI * ((k * n) % length)) / length;
          const [a, b] = [x.data[n * parts], parts === 2 ? x.data[2 * n + 1] : 0];
          re -= a * Math.cos(angle) - b * Math.sin(angle);
          im -= a * Math.sin(angle) + b * Math.cos(angle);
        }
        assert.ok(Math.hypot(re, im) < 1e-11, `bin ${k} of ${length}, ${parts} parts`);
      }
    }
  }
});

const square = f32([[real([1, 2]), real([3, 5])]]);
operatorTable('DFT', [
  {
    name: 'axis 1 by default',
    opset: 17,
    inputs: [square],
    outputs: [
      f32([
        [
          [
            [4, 0],
            [7, 0],
          ],
          [
            [-2, 0],
            [-3, 0],
          ],
        ],
      ]),
    ],
  },
  {
    name: 'the last signal axis by default',
    opset: 20,
    inputs: [square],
    outputs: [
      f32([
        [
          [
            [3, 0],
            [-1, 0],
          ],
          [
            [8, 0],
            [-2, 0],
          ],
        ],
      ]),
    ],
  },
  {
    name: 'padded, one-sided',
    opset: 20,
    attributes: { onesided: 1 },
    inputs: [f32(real([1, 2])), i32(4), i64(0)],
    outputs: [
      f32([
        [3, 0],
        [1, -2],
        [-1, 0],
      ]),
    ],
  },
  {
    name: 'cut short, inverse',
    opset: 20,
    attributes: { inverse: 1 },
    inputs: [
      f32([
        [4, 2],
        [2, 0],
        [9, 9],
      ]),
      i64(2),
    ],
    outputs: [
      f32([
        [3, 1],
        [1, 1],
      ]),
    ],
  },
  {
    name: 'back to an odd length',
    opset: 20,
    attributes: { inverse: 1, onesided: 1 },
    inputs: [
      f32([
        [6, 0],
        [-1.5, Math.sqrt(0.75)],
      ]),
      i64(3),
    ],
    outputs: [f32(real([1, 2, 3]))],
  },
  { name: 'along the parts', opset: 20, inputs: [square, undefined, i64(-1)], error: /real and imaginary/ },
  { name: 'of length 0', opset: 20, inputs: [square, i64(0)], error: /length is 0/ },
]);

const ramp = f32([real([1, 2, 3, 4, 5])]);
operatorTable('STFT', [
  {
    name: 'a window sets the length',
    opset: 17,
    inputs: [ramp, i64(2), f32([1, 2])],
    outputs: [
      f32([
        [
          [
            [5, 0],
            [-3, 0],
          ],
          [
            [11, 0],
            [-5, 0],
          ],
        ],
      ]),
    ],
  },
  {
    name: 'complex',
    opset: 17,
    attributes: { onesided: 0 },
    inputs: [
      f32([
        [
          [1, 2],
          [3, 5],
        ],
      ]),
      i64(1),
      undefined,
      i64(2),
    ],
    outputs: [
      f32([
        [
          [
            [4, 7],
            [-2, -3],
          ],
        ],
      ]),
    ],
  },
  { name: 'a frame too long', opset: 17, inputs: [ramp, i64(1), undefined, i64(6)], error: /fewer than a frame/ },
  { name: 'a step of 0', opset: 17, inputs: [ramp, i64(0), undefined, i64(2)], error: /frame step is 0/ },
  {
    op: 'HannWindow',
    name: 'symmetric',
    opset: 17,
    attributes: { periodic: 0, output_datatype: 11 },
    inputs: [i64(5)],
    outputs: [f64([0, 0.5, 1, 0.5, 0])],
  },
  { op: 'BlackmanWindow', name: 'empty', opset: 17, inputs: [i32(0)], outputs: [f32([])] },
  {
    op: 'MelWeightMatrix',
    name: 'past half the rate',
    opset: 17,
    inputs: [i64(2), i64(16), i64(8000), f32(0), f32(8000)],
    error: /half the sample rate/,
  },
]);
