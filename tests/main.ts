// `npm test [-- --no-build] [FOLDER...]` builds the package and runs every test, or those in some folders of tests/.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ensureModel } from './models/ensure.ts';
import { thirdPartyModules } from './package/third-party.ts';
import { browserEnvironment } from '../wasm/toolchain/browsers.ts';
import { compile } from '../wasm/toolchain/cmake.ts';
import { buildPackage } from '../wasm/toolchain/package.ts';
import { buildRoot, projectRoot } from '../wasm/toolchain/paths.ts';
import { announce, runScript, SetupError } from '../wasm/toolchain/shell.ts';
import { currentNode, onnxPackage } from '../wasm/toolchain/tools.ts';

interface Tally {
  passed: number;
  failed: number;
}

/** A program that fails or dies before it can count its failures still has one. */
function tally(status: number | null, report: string, passed: RegExp, failed: RegExp): Tally {
  const count = (pattern: RegExp) => Number(pattern.exec(report)?.[1] ?? 0);
  return { passed: count(passed), failed: Math.max(count(failed), status === 0 ? 0 : 1) };
}

function runDoctests(): Tally[] {
  const runs = [
    { target: 'kernel_tests_plain', node: process.execPath },
    { target: 'kernel_tests_relaxed', node: currentNode() },
    { target: 'kernel_tests_relaxed', node: currentNode(), wide: true },
    { target: 'core_tests', node: process.execPath },
  ];
  const folder = join(compile([...new Set(runs.map(({ target }) => target))]), 'tests/core');
  return runs.map(({ target, node, wide }) => {
    announce(`Running ${target}${wide ? ' with wide SIMD' : ''}`);
    const script = join(folder, `${target}.cjs`);
    // Only the optimising compiler fuses vectors, and a short test might never reach it.
    const args = wide ? ['--no-liftoff', '--experimental-wasm-revectorize', script, '--wide'] : [script];
    const { status, stdout } = spawnSync(node, args, {
      stdio: ['ignore', 'pipe', 2],
      encoding: 'utf8',
      maxBuffer: Infinity,
    });
    process.stdout.write(stdout);
    return tally(status, stdout, /test cases:.*?(\d+) passed/, /test cases:.*?(\d+) failed/);
  });
}

function testFiles(folders: string[]): string[] {
  return folders.flatMap((folder) =>
    readdirSync(join(projectRoot, 'tests', folder))
      .filter((name) => name.endsWith('.test.mjs'))
      .map((name) => join('tests', folder, name)),
  );
}

function runNodeTests(node: string, files: string[], env: NodeJS.ProcessEnv): Tally[] {
  if (files.length === 0) return [];
  announce(`Running ${String(files.length)} test files with ${node}`);
  const report = join(buildRoot, 'tests.tap');
  mkdirSync(buildRoot, { recursive: true });
  rmSync(report, { force: true });
  const reporters = [
    ['spec', 'stdout'],
    ['tap', report],
  ].flatMap(([kind, to]) => [`--test-reporter=${kind}`, `--test-reporter-destination=${to}`]);
  const options = [
    '--test',
    `--test-concurrency=${String(Math.min(availableParallelism(), 4))}`,
    '--test-timeout=900000',
    ...reporters,
  ];
  const { status } = spawnSync(node, [...options, ...files], { cwd: projectRoot, stdio: 'inherit', env });
  return [tally(status, readFileSync(report, 'utf8'), /^# pass (\d+)/m, /^# fail (\d+)/m)];
}

await runScript(async () => {
  const { values, positionals } = parseArgs({ options: { 'no-build': { type: 'boolean' } }, allowPositionals: true });
  const known = readdirSync(join(projectRoot, 'tests'), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name);
  if (!positionals.every((name) => known.includes(name)))
    throw new SetupError(`The folders of tests are ${known.join(', ')}.`);
  const folders = positionals.length > 0 ? positionals : known;
  if (!values['no-build']) await buildPackage();

  // Fetched here, once, since the test files run side by side.
  const env = { ...process.env, ...browserEnvironment() };
  onnxPackage();
  currentNode();
  for (const name of ['resnet18', 'minilm', 'minilm-int8']) ensureModel(name);
  if (folders.includes('libraries')) ensureModel('piper');
  if (folders.includes('package')) {
    thirdPartyModules();
    compile(['example_cpp']);
  }

  const tallies = [
    ...(folders.includes('core') ? runDoctests() : []),
    ...runNodeTests(process.execPath, testFiles(folders.filter((name) => name !== 'readme')), env),
    // Node 20 has only plain SIMD, so the tests of arithmetic also run where there is the relaxed kind.
    ...runNodeTests(
      currentNode(),
      testFiles(folders.filter((name) => ['ops', 'passes', 'models'].includes(name))),
      env,
    ),
    // These rebuild dist/.
    ...runNodeTests(process.execPath, testFiles(folders.filter((name) => name === 'readme')), env),
  ];
  const [passed, failed] = (['passed', 'failed'] as const).map((kind) =>
    tallies.reduce((sum, each) => sum + each[kind], 0),
  );
  console.log(`${String(passed)} passed, ${String(failed)} failed`);
  if (failed > 0) process.exitCode = 1;
});
