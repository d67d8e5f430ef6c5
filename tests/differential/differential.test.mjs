import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { importSource } from '../support/project.mjs';
import { generate, runCases } from './differential.mjs';

const { buildRoot } = await importSource('wasm/toolchain/paths.ts');

test('random models of every operator version agree with onnxruntime or the reference evaluator', async () => {
  const folder = join(buildRoot, 'differential-quick');
  generate(folder, { seed: 0, cases: 2 });
  const { count, failures } = await runCases(folder);
  assert.deepEqual(failures, []);
  assert.ok(count > 1000, `only ${count} cases were generated`);
});
