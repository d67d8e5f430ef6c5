// A heap never shrinks, so this has a process of its own.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { configure, engineInfo, load } from 'onnxlens';
import { graphBuilder } from '../support/graph-builder.mjs';
import { f32, model } from '../support/onnx.mjs';

test('weights that are scaled and packed one after another reuse the gaps that they leave', async () => {
  configure({ maxThreads: 1 });
  const { op, nodes, initializers } = graphBuilder();
  const waves = (...dims) =>
    f32(
      Float32Array.from({ length: dims.reduce((a, b) => a * b) }, (_, index) => Math.sin(index)),
      dims,
    );
  let features = 'x';
  for (let layer = 0; layer < 24; layer++) {
    const convolved = op('Conv', [features, waves(256, 256, 3, 3)], { pads: [1, 1, 1, 1] });
    features = op('Relu', [op('Mul', [convolved, waves(256, 1, 1)])]);
  }
  const inputs = { x: { type: 'float32', dims: [1, 256, 4, 4] } };
  const program = await (await load(model({ nodes, initializers, inputs, outputs: [features] }))).convert();
  const { heapBytes, allocatedBytes } = await engineInfo();
  assert.ok(heapBytes < 1.5 * allocatedBytes, `a heap of ${heapBytes} bytes holds ${allocatedBytes}`);
  program.dispose();
});
