// Small models and assertions that the API's tests share.
import assert from 'node:assert/strict';
import { load, OnnxLensError } from 'onnxlens';
import { bool, f32, graph, i64, model, node } from '../support/onnx.mjs';

export const float32 = (...dims) => ({ type: 'float32', dims });

/** y = relu(x + [1, -10]), by way of `sum`. */
export const addRelu = model({
  nodes: [node('Add', ['x', 'bias'], ['sum'], {}, 'add'), node('Relu', ['sum'], ['y'], {}, 'relu')],
  inputs: { x: float32('batch', 2) },
  initializers: { bias: f32([1, -10]) },
  outputs: { y: float32('batch', 2) },
});

/** Adds 1 to x, `count` times. */
export const countingLoop = model({
  nodes: [
    node('Loop', ['count', 'yes', 'x'], ['y'], {
      body: graph({
        nodes: [node('Add', ['sum', 'one'], ['next'], {}, 'step'), node('Identity', ['go'], ['again'])],
        inputs: { i: { type: 'int64', dims: [] }, go: { type: 'bool', dims: [] }, sum: float32() },
        outputs: ['again', 'next'],
      }),
    }),
  ],
  inputs: { count: { type: 'int64', dims: [] }, x: float32() },
  initializers: { yes: bool(1), one: f32(1) },
  outputs: ['y'],
});
export const endlessFeeds = { count: i64(2n ** 62n), x: f32(0) };

/** A product that is worth a second thread, with weights that are too large to be copied at load. */
export function largeProduct(size = 640) {
  const weights = Float32Array.from({ length: size * size }, (_, index) => (index % 7) - 3);
  const x = f32(
    Float32Array.from({ length: 64 * size }, (_, index) => (index % 5) - 2),
    [64, size],
  );
  const expected = new Float32Array(64 * size);
  for (let row = 0; row < 64; row++) {
    for (let inner = 0; inner < size; inner++) {
      for (let column = 0; column < size; column++)
        expected[row * size + column] += x.data[row * size + inner] * weights[inner * size + column];
    }
  }
  const bytes = model({
    nodes: [node('MatMul', ['x', 'w'], ['y'])],
    inputs: { x: float32(64, size) },
    initializers: { w: { type: 'float32', dims: [size, size], data: weights } },
    outputs: ['y'],
  });
  return { bytes, x, y: { type: 'float32', dims: [64, size], data: expected } };
}

export async function programOf(source, options) {
  const loaded = await load(source);
  try {
    return await loaded.convert(options);
  } finally {
    loaded.dispose();
  }
}

export function failsWith(promise, code, message = /./) {
  return assert.rejects(promise, (error) => {
    assert.ok(error instanceof OnnxLensError, error);
    assert.deepEqual(error.code, code, error.message);
    assert.match(error.message, message);
    return true;
  });
}

export async function assertEngineWorks() {
  const program = await programOf(addRelu);
  assert.deepEqual(await program.run([f32([[1, 2]])]), { y: f32([[2, 0]]) });
  program.dispose();
}

/** Wraps an object as Vue's `reactive` does: objects and arrays within it are wrapped as they are read. */
export function reactive(value) {
  if (!/^\[object (Object|Array)]$/.test(Object.prototype.toString.call(value))) return value;
  return new Proxy(value, { get: (target, key, receiver) => reactive(Reflect.get(target, key, receiver)) });
}
