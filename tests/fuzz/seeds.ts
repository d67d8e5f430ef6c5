import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildRoot, projectRoot } from '../../wasm/toolchain/paths.ts';
import { announce, run } from '../../wasm/toolchain/shell.ts';

export const seedRoot = join(buildRoot, 'seeds');

/** Runs the tests of operators and passes on the built package, to fill `models` and `values` with their cases. */
export function saveSeeds(): void {
  announce('Saving the cases of the operator tests as seeds');
  rmSync(seedRoot, { recursive: true, force: true });
  for (const kind of ['models', 'values']) mkdirSync(join(seedRoot, kind), { recursive: true });
  const files = ['tests/ops', 'tests/passes'].flatMap((folder) =>
    readdirSync(join(projectRoot, folder)).filter((name) => name.endsWith('.test.mjs')).map((name) => join(folder, name)),
  );
  run(process.execPath, ['--test', '--test-reporter=dot', ...files], { env: { ...process.env, ONNXLENS_SEEDS: seedRoot } });
}
