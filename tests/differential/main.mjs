// The differential test at any length. The cases stay in build/differential, to be read or run again.
import { join } from 'node:path';
import { Option, program as command } from 'commander';
import { configure } from 'onnxlens';
import { buildRoot } from '../../wasm/toolchain/paths.ts';
import { generate, runCases } from './differential.mjs';

command
  .name('npm run test:differential --')
  .argument('[names...]', 'operators or chains; all by default')
  .option('--cases <count>', 'models for each version of an operator', Number, 10)
  .option('--seed <number>', 'another seed gives other models', Number, 1)
  .addOption(new Option('--simd <kind>', 'the kind of SIMD').choices(['plain', 'relaxed', 'wide']))
  .option('--threads <count>', 'more than one picks a threaded build', Number, 1)
  .option('--again', 'run the cases of the last time, without generating any')
  .parse();
const options = { ...command.opts(), names: command.args };
const folder = join(buildRoot, 'differential');

configure({ simd: options.simd, maxThreads: options.threads });
if (!options.again) generate(folder, options);
const { count, failures } = await runCases(folder, options);
for (const failure of failures) console.log(failure);
console.log(`${count - failures.length} of ${count} cases in ${folder} agree`);
if (failures.length > 0 || count === 0) process.exitCode = 1;
