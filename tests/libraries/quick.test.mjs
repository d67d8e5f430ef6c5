// The libraries that are small enough for every run of the tests. `npm run test:libraries` has the others.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { appsOn, speech } from './in-node.mjs';
import { testTransformers } from './transformers-cases.mjs';

const runOnBoth = await appsOn('transformers-2', ['@xenova/transformers', '@ricky0123/vad-node'], {
  'speech.f32': speech(),
});

testTransformers('transformers.js 2', runOnBoth, '@xenova/transformers');

test('vad-node finds the same speech', async () => {
  const { ours, peer } = await runOnBoth('voice-activity', 'vadNode');
  assert.deepEqual([ours, ours.length], [peer, 1]);
});
