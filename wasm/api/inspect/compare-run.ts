// Compares a run with a reference over all the data sets at hand. The page and the command line both call this.
import { invalidInput } from '../errors.ts';
import type { Program } from '../program.ts';
import type { Trace } from '../trace.ts';
import type { Value, ValueInfo } from '../types.ts';
import { isSameInput } from './comparing/difference.ts';
import { type Effort, effortFor, partOf } from './comparing/effort.ts';
import { findDifferences } from './comparing/findings.ts';
import { joinFindings, judge } from './comparing/judgement.ts';
import type { CompareOptions, Comparison, Findings, TraceValues } from './comparing/types.ts';
import { sameInputs } from './fit.ts';
import { formatCount } from './format.ts';
import { baseName, type NamedFile, withFile } from './named-file.ts';
import type { Reference } from './references.ts';
import { readInputs, readReferences } from './value-files.ts';
import { type DataSet, isDataSetName, judgeOutputs, judgeTestCase, readDataSet, type TestCase } from './verdict.ts';

type Values = Record<string, Value>;

export interface ComparedRun {
  /** Missing for a saved trace, which cannot run other data sets. */
  program?: Program | null;
  trace: TraceValues & { outputs: Values; fused?: boolean };
  inputs: Values;
  /** What to call these inputs among others. */
  name?: string;
}

export interface CompareRunOptions extends CompareOptions {
  /** More data sets, for a reference that is a model. */
  moreInputs?: readonly { name: string; inputs: Values }[];
}

/** One data set's comparison, not yet begun. */
interface Job {
  name: string;
  find: (effort: Effort) => Promise<Findings>;
}

async function withTrace<Result>(
  program: Program,
  inputs: Values,
  { signal }: { signal?: AbortSignal },
  use: (trace: Trace) => Promise<Result>,
) {
  const trace = await program.trace(inputs, { warm: false, signal });
  try {
    return await use(trace);
  } finally {
    trace.dispose();
  }
}

function infosOf(values: Values): ValueInfo[] {
  return Object.keys(values).map((name) => ({ name, type: 'unknown', dims: null }));
}

function outputsOf({ program, trace }: ComparedRun): ValueInfo[] {
  return program?.declaredOutputs ?? infosOf(trace.outputs);
}

function namesIn({ trace, inputs }: ComparedRun): Set<string> {
  const made = trace.steps.flatMap((step) => step.outputs.map(({ name }) => name));
  return new Set([...Object.keys(inputs), ...made, ...Object.keys(trace.outputs)]);
}

/** By name or else by position. */
async function areSameInputs(ours: Values, theirs: Values): Promise<boolean> {
  const [names, others] = [Object.keys(ours), Object.values(theirs)];
  if (names.length !== others.length) return false;
  for (const [index, name] of names.entries()) {
    const other = Object.hasOwn(theirs, name) ? theirs[name] : others[index];
    if (!(await isSameInput(ours[name], other))) return false;
  }
  return true;
}

async function runJobs(jobs: Job[], effort: Effort, notes: string[] = []): Promise<Findings> {
  const sets = [];
  for (const [index, { name, find }] of jobs.entries())
    sets.push({ name, findings: await find(partOf(effort, index / jobs.length, (index + 1) / jobs.length)) });
  const findings = joinFindings(sets);
  return { ...findings, notes: [...notes, ...findings.notes] };
}

function modelJobs(
  run: ComparedRun,
  reference: Reference & { kind: 'model' },
  more: CompareRunOptions['moreInputs'] = [],
): Job[] {
  const { program } = run;
  if (more.length && !program) throw invalidInput('A saved trace cannot be run on other inputs');
  const against = async (trace: TraceValues, inputs: Values, effort: Effort) => {
    const other = await withFile(reference.name, 'reference', async () =>
      reference.program.trace(await sameInputs(reference.program.inputs, inputs), {
        warm: false,
        signal: effort.signal,
      }),
    );
    return findDifferences(trace, other, effort).finally(() => {
      other.dispose();
    });
  };
  const others = program
    ? more.map(({ name, inputs }) => ({
        name,
        find: (effort: Effort) => withTrace(program, inputs, effort, (trace) => against(trace, inputs, effort)),
      }))
    : [];
  return [
    { name: run.name ?? 'the first inputs', find: (effort) => against(run.trace, run.inputs, effort) },
    ...others,
  ];
}

async function compareWithCase(run: ComparedRun, { rules, dataSets }: TestCase, options: CompareOptions) {
  const { program } = run;
  const outputs = outputsOf(run);
  const inputsOf = (set: DataSet) => readInputs(program?.inputs ?? infosOf(run.inputs), set.inputs);
  const expectedOf = (set: DataSet) =>
    set.outputs.length === outputs.length
      ? withFile(set.name, 'reference', () => readDataSet(set, 'output', outputs))
      : readReferences(outputs, namesIn(run), set.outputs);

  let own: DataSet | undefined;
  for (const set of dataSets) {
    // A data set that cannot be read is not this run's. The verdict or its own turn will say why.
    const isOwn = () =>
      inputsOf(set).then(
        (inputs) => areSameInputs(run.inputs, inputs),
        () => false,
      );
    if (!own && (await isOwn())) own = set;
  }
  const notes: string[] = [];
  const shown = own ?? dataSets[0];
  const others = own && program ? dataSets.filter((set) => set !== own) : [];
  if (!own) notes.push(`The inputs are those of no data set, yet the outputs were compared with ${shown.name}'s.`);
  if (others.length < dataSets.length - 1)
    notes.push(`Only ${shown.name} of ${formatCount(dataSets.length, 'data set')} was compared.`);

  let verdict = null;
  // Loose files may hold inner values too, under their own names, and are then no test.
  const isTest = isDataSetName(shown.name) || shown.outputs.length === outputs.length;
  if (isTest && options.tolerance === undefined) {
    verdict =
      own && program
        ? await judgeTestCase(program, { rules, dataSets }, { signal: options.signal })
        : await judgeOutputs(run.trace.outputs, outputs, shown, rules);
  }
  // The verdict has already failed those that cannot be read or run.
  const broken = new Set(
    verdict?.dataSets
      .filter(({ failures }) => failures.some(({ output }) => output === undefined))
      .map(({ name }) => name),
  );
  const jobs = [shown, ...others]
    .filter(({ name }) => !broken.has(name))
    .map((set) => ({
      name: set.name,
      find: async (effort: Effort) => {
        const expected = await expectedOf(set);
        const find = (trace: TraceValues) => findDifferences(trace, expected, effort);
        return set === shown || !program ? find(run.trace) : withTrace(program, await inputsOf(set), effort, find);
      },
    }));
  const effort = effortFor(options);
  const findings = await runJobs(jobs, verdict?.passed === false ? { ...effort, tolerance: 0 } : effort, notes);
  return judge(findings, effort.tolerance, verdict);
}

async function compareWithFiles(run: ComparedRun, files: NamedFile[], effort: Effort): Promise<Findings> {
  const expected = files.filter(({ path }) => !/^input_\d+\.pb$/.test(baseName(path)));
  return findDifferences(run.trace, await readReferences(outputsOf(run), namesIn(run), expected), effort);
}

async function compareByKind(run: ComparedRun, reference: Reference, options: CompareRunOptions): Promise<Comparison> {
  const effort = effortFor(options);
  switch (reference.kind) {
    case 'case':
      return compareWithCase(run, reference.testCase, options);
    case 'model':
      return judge(await runJobs(modelJobs(run, reference, options.moreInputs), effort), effort.tolerance);
    case 'trace':
      return judge(await findDifferences(run.trace, reference.trace, effort), effort.tolerance);
    case 'values':
      return judge(await compareWithFiles(run, reference.files, effort), effort.tolerance);
  }
}

/** A fused trace lacks most values, so the run is traced again. Each value then points to the step that it is fused into. */
async function compareUnfused(run: ComparedRun, reference: Reference, options: CompareRunOptions): Promise<Comparison> {
  const { program, trace, inputs } = run;
  if (!trace.fused || !program) return compareByKind(run, reference, options);
  const comparison = await withTrace(program, inputs, options, (unfused) =>
    compareByKind({ ...run, trace: unfused }, reference, options),
  );
  const keyOf = (node: string, iteration = 0) => `${String(iteration)}:${node}`;
  const steps = new Map(
    trace.steps.flatMap(({ sources, iteration }, index) => sources.map((node) => [keyOf(node, iteration), index])),
  );
  for (const value of comparison.values) value.step = steps.get(keyOf(value.sources[0], value.iteration)) ?? null;
  return comparison;
}

/** A backend-test folder is judged as `onnxlens test` judges it, on all its data sets, unless a tolerance is given. */
export async function compareRun(
  run: ComparedRun,
  reference: Reference,
  options: CompareRunOptions = {},
): Promise<Comparison> {
  if (options.moreInputs?.length && reference.kind !== 'model')
    throw invalidInput(`Several sets of inputs need a model as the reference, and ${reference.name} is not one`);
  const comparison = await compareUnfused(run, reference, options);
  return { ...comparison, unused: [...comparison.unused, ...(reference.unusedFiles ?? [])] };
}
