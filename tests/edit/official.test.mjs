// `simplify` keeps the results of ONNX's own cases, here and, where it changed the nodes, in native onnxruntime.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { simplify } from 'onnxlens/edit';
import { findTestCase, judgeTestCase, readDataSet } from 'onnxlens/inspect';
import { importSource, scratchFolder } from '../support/project.mjs';
import { checkNatively } from './native.mjs';

const { onnxPackage } = await importSource('wasm/toolchain/tools.ts');
const root = join(onnxPackage(), 'backend/test/data');
const filesByCase = new Map();
for (const path of readdirSync(root, { recursive: true })
  .filter((each) => /\.pb$|data\.json$/.test(each))
  .sort()) {
  const folder = join(root, dirname(path.replace(/test_data_set_\d+\//, '')));
  filesByCase.set(folder, [...(filesByCase.get(folder) ?? []), path]);
}

async function passes(model, testCase) {
  const program = await model.convert().catch(() => undefined);
  const verdict = program && (await judgeTestCase(program, testCase));
  program?.dispose();
  return verdict?.passed ?? false;
}

/** Undefined for a case that the engine fails as it is. */
async function simplifyCase(folder, testCase) {
  const model = await load(join(folder, 'model.onnx'));
  try {
    if (!(await passes(model, testCase))) return undefined;
    const samples = [await readDataSet(testCase.dataSets[0], 'input', model.inputs)];
    const result = await simplify(model, { samples });
    const simplified = await load(result.bytes);
    assert.ok(await passes(simplified, testCase).finally(() => simplified.dispose()), 'it no longer passes');
    return result;
  } finally {
    model.dispose();
  }
}

test('every official case that passes still passes once simplified', async (context) => {
  const scratch = scratchFolder();
  const [failures, changed] = [[], []];
  let count = 0;
  for (const [folder, paths] of filesByCase) {
    const testCase = await findTestCase(
      paths.map((path) => ({ path, blob: new Blob([readFileSync(join(root, path))]) })),
    );
    if (!testCase) continue;
    const result = await simplifyCase(folder, testCase).catch(({ message }) => {
      failures.push(`${relative(root, folder)}: ${message}`);
    });
    if (result) count++;
    if (result?.report.after.nodes === result?.report.before.nodes) continue;
    const path = join(scratch, `${changed.length}.onnx`);
    writeFileSync(path, result.bytes);
    changed.push([folder, path]);
  }
  assert.deepEqual(failures, []);
  const native = await checkNatively(changed);
  context.diagnostic(
    `${count} cases kept their results; ${changed.length} changed; onnxruntime ran ${native.compared}`,
  );
  assert.deepEqual(native.failures, []);
  assert.ok(count > 1850 && native.compared > 200);
});
