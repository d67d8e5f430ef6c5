import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { supportedOperators } from 'onnxlens';
import { importSource } from '../support/project.mjs';
import { generate, runCases } from './differential.mjs';

const { buildRoot } = await importSource('wasm/toolchain/paths.ts');

test('random models of every operator version agree with onnxruntime or the reference evaluator', async () => {
  const folder = join(buildRoot, 'differential-quick');
  generate(folder, { seed: 0, cases: 2 });
  const { cases, count, failures } = await runCases(folder);
  assert.deepEqual(failures, []);
  assert.ok(count > 1000, `only ${count} cases were generated`);
  // A model that no oracle runs is left out, so a faulty recipe would otherwise test nothing.
  const isDrawn = ({ op }) => cases.some((name) => name.startsWith(`microsoft.${op}-`));
  const contrib = (await supportedOperators()).filter(({ domain }) => domain === 'com.microsoft');
  assert.deepEqual(
    contrib.filter((entry) => !isDrawn(entry)),
    [],
  );
});
