// The options that say how a model is converted and what it is fed.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { InvalidArgumentError, type Command } from 'commander';
import {
  configure,
  type Configuration,
  load,
  OnnxLensError,
  type Model,
  type Program,
  type Value,
  type ValueInfo,
} from 'onnxlens';
import {
  baseName,
  completeInputs,
  defaultDims,
  formatNames,
  formatType,
  isTensor,
  parseInput,
  readInput,
  readInputs,
} from 'onnxlens/inspect';
import { collect, simdOption, wholeNumber } from '../arguments.ts';
import { note, withProgress } from '../terminal.ts';
import { filesAt } from './files.ts';

export interface ModelOptions {
  input?: string[];
  dim?: Record<string, number>;
  opset?: number;
  threads?: number;
  json?: boolean;
}

function collectDim(text: string, before: Record<string, number> = {}): Record<string, number> {
  const at = text.lastIndexOf('=');
  if (at < 1) throw new InvalidArgumentError('Write it as NAME=SIZE.');
  return { ...before, [text.slice(0, at)]: wholeNumber(0)(text.slice(at + 1)) };
}

export function addCommand(parent: Command, name: string, description: string, ...examples: string[]): Command {
  const lines = examples.map((example) => `  onnxlens ${name} ${example}`);
  return parent
    .command(name)
    .description(description)
    .addHelpText('after', `\nExample${lines.length > 1 ? 's' : ''}:\n${lines.join('\n')}`);
}

export function addConvertOptions(command: Command): Command {
  return command
    .option('-d, --dim <name=size>', 'the size of a symbolic dimension; may be repeated', collectDim)
    .option('--opset <version>', "use this opset in place of the model's", wholeNumber(1))
    .option('--json', 'print the result as JSON');
}

export function addRunOptions(command: Command): Command {
  const sources = 'numbers, or a .npy, .npz, .pb, text or trace file, or a backend-test folder';
  return addConvertOptions(
    command.option('-i, --input <[name=]source>', `${sources}; may be repeated; other inputs are generated`, collect),
  )
    .option('--threads <count>', 'how many threads to use', wholeNumber(1))
    .addOption(simdOption())
    .hook('preAction', (self) => {
      configure({ simd: self.opts<Configuration>().simd });
    });
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** A folder stands for the model.onnx in it. */
export function modelPath(path: string): string {
  return isFolder(path) ? join(path, 'model.onnx') : path;
}

export function loadModel(path: string): Promise<Model> {
  return withProgress('Loading', (report) =>
    load(modelPath(path), {
      onProgress: ({ loaded, total }) => {
        report({ done: loaded, total: total ?? Infinity });
      },
    }),
  );
}

async function readSource(inputs: readonly ValueInfo[], argument: string): Promise<Record<string, Value>> {
  const named = inputs
    .filter(({ name }) => argument.startsWith(`${name}=`))
    .sort((a, b) => b.name.length - a.name.length)
    .at(0);
  const source = named ? argument.slice(named.name.length + 1) : argument;
  const input = named ?? (inputs.length === 1 ? inputs[0] : undefined);
  const isPath =
    existsSync(source) || (input?.type !== 'string' && /\.(np[yz]|pb|txt|csv|json|onnxtrace)$|\//i.test(source));
  if (!named && !existsSync(source) && (/^[^([]*=/.test(source) || !(input || isPath))) {
    const names = formatNames(inputs.map(({ name }) => name));
    throw new OnnxLensError(
      'invalid-input',
      `--input ${argument.slice(0, 60)} does not name an input; the inputs are ${names}`,
    );
  }
  if (input && !isPath) return { [input.name]: await parseInput(input, source) };
  const files = (await filesAt(source)).filter(
    ({ path }) => !isFolder(source) || !/^output_\d+\.pb$/.test(baseName(path)),
  );
  if (files.length === 0 && inputs.length > 0)
    throw new OnnxLensError('invalid-input', `${source} has no .pb, .npy or .npz files`);
  return named && !isFolder(source) ? { [named.name]: await readInput(named, files[0]) } : readInputs(inputs, files);
}

/** Says on standard error which inputs were made up. */
export async function readFeeds(
  inputs: readonly ValueInfo[],
  { input = [], dim = {} }: ModelOptions,
): Promise<Record<string, Value>> {
  const known = Object.keys(defaultDims(inputs));
  const stray = Object.keys(dim).filter((name) => !known.includes(name));
  if (stray.length)
    throw new OnnxLensError(
      'invalid-input',
      `no input has the dimension ${formatNames(stray)}; there are ${formatNames(known)}`,
    );
  let given: Record<string, Value> = {};
  for (const argument of input) given = { ...given, ...(await readSource(inputs, argument)) };
  const feeds = await completeInputs(inputs, given, dim);
  for (const [name, value] of Object.entries(feeds)) {
    if (!Object.hasOwn(given, name))
      note(`Generated the input "${name}"${isTensor(value) ? `: ${formatType(value)}` : ''}`);
  }
  return feeds;
}

export function convertModel(model: Model, { opset, threads }: ModelOptions): Promise<Program> {
  return withProgress('Converting', () => model.convert({ opset, threads }));
}

/** A backend-test folder given as the model also gives the inputs, unless others are named. */
export async function prepare(path: string, options: ModelOptions) {
  const model = await loadModel(path);
  const input = options.input ?? (existsSync(join(path, 'test_data_set_0')) ? [path] : []);
  const inputs = await readFeeds(model.inputs, { ...options, input });
  return { model, inputs, program: await convertModel(model, options) };
}
