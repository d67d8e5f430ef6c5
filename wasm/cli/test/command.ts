import { basename, resolve } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { invalidInput, messageOf } from '../../api/errors.ts';
import { type Configuration, configure, type Dialect, engineInfo } from '../../api/index.ts';
import { dialectOption, simdOption, wholeNumber } from '../arguments.ts';
import { print, printJson } from '../terminal.ts';
import { findCases, readText, runCase } from './cases.ts';

interface Options {
  filter?: RegExp;
  expectedFailures?: string;
  simd?: Configuration['simd'];
  threads?: number;
  optimize: boolean;
  dialect?: Dialect;
  json?: boolean;
  verbose?: boolean;
}

interface Result {
  name: string;
  folder: string;
  /** A listed case that passes has `failed`, so that the list never goes stale. */
  status: 'passed' | 'failed' | 'expected-failure';
  reason?: string;
}

function parsePattern(text: string): RegExp {
  try {
    return new RegExp(text, 'i');
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

function readList(path: string | undefined): Set<string> {
  return new Set(
    path === undefined
      ? []
      : readText(path)
          .split(/[\r\n]+/)
          .map((line) => line.replace(/#.*/, '').trim()),
  );
}

function judge(reason: string | undefined, listed: boolean): Pick<Result, 'status' | 'reason'> {
  if (reason !== undefined) return { status: listed ? 'expected-failure' : 'failed', reason };
  return listed
    ? { status: 'failed', reason: 'it passes, but is listed as an expected failure' }
    : { status: 'passed' };
}

async function test(folders: string[], options: Options): Promise<void> {
  const { filter, threads, optimize, dialect } = options;
  configure({ simd: options.simd, maxThreads: threads });
  const listed = readList(options.expectedFailures);
  const seen = new Set<string>();
  const cases = folders
    .flatMap((folder) => {
      if (findCases(folder).length === 0)
        throw invalidInput(`${folder} holds no test case: a folder with model.onnx and test_data_set_0`);
      return findCases(folder, seen).map((path) => ({ name: basename(resolve(path)), folder: path }));
    })
    .filter(({ name }) => filter?.test(name) ?? true);
  if (cases.length === 0) throw invalidInput(`no case matches ${String(filter)}`);

  const { simd, threaded } = await engineInfo();
  const results: Result[] = [];
  for (const { name, folder } of cases) {
    const result = { name, folder, ...judge(await runCase(folder, { threads, optimize, dialect }), listed.has(name)) };
    results.push(result);
    if (options.json || (result.status !== 'failed' && !options.verbose)) continue;
    const label = { passed: 'ok', failed: 'FAIL', 'expected-failure': 'known' }[result.status];
    const [first, ...rest] = `${label} ${name}${result.reason ? `: ${result.reason}` : ''}`.split('\n');
    print(
      first,
      rest.map((line) => `  ${line}`),
    );
  }

  const count = (status: Result['status']) => results.filter((result) => result.status === status).length;
  const [passed, failed, expectedFailures] = [count('passed'), count('failed'), count('expected-failure')];
  const known = expectedFailures > 0 ? `, ${String(expectedFailures)} expected to fail` : '';
  if (options.json) printJson({ simd, threaded, passed, failed, expectedFailures, cases: results }, 2);
  else print(`${String(passed)} passed, ${String(failed)} failed${known}`);
  if (failed > 0) process.exitCode = 1;
}

export function addTestCommand(program: Command): void {
  program
    .command('test')
    .description("run folders in the layout of ONNX's backend tests, and fail if any output differs")
    .argument('<folders...>', 'cases, or folders with cases at any depth')
    .option('-f, --filter <pattern>', 'only cases whose name matches this regular expression', parsePattern)
    .option('--expected-failures <file>', 'cases that must fail, one name a line; # starts a comment')
    .addOption(simdOption())
    .option('--threads <count>', 'threads for each run', wholeNumber(1))
    .addOption(dialectOption())
    .option('--no-optimize', 'run the IR as imported')
    .option('--json', 'print the results as JSON')
    .option('-v, --verbose', 'list every case, not only failures')
    .action(test);
}
