// `npm run fuzz -- [load|graph|value]... [--seconds N] [--32-bit]` runs libFuzzer on the native build, under ASan and UBSan.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { compileSanitized } from '../../wasm/toolchain/cmake.ts';
import { buildRoot } from '../../wasm/toolchain/paths.ts';
import { announce, run, runScript, SetupError } from '../../wasm/toolchain/shell.ts';
import { sanitizerEnvironment } from '../../wasm/toolchain/tools.ts';
import { saveSeeds, seedRoot } from './seeds.ts';

const seedKinds: Record<string, string> = { load: 'models', graph: 'models', value: 'values' };

await runScript(() => {
  const { values, positionals } = parseArgs({
    options: { seconds: { type: 'string', default: '1200' }, '32-bit': { type: 'boolean' } },
    allowPositionals: true,
  });
  if (!positionals.every((name) => name in seedKinds))
    throw new SetupError(`The targets are ${Object.keys(seedKinds).join(', ')}.`);
  const targets = positionals.length > 0 ? positionals : Object.keys(seedKinds);
  const folder = compileSanitized(
    targets.map((target) => `${target}_fuzzer`),
    { is32Bit: values['32-bit'] },
  );
  saveSeeds();
  for (const target of targets) {
    const corpus = join(buildRoot, 'corpus', target);
    mkdirSync(corpus, { recursive: true });
    announce(`Fuzzing ${target}; a finding is saved as ${corpus}-*`);
    // By default the corpus would grow to many thousands, and weighing it would take longer than running the targets.
    const options = [
      `-max_total_time=${values.seconds}`,
      '-entropic=0',
      '-use_counters=0',
      '-timeout=10',
      '-max_len=8192',
      '-print_final_stats=1',
      `-artifact_prefix=${corpus}-`,
    ];
    run(join(folder, `tests/fuzz/${target}_fuzzer`), [...options, corpus, join(seedRoot, seedKinds[target])], {
      env: sanitizerEnvironment(),
    });
  }
});
