// `npm run test:sanitizers` runs the C++ tests and every small model natively, under ASan and UBSan, and the
// kernel tests on real threads under TSan. The seeds come from the built package.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { compileSanitized } from '../../wasm/toolchain/cmake.ts';
import { distRoot } from '../../wasm/toolchain/paths.ts';
import { announce, run, runScript } from '../../wasm/toolchain/shell.ts';
import { sanitizerEnvironment } from '../../wasm/toolchain/tools.ts';
import { saveSeeds, seedRoot } from './seeds.ts';

const kernelTests = 'kernel_tests_relaxed';
const onThreads = (...counts: number[]) => counts.map((count) => `--threads=${String(count)}`);

await runScript(() => {
  if (!existsSync(distRoot)) run('npm', ['run', '-s', 'build']);
  const folder = compileSanitized([kernelTests, 'core_tests', 'graph_fuzzer']);
  const env = sanitizerEnvironment();
  run(join(folder, 'tests/core', kernelTests), onThreads(1, 3), { env });
  run(join(folder, 'tests/core', kernelTests), ['--wide', ...onThreads(2)], { env });
  run(join(folder, 'tests/core/core_tests'), [], { env });

  const threaded = compileSanitized([kernelTests], { threads: true });
  run(join(threaded, 'tests/core', kernelTests), onThreads(2, 3, 8), { env });

  saveSeeds();
  const models = join(seedRoot, 'models');
  announce('Running the models under the sanitizers');
  run(join(folder, 'tests/fuzz/graph_fuzzer'), ['-runs=0', '-verbosity=0', `-artifact_prefix=${seedRoot}-`, models], {
    env,
  });
});
