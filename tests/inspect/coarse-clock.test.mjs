// Firefox and Safari give a page without cross-origin isolation a clock that ticks once a millisecond.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { configure } from 'onnxlens';
import { programOf } from '../api/models.mjs';
import { f32, model, node } from '../support/onnx.mjs';

configure({ maxThreads: 1 });

test('a coarse clock makes a trace repeat until it resolves steps far shorter than a tick', async (context) => {
  // Time passes only when the clock is read, so that the test does not depend on the machine. A step is 0.013 ms.
  let reads = 0;
  const now = performance.now;
  performance.now = () => Math.floor(++reads * 0.013);
  context.after(() => (performance.now = now));
  const nodes = [node('Neg', ['x'], ['t']), node('Abs', ['t'], ['y'])];
  const x = f32([1, 2]);
  const { steps, timing } = await (await programOf(model({ nodes, inputs: { x }, outputs: ['y'] }))).trace({ x });
  assert.ok(timing.runs > 100 && timing.resolutionMs < 0.013, JSON.stringify(timing));
  for (const { ms } of steps) assert.ok(Math.abs(ms - 0.013) < 0.004, String(ms));
});
