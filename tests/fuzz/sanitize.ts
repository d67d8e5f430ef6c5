// `npm run test:sanitizers` runs the C++ tests and every small model natively, under ASan and UBSan. The seeds come from
// the built package.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { compileSanitized } from '../../wasm/toolchain/cmake.ts';
import { distRoot } from '../../wasm/toolchain/paths.ts';
import { announce, run, runScript } from '../../wasm/toolchain/shell.ts';
import { sanitizerEnvironment } from '../../wasm/toolchain/tools.ts';
import { saveSeeds, seedRoot } from './seeds.ts';

const doctests = ['kernel_tests_plain', 'core_tests'];

await runScript(() => {
  if (!existsSync(distRoot)) run('npm', ['run', '-s', 'build']);
  const folder = compileSanitized([...doctests, 'graph_fuzzer']);
  const env = sanitizerEnvironment();
  for (const target of doctests) run(join(folder, 'tests/core', target), [], { env });

  saveSeeds();
  const models = join(seedRoot, 'models');
  announce('Running the models under the sanitizers');
  run(join(folder, 'tests/fuzz/graph_fuzzer'), ['-runs=0', '-verbosity=0', `-artifact_prefix=${seedRoot}-`, models], {
    env,
  });
});
