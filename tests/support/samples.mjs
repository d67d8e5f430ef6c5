import { f32 } from './onnx.mjs';

let state = 1;

function uniform(low, high, dims) {
  const next = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const count = dims.reduce((a, b) => a * b, 1);
  return f32(
    Array.from({ length: count }, () => low + (high - low) * next()),
    dims,
  );
}

/** Seeded float32 tensors. Sums of positive ones do not cancel, so they can be held to a relative tolerance. */
export const signed = (...dims) => uniform(-1, 1, dims);
export const positive = (...dims) => uniform(0.25, 1.25, dims);
