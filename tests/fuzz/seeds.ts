import { copyFileSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { buildRoot, projectRoot } from '../../wasm/toolchain/paths.ts';
import { announce, run } from '../../wasm/toolchain/shell.ts';
import { onnxPackage } from '../../wasm/toolchain/tools.ts';

export const seedRoot = join(buildRoot, 'seeds');

function copyOfficialCases(): void {
  const root = join(onnxPackage(), 'backend/test/data/node');
  for (const name of readdirSync(root)) {
    copyFileSync(join(root, name, 'model.onnx'), join(seedRoot, 'models', name));
    const value = join(root, name, 'test_data_set_0/output_0.pb');
    if (statSync(value).size < 1000) copyFileSync(value, join(seedRoot, 'values', name));
  }
}

/** Fills `models` and `values` with the official cases, and with those that tests write when run on the built package. */
export function saveSeeds(): void {
  announce('Saving the cases of the tests as seeds');
  rmSync(seedRoot, { recursive: true, force: true });
  for (const kind of ['models', 'values']) mkdirSync(join(seedRoot, kind), { recursive: true });
  const files = ['tests/ops', 'tests/passes'].flatMap((folder) =>
    readdirSync(join(projectRoot, folder))
      .filter((name) => name.endsWith('.test.mjs'))
      .map((name) => join(folder, name)),
  );
  files.push(
    'tests/api/importer.test.mjs',
    'tests/api/importer-ort-format.test.mjs',
    'tests/api/importer-tolerance.test.mjs',
    'tests/api/structure.test.mjs',
    'tests/fuzz/large-seeds.mjs',
  );
  run(process.execPath, ['--test', '--test-reporter=dot', ...files], {
    env: { ...process.env, ONNXLENS_SEEDS: seedRoot },
  });
  copyOfficialCases();
}
