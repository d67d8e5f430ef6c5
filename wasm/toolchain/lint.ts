// `npm run lint [-- CHECK...] [--under FOLDER]` runs every check, or some, and reports all that fail.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { buildRoot, projectRoot } from './paths.ts';
import { announce, capture, run, runScript, SetupError } from './shell.ts';
import { tidy } from './tidy.ts';
import { clangTools, pythonWith } from './tools.ts';

const { values, positionals } = parseArgs({
  options: { under: { type: 'string', default: '.' } },
  allowPositionals: true,
});

function filesMatching(pattern: RegExp): string[] {
  const files = capture('git', ['ls-files', '--cached', '--others', '--exclude-standard', values.under]).split('\n');
  return files.filter((file) => pattern.test(file) && existsSync(join(projectRoot, file)));
}

function runOn(files: string[], program: string, ...args: string[]): void {
  if (files.length > 0) run(program, [...args, ...files]);
}

const python = () => pythonWith('python-lint', ['flake8==7.3.0', 'mypy==1.18.2', 'numpy==2.3.4']);
const nodeTool = (name: string) => join(projectRoot, 'node_modules/.bin', name);

const checks: Record<string, () => void | Promise<void>> = {
  format: () => {
    runOn(filesMatching(/\.(cpp|h)$/), join(clangTools(), 'clang-format'), '--dry-run', '--Werror');
  },
  prettier: () => {
    runOn(filesMatching(/\.(tsx?|[cm]?js|css|html)$/), nodeTool('prettier'), '--check', '--log-level=warn');
  },
  tsc: () => {
    run(nodeTool('tsc'), []);
  },
  eslint: () => {
    runOn(filesMatching(/\.(tsx?|[cm]?js)$/), nodeTool('eslint'), '--max-warnings=0', '--no-warn-ignored');
  },
  flake8: () => {
    runOn(filesMatching(/\.py$/), python(), '-m', 'flake8', '--max-line-length=120');
  },
  mypy: () => {
    // The training frameworks are too large to install for their types.
    const options = ['--disallow-untyped-defs', '--ignore-missing-imports', `--cache-dir=${join(buildRoot, 'mypy')}`];
    runOn(filesMatching(/^(?!tests\/differential).*\.py$/), python(), '-m', 'mypy', ...options);
  },
  tidy: () => tidy(filesMatching(/\.cpp$/)),
};

await runScript(async () => {
  if (!positionals.every((name) => name in checks))
    throw new SetupError(`The checks are ${Object.keys(checks).join(', ')}.`);
  const failed: string[] = [];
  for (const name of positionals.length > 0 ? positionals : Object.keys(checks)) {
    announce(`Checking with ${name}`);
    try {
      await checks[name]();
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      console.error(error.message);
      failed.push(name);
    }
  }
  if (failed.length > 0) throw new SetupError(`These checks failed: ${failed.join(', ')}`);
});
