// Version 3, kokoro-js on top of it, and the tests of version 4.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { appsOn, ensureModel, speech } from './in-node.mjs';
import { testTransformers } from './transformers-cases.mjs';

const library = '@huggingface/transformers';
const runOnBoth = await appsOn('transformers-3', [library, 'kokoro-js'], { 'speech.f32': speech() });

testTransformers('transformers.js 3', runOnBoth, library);

test('transformers.js 3: Whisper hears the same words', async () => {
  const { ours, peer } = await runOnBoth('transformers', 'transcribe', {
    library,
    folder: ensureModel('whisper-tiny'),
  });
  assert.equal(ours, peer);
  assert.match(ours, /The quick brown/);
});

// The phases of Kokoro's waveform turn on rounding, so its samples differ between any two runtimes.
for (const [dtype, model] of [
  ['fp32', 'kokoro'],
  ['q8', 'kokoro-int8'],
]) {
  test(`kokoro-js in ${dtype} speaks for as long and as loudly, within 5%`, async (context) => {
    const { ours, peer } = await runOnBoth('kokoro', 'speak', { folder: ensureModel(model), dtype });
    for (const [index, { voice, samples, rms }] of peer.entries()) {
      const mine = ours[index];
      context.diagnostic(
        `${voice}: RMS ${mine.rms.toFixed(4)} for ${rms.toFixed(4)}, ${mine.samples} samples for ${samples}`,
      );
      assert.ok(
        Math.abs(mine.rms / rms - 1) <= 0.05 && Math.abs(mine.samples / samples - 1) <= 0.05,
        JSON.stringify([ours, peer]),
      );
    }
  });
}

await import('../package/transformers.test.mjs');
