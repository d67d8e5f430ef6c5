// ONNX's own cases on each of the four builds, and with wide SIMD.
// A new failure fails the test, and so does a listed case that passes.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { cli, execute, importSource, projectRoot } from '../support/project.mjs';
import { assertAsListed } from './verdict.mjs';

const { currentNode, onnxPackage } = await importSource('wasm/toolchain/tools.ts');
const list = join(projectRoot, 'tests/conformance/expected-failures.txt');
const suites = [
  { name: 'the official cases', folder: join(onnxPackage(), 'backend/test/data'), count: 1905 },
  { name: 'the cases in ../shared/cases', folder: join(projectRoot, '../shared/cases') },
  ...['models', 'optimiser', 'dialect'].map((kind) => ({
    name: `the cases in ../shared/faults/${kind}`,
    folder: join(projectRoot, '../shared/faults', kind),
    dialect: kind === 'dialect' ? 'onnxruntime' : 'onnx',
  })),
].filter(({ folder, count }) => count || existsSync(folder));

for (const { name, folder, count, dialect = 'onnx' } of suites) {
  for (const [simd, node] of [
    ['plain', process.execPath],
    ['relaxed', currentNode()],
    ...(process.arch === 'x64' ? [['wide', currentNode()]] : []),
  ]) {
    for (const threads of simd === 'wide' ? [1] : [1, 2]) {
      test(`${name} with ${simd} SIMD on ${threads} thread(s)`, async (context) => {
        const options = [
          '--json',
          '--simd',
          simd,
          '--threads',
          String(threads),
          '--expected-failures',
          list,
          '--dialect',
          dialect,
        ];
        // Only the optimising compiler fuses vectors, and a small case would never reach it.
        const flags = simd === 'wide' ? ['--no-liftoff'] : [];
        const { status, stdout, stderr } = await execute(node, [...flags, cli, 'test', folder, ...options]);
        assert.equal(stderr, '');
        const report = JSON.parse(stdout);
        context.diagnostic(`${report.passed} of ${report.cases.length} cases pass`);
        assertAsListed(report, status);
        assert.deepEqual([report.simd, report.threaded], [simd, threads > 1]);
        if (count) assert.equal(report.cases.length, count);
      });
    }
  }
}

test('only unseeded draws may pass although they are listed', () => {
  const passing = (name) => ({
    cases: [{ name, status: 'failed', reason: 'it passes, but is listed as an expected failure' }],
  });
  assertAsListed(passing('test_bernoulli_double'), 1);
  assert.throws(() => assertAsListed(passing('test_bernoulli_seed'), 1), /test_bernoulli_seed: it passes/);
});

test('each expected failure gives its reason', () => {
  const entries = readFileSync(list, 'utf8')
    .split('\n')
    .filter((line) => /^[^#]/.test(line));
  assert.deepEqual(
    entries.filter((line) => !/^\S+\s+# \S/.test(line)),
    [],
  );
});
