// `npm run fuzz:readers -- [trace|tensor]... [--seconds N]` runs libFuzzer, through Jazzer.js, on the TypeScript file readers.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { cachedModules, condaPrefix } from '../../../wasm/toolchain/cache.ts';
import { buildRoot, projectRoot } from '../../../wasm/toolchain/paths.ts';
import { announce, run, runScript, SetupError } from '../../../wasm/toolchain/shell.ts';

const allTargets = ['trace', 'tensor'];
const folder = join(buildRoot, 'readers');
const seedRoot = join(folder, 'seeds');

function jazzer(args: string[]): void {
  const modules = cachedModules('jazzer', { dependencies: { '@jazzer.js/core': '4.0.0' } });
  // Its libFuzzer is built for glibc 2.38, which Debian 12 and Ubuntu 22.04 lack.
  const libraries = condaPrefix('glibc', ['sysroot_linux-64=2.39', 'libstdcxx>=14']);
  const glibc = join(libraries, 'x86_64-conda-linux-gnu/sysroot/lib64');
  const node = ['--library-path', `${glibc}:${join(libraries, 'lib')}`, process.execPath];
  const cli = join(modules, '@jazzer.js/core/dist/cli.js');
  run(join(glibc, 'ld-linux-x86-64.so.2'), [...node, cli, ...args], {
    env: { ...process.env, ONNXLENS_READER_SEEDS: seedRoot },
  });
}

/** Jazzer reports on the bundle as a whole, in which a comment starts the code of each source file. */
function printCoverage(bundle: string): void {
  let source = '';
  const sources = readFileSync(bundle, 'utf8')
    .split('\n')
    .map((line) => (source = /^\/\/ (\S+)$/.exec(line)?.[1] ?? source));
  const files: Record<string, { covered: number; lines: number }> = {};
  for (const [, line, hits] of readFileSync(join(folder, 'lcov.info'), 'utf8').matchAll(/^DA:(\d+),(\d+)/gm)) {
    const name = sources[Number(line) - 1];
    if (!name.startsWith('wasm/api/inspect/')) continue;
    files[name] ??= { covered: 0, lines: 0 };
    files[name].lines++;
    if (hits !== '0') files[name].covered++;
  }
  console.table(files);
}

/** From the sources, so that coverage is told by file. The targets never start the engine, so its glue is left out. */
async function bundleTarget(target: string): Promise<string> {
  const outfile = join(folder, `${target}.cjs`);
  const api = join(projectRoot, 'wasm/api');
  await build({
    entryPoints: [join(projectRoot, `tests/fuzz/readers/${target}-target.mjs`)],
    outfile,
    bundle: true,
    platform: 'node',
    sourcemap: 'inline',
    logLevel: 'error',
    alias: {
      onnxlens: join(api, 'index.ts'),
      'onnxlens/inspect': join(api, 'inspect/index.ts'),
      '#host': join(api, 'host/node.ts'),
    },
    plugins: [
      {
        name: 'no-engine',
        setup(bundler) {
          bundler.onResolve({ filter: /^#glue$/ }, () => ({ path: 'glue', namespace: 'absent' }));
          bundler.onLoad({ filter: /^glue$/, namespace: 'absent' }, () => ({ contents: '', loader: 'empty' }));
        },
      },
    ],
  });
  return outfile;
}

await runScript(async () => {
  const { values, positionals } = parseArgs({
    options: { seconds: { type: 'string', default: '1200' } },
    allowPositionals: true,
  });
  if (!positionals.every((name) => allTargets.includes(name)))
    throw new SetupError(`The targets are ${allTargets.join(', ')}.`);
  run(process.execPath, ['tests/fuzz/readers/seeds.mjs', seedRoot]);
  for (const target of positionals.length > 0 ? positionals : allTargets) {
    const corpus = join(buildRoot, 'corpus', target);
    mkdirSync(corpus, { recursive: true });
    const bundle = await bundleTarget(target);
    const corpora = [corpus, join(seedRoot, target)];
    announce(`Fuzzing ${target}; a finding is saved as ${corpus}-*`);
    const flags = [
      `-max_total_time=${values.seconds}`,
      '-entropic_scale_per_exec_time=1',
      '-print_final_stats=1',
      `-artifact_prefix=${corpus}-`,
    ];
    jazzer([bundle, ...corpora, '--timeout=10000', '--', ...flags]);
    jazzer([
      bundle,
      ...corpora,
      '--timeout=10000',
      '--mode=regression',
      '--coverage',
      '--coverageReporters=lcovonly',
      `--coverageDirectory=${folder}`,
    ]);
    printCoverage(bundle);
  }
});
