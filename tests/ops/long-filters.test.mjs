// Convolutions that are large enough to go through a Fourier transform, against the direct sums.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { graphBuilder } from '../support/graph-builder.mjs';
import { f32, model } from '../support/onnx.mjs';

let seed = 1;
function random(dims) {
  const next = () => (seed = (seed * 48271) % 2147483647) / 2 ** 30 - 1;
  return f32(Float32Array.from({ length: dims.reduce((a, b) => a * b) }, next), dims);
}

const cases = {
  "a vocoder's 7 taps": [[1, 128, 2000], [128, 128, 7], { pads: [3, 3] }],
  '11 dilated taps, to channels that fill no panel': [
    [2, 128, 1003],
    [125, 128, 11],
    { dilations: [5], pads: [25, 7] },
  ],
  'a filter that is taken in two parts': [[1, 96, 2500], [96, 96, 39], {}],
  'the lines of an image': [[1, 64, 9, 700], [128, 64, 3, 13], { strides: [2, 1], pads: [1, 6, 1, 6] }],
};

for (const [name, [dims, filter, attributes]] of Object.entries(cases)) {
  test(`the Fourier form is close to the direct sums for ${name}`, async () => {
    const { op, nodes, initializers } = graphBuilder();
    const y = op('Conv', ['x', random(filter), random([filter[0]])], attributes);
    const feeds = { x: random(dims) };
    const loaded = await load(model({ nodes, initializers, inputs: feeds, outputs: [y] }));
    const [direct, fast] = [await loaded.convert({ optimize: false }), await loaded.convert()];
    const wanted = (await direct.run(feeds))[y].data;
    const trace = await fast.trace(feeds, { fused: true, warm: false });
    assert.equal(trace.steps.find((step) => step.op === 'Conv').algorithm, 'Fourier lines');
    const deviation = Math.sqrt(filter.slice(1).reduce((a, b) => a * b)) / 3;
    const error = trace.outputs[y].data.reduce((most, x, index) => Math.max(most, Math.abs(x - wanted[index])), 0);
    assert.ok(error < 2e-5 * deviation, `off by ${error / deviation} deviations`);
    for (const resource of [trace, direct, fast, loaded]) resource.dispose();
  });
}
