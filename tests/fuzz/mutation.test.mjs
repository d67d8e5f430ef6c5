import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runMutations } from './mutation.mjs';

test('mutated models give only results or OnnxLensErrors', async () => {
  const { outcomes, findings } = await runMutations(3000);
  assert.deepEqual(findings, []);
  for (const outcome of ['result', 'invalid-model', 'invalid-input'])
    assert.ok(outcomes[outcome] > 150, `few end in ${outcome}`);
});
