import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InvalidArgumentError, type Command } from 'commander';
import { OnnxLensError } from 'onnxlens';
import {
  compareRun,
  DEFAULT_TOLERANCE,
  extensionOf,
  filesOfKind,
  inputsOfReference,
  openReference,
  openTrace,
  readInputs,
  withFile,
  type ComparedRun,
  type CompareRunOptions,
  type Reference,
} from 'onnxlens/inspect';
import type { OpenedModel } from 'onnxlens/read';
import { printJson, withProgress } from '../terminal.ts';
import { printComparison } from './comparison-report.ts';
import { fileAt, filesAt, filesIn, isFolder, isSavedTrace, kindAt, testCaseAt } from './files.ts';
import { readFeeds } from './feeds.ts';
import { addCommand, addRunOptions, convertModel, loadModel, openModelAt, type ModelOptions } from './model-options.ts';

type InputSets = NonNullable<CompareRunOptions['moreInputs']>;

function parseTolerance(text: string): number {
  if (text.trim() && Number(text) >= 0) return Number(text);
  throw new InvalidArgumentError('It must be a number of 0 or more, such as 0.01 or 1e-3.');
}

/** A URL, a folder with a model.onnx, or a file that is a model or, being unreadable, is named as one. */
async function isModel(path: string): Promise<boolean> {
  if (isFolder(path)) return existsSync(join(path, 'model.onnx')) && (await filesAt(path)).length === 0;
  const kind = await kindAt(path);
  const isNamedSo = ['.onnx', '.ort'].includes(extensionOf(path));
  return kind === 'model' || (kind === undefined && (isNamedSo || /^https?:/.test(path)));
}

async function referenceAt(paths: string[], options: ModelOptions): Promise<Reference> {
  const [name] = paths;
  const testCase = paths.length === 1 ? await testCaseAt(name) : null;
  if (testCase) return { kind: 'case', name, testCase };
  if (paths.length === 1 && (await isModel(name))) {
    // From its path, a model's weights need not be read into memory.
    const program = await withFile(name, 'reference', async () => convertModel(await loadModel(name), options));
    return { kind: 'model', name, program };
  }
  const files = await Promise.all(paths.map((path) => withFile(path, 'reference', () => filesAt(path))));
  return openReference(files.flat(), {
    convert: { opset: options.opset, dialect: options.dialect, threads: options.threads },
  });
}

/** The data sets in a backend-test folder, or the files of a folder; none unless each gives every input. */
async function wholeSetsAt(path: string, opened: OpenedModel, options: ModelOptions): Promise<InputSets> {
  if (!existsSync(path)) return [];
  const { inputs } = opened.model;
  const sets = [];
  const media = await filesOfKind(isFolder(path) ? await filesIn(path) : [await fileAt(path)], 'picture', 'sound');
  const testCase = await testCaseAt(path);
  if (media.length > 0 && !testCase) {
    for (const { path: name } of media)
      sets.push({ name, inputs: (await readFeeds(opened, { ...options, input: [name] })).feeds });
    if (!isFolder(path)) return sets;
  }
  const groups = testCase
    ? testCase.dataSets.map(({ name, inputs: files }) => ({ name: join(path, name), files }))
    : (await filesAt(path)).map((file) => ({ name: file.path, files: [file] }));
  for (const { name, files } of groups) {
    // What is wrong with a file is said when it is read as part of one set.
    const values = await readInputs(inputs, files).catch((error: unknown) => {
      if (testCase) throw error;
      return {};
    });
    if (Object.keys(values).length < inputs.length) return [];
    sets.push({ name, inputs: values });
  }
  return sets;
}

/** Against a model, each `--input` that gives every input is a data set of its own. */
async function inputSetsFor(
  path: string,
  opened: OpenedModel,
  reference: Reference,
  options: ModelOptions,
): Promise<InputSets> {
  const { inputs } = opened.model;
  const known = (options.input ?? options.text) ? null : await inputsOfReference(reference, inputs);
  if (known) return [{ name: reference.name, inputs: known }];
  const input = options.input ?? (!options.text && (await testCaseAt(path)) ? [path] : []);
  if (reference.kind === 'model' && !options.text && (input.length > 1 || input.some(isFolder))) {
    const sets = await Promise.all(input.map((argument) => wholeSetsAt(argument, opened, options)));
    if (sets.every(({ length }) => length > 0)) return sets.flat();
  }
  return [{ name: 'the inputs', inputs: (await readFeeds(opened, { ...options, input })).feeds }];
}

async function runAt(path: string, reference: Reference, options: ModelOptions): Promise<[ComparedRun, InputSets]> {
  if (await isSavedTrace(path)) {
    if (options.input ?? options.text)
      throw new OnnxLensError('invalid-input', '--input needs a model, not a saved trace');
    const trace = await withFile(path, 'model', async () => openTrace((await fileAt(path)).blob));
    return [{ trace, inputs: trace.inputs }, []];
  }
  const opened = await withFile(path, 'model', () => openModelAt(path, options));
  const [{ name, inputs }, ...more] = await inputSetsFor(path, opened, reference, options);
  const program = await withFile(path, 'model', () => convertModel(opened.model, options));
  const trace = await withProgress('Tracing', (onProgress) => program.trace(inputs, { warm: false, onProgress }));
  return [{ program, trace, inputs, name }, more];
}

async function compareCommand(
  path: string,
  references: string[],
  options: ModelOptions & { tolerance?: number; all?: boolean },
): Promise<void> {
  if (references.length === 0 && !(await testCaseAt(path)))
    throw new OnnxLensError('invalid-input', `give a reference to compare ${path} with`);
  const reference = await referenceAt(references.length ? references : [path], options);
  const [run, moreInputs] = await runAt(path, reference, options);
  const comparison = await withProgress('Comparing', (onProgress) =>
    compareRun(run, reference, { tolerance: options.tolerance, moreInputs, onProgress }),
  );
  if (options.json) printJson(comparison);
  else printComparison(comparison, options.all);
  if (!comparison.passed) process.exitCode = 1;
}

export function addCompareCommand(parent: Command): void {
  const description = 'find the node at which a model departs from another or from tensors; exits with 1 if it does';
  const examples = ['int8.onnx float32.onnx -i samples --tolerance 0.05', 'model.onnx hooks.npz -i inputs.npz'];
  addRunOptions(addCommand(parent, 'compare', description, ...examples))
    .argument('<model>', 'an .onnx file or URL, a backend-test folder or a saved trace')
    .argument(
      '[reference...]',
      "another model, a saved trace, a backend-test folder (by default the model's own), or .npz, .npy and .pb files",
    )
    .option(
      '-t, --tolerance <error>',
      "the largest error allowed, as a fraction of the reference value's largest magnitude " +
        `(default: a backend-test folder's own rules, else ${String(DEFAULT_TOLERANCE)})`,
      parseTolerance,
    )
    .option('--all', 'list every node and value, not only the first few')
    .action(compareCommand);
}
