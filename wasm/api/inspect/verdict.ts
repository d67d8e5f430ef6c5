// The one verdict on a backend-test folder: model.onnx, test_data_set_N/ with input_K.pb and output_K.pb, and data.json.
import { throwIfAborted } from '../abort.ts';
import { decodeValue } from '../codec.ts';
import { invalidInput, messageOf, quote } from '../errors.ts';
import type { Program } from '../program.ts';
import type { Value, ValueInfo } from '../types.ts';
import { formatCount } from './format.ts';
import { findMismatch, type TestRules } from './mismatch.ts';
import { baseName, bytesOfFile, folderOf, type NamedFile, withFile } from './named-file.ts';

export interface DataSet {
  name: string;
  inputs: NamedFile[];
  outputs: NamedFile[];
}

export interface TestCase {
  rules: TestRules;
  dataSets: DataSet[];
}

export interface Failure {
  /** Missing where the data set could not be read or run. */
  output?: string;
  reason: string;
}

export interface Verdict {
  passed: boolean;
  rules: TestRules;
  /** The first failure, with its data set and output. */
  reason?: string;
  dataSets: { name: string; passed: boolean; failures: Failure[] }[];
}

/** Those of ONNX's own test runner. */
export const DEFAULT_RULES: TestRules = { rtol: 1e-3, atol: 1e-7 };

export function isDataSetName(name: string): boolean {
  return /^test_data_set_\d+$/.test(name);
}

/** The data sets among the files of a backend-test folder. */
export function findDataSets(files: readonly NamedFile[]): DataSet[] {
  const sets = new Map<string, DataSet>();
  for (const file of files) {
    const match = /^(in|out)put_\d+\.pb$/.exec(baseName(file.path));
    if (!match) continue;
    const folder = folderOf(file.path);
    const set = sets.get(folder) ?? { name: baseName(folder.slice(0, -1)) || 'files', inputs: [], outputs: [] };
    (match[1] === 'in' ? set.inputs : set.outputs).push(file);
    sets.set(folder, set);
  }
  return [...sets.values()].sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
}

/** The rules that a case's `data.json` sets. */
export async function readRules(file: NamedFile | undefined): Promise<TestRules> {
  if (!file) return DEFAULT_RULES;
  return withFile(file.path, 'test case', async () => {
    const text = new TextDecoder().decode(await bytesOfFile(file));
    let given: Partial<TestRules>;
    try {
      given = Object(JSON.parse(text)) as Partial<TestRules>;
    } catch (error) {
      throw invalidInput(`it is not JSON (${messageOf(error)})`);
    }
    const { rtol = DEFAULT_RULES.rtol, atol = DEFAULT_RULES.atol } = given;
    if (![rtol, atol].every((limit) => Number.isFinite(limit) && limit >= 0))
      throw invalidInput('rtol and atol in data.json must be numbers, zero or more');
    return { rtol, atol };
  });
}

/** Null unless the files have expected outputs, in a test_data_set_N folder or together with their inputs. */
export async function findTestCase(files: readonly NamedFile[]): Promise<TestCase | null> {
  const found = findDataSets(files);
  const inFolders = found.filter(({ name }) => isDataSetName(name));
  const dataSets = inFolders.length ? inFolders : found.filter(({ inputs }) => inputs.length > 0);
  const anOutput = dataSets.flatMap(({ outputs }) => outputs).at(0);
  if (!anOutput) return null;
  const setFolder = folderOf(anOutput.path);
  const caseFolder = inFolders.length ? folderOf(setFolder.slice(0, -1)) : setFolder;
  return { rules: await readRules(files.find(({ path }) => path === `${caseFolder}data.json`)), dataSets };
}

/** A data set's inputs or expected outputs, by their position alone. */
export async function readDataSet(
  dataSet: DataSet,
  role: 'input' | 'output',
  infos: readonly ValueInfo[],
): Promise<Record<string, Value>> {
  const files = new Map(dataSet[`${role}s`].map((file) => [baseName(file.path), file]));
  if (files.size !== infos.length)
    throw invalidInput(`there are ${String(files.size)} ${role} files for ${String(infos.length)} ${role}s`);
  const values: [string, Value][] = [];
  for (const [index, { name, type }] of infos.entries()) {
    const fileName = `${role}_${String(index)}.pb`;
    const file = files.get(fileName);
    if (!file) throw invalidInput(`${fileName} is missing`);
    const value = await decodeValue<Value>(await bytesOfFile(file), type).catch((error: unknown) => {
      throw invalidInput(`${fileName}: ${messageOf(error)}`);
    });
    values.push([name, value]);
  }
  return Object.fromEntries(values);
}

async function judgeDataSet(
  dataSet: DataSet,
  outputs: readonly ValueInfo[],
  rules: TestRules,
  compute: () => Promise<Record<string, Value>>,
): Promise<Verdict['dataSets'][number]> {
  const failures: Failure[] = [];
  try {
    const expected = await readDataSet(dataSet, 'output', outputs);
    const actual = await compute();
    for (const { name } of outputs) {
      const reason = findMismatch(actual[name], expected[name], rules);
      if (reason) failures.push({ output: name, reason });
    }
  } catch (error) {
    failures.push({ reason: error instanceof WebAssembly.RuntimeError ? String(error.stack) : messageOf(error) });
  }
  return { name: dataSet.name, passed: failures.length === 0, failures };
}

export function describeFailure({ output, reason }: Failure): string {
  return output === undefined ? reason : `output ${quote(output)}: ${reason}`;
}

function verdictOn(dataSets: Verdict['dataSets'], rules: TestRules): Verdict {
  if (dataSets.length === 0) return { passed: false, rules, reason: 'there is no test_data_set_N folder', dataSets };
  const failed = dataSets.find(({ passed }) => !passed);
  const reason = failed && { reason: `${failed.name}: ${describeFailure(failed.failures[0])}` };
  return { passed: !failed, rules, ...reason, dataSets };
}

/** Runs every data set as `run` does, which is what users of the model get, and not as a trace does. */
export async function judgeTestCase(
  program: Program,
  { rules, dataSets }: TestCase,
  { signal }: { signal?: AbortSignal } = {},
): Promise<Verdict> {
  const judged: Verdict['dataSets'] = [];
  for (const dataSet of dataSets) {
    const run = async () => program.run<Value>(await readDataSet(dataSet, 'input', program.inputs), { signal });
    judged.push(await judgeDataSet(dataSet, program.declaredOutputs, rules, run));
    throwIfAborted(signal);
  }
  return verdictOn(judged, rules);
}

/** The same rules, for outputs that are already there. */
export async function judgeOutputs(
  actual: Record<string, Value>,
  outputs: readonly ValueInfo[],
  dataSet: DataSet,
  rules: TestRules,
): Promise<Verdict> {
  return verdictOn([await judgeDataSet(dataSet, outputs, rules, () => Promise.resolve(actual))], rules);
}

export function describeRules({ rtol, atol }: TestRules): string {
  return `rtol ${String(rtol)} and atol ${String(atol)}`;
}

export function describeVerdict({ rules, reason, dataSets }: Verdict): string {
  const judged = `${formatCount(dataSets.length, 'data set')}, with ${describeRules(rules)}`;
  return reason === undefined ? `The test passes (${judged})` : `The test fails (${judged}): ${reason}`;
}
