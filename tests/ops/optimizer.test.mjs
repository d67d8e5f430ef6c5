import { f32, f64, float, i64 } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';

// The official cases all take step 0.
const training = 'ai.onnx.preview.training';
operatorTable(`${training}:Adam`, [
  {
    name: 'corrects its bias',
    opset: 1,
    attributes: { alpha: 0.5, beta: 0.75, norm_coefficient_post: 0.5 },
    inputs: [f32(1), i64(1), f64([5]), f64([2]), f64([0]), f64([0])],
    outputs: [f64([2]), f64([1]), f64([1])],
  },
  { name: 'lacks a state', opset: 1, inputs: [f32(1), i64(1), f32(1), f32(1), f32(1)], error: /4 for each tensor/ },
  {
    op: `${training}:Adagrad`,
    name: 'decays its rate',
    opset: 1,
    attributes: { decay_factor: 0.5 },
    inputs: [f32(10), i64(2), f32([5]), f32([3]), f32([16])],
    outputs: [f32([2]), f32([25])],
  },
  {
    op: `${training}:Momentum`,
    name: 'applies beta',
    opset: 1,
    attributes: { alpha: 0.5, beta: 0.25, mode: 'nesterov', norm_coefficient: float(1) },
    inputs: [f32(1), i64(1), f32([1]), f32([3]), f32([2])],
    outputs: [f32([-4]), f32([2])],
  },
]);
