// What is asked of both version 2 and version 3 of transformers.js. tests/package has version 4.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tinyDecoderFolder } from '../package/tiny-decoder.mjs';
import { errorOf } from '../support/largest-error.mjs';
import { assertClose, ensureModel } from './in-node.mjs';

export function testTransformers(label, runOnBoth, library) {
  const minilm = ensureModel('minilm');

  test(`${label}: embeddings in float32 and 8 bits`, async (context) => {
    const floats = await runOnBoth('transformers', 'embed', { library, folder: minilm });
    assertClose(context, floats.ours, floats.peer, 1e-3);
    // In 8 bits one flipped rounding spreads, so the two sides must be closer than quantising moves the peer.
    const { ours, peer } = await runOnBoth('transformers', 'embed', { library, folder: minilm, dtype: 'q8' });
    assertClose(context, ours, peer, errorOf(floats.peer, peer));
  });

  test(`${label}: text from a decoder with a key-value cache`, async () => {
    const { ours, peer } = await runOnBoth('transformers', 'generate', { library, folder: tinyDecoderFolder(minilm) });
    assert.equal(ours, peer);
    assert.ok(new Set(ours.split(' ')).size > 8, ours);
  });
}
