// Relaxed SIMD, and the conversions between floats and integers, compile to other instructions on an Arm processor.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertAsListed } from '../conformance/verdict.mjs';
import { execute, importSource, projectRoot } from '../support/project.mjs';
import { digitApp, tools } from './app.mjs';

const { onnxPackage } = await importSource('wasm/toolchain/tools.ts');
const [qemu, ...node] = tools.armNode();
const folder = await digitApp();
const cli = join(folder, 'node_modules/onnxlens/dist/cli.node.js');

test('the emulated Node is for arm64', async () => {
  assert.equal((await execute(qemu, [...node, '-p', 'process.arch'])).stdout, 'arm64\n');
});

for (const [simd, threads] of [
  ['relaxed', 2],
  ['plain', 1],
]) {
  test(`the official cases on arm64 with ${simd} SIMD on ${threads} thread(s)`, async (context) => {
    const list = join(projectRoot, 'tests/conformance/expected-failures.txt');
    const options = ['--json', '--simd', simd, '--threads', String(threads), '--expected-failures', list];
    const cases = join(onnxPackage(), 'backend/test/data');
    const { status, stdout, stderr } = await execute(qemu, [...node, cli, 'test', cases, ...options]);
    assert.equal(stderr, '');
    const report = JSON.parse(stdout);
    context.diagnostic(`${report.passed} of ${report.cases.length} cases pass`);
    assertAsListed(report, status);
    assert.deepEqual([report.simd, report.cases.length], [simd, 1905]);
  });
}
