// The options that say how a model is converted and what it is fed.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { configure, type Configuration, type Dialect, type Model, type Program } from 'onnxlens';
import { describeVariant, findModels, type OpenedModel } from 'onnxlens/read';
import { collect, dialectOption, simdOption, wholeNumber } from '../arguments.ts';
import { note, withProgress } from '../terminal.ts';
import { readFeeds, type FeedOptions } from './feeds.ts';
import { isFolder } from './files.ts';

export const MODEL_ARGUMENT = 'an .onnx or .ort file, a folder, a zip, a URL, or a name on the Hugging Face hub';

export interface ModelOptions extends FeedOptions {
  variant?: string;
  opset?: number;
  dialect?: Dialect;
  threads?: number;
  json?: boolean;
}

export function collectDim(text: string, before: Record<string, number> = {}): Record<string, number> {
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
    .option('--variant <name>', 'which of several models to open, such as quantized')
    .option('-d, --dim <name=size>', 'the size of a symbolic dimension; may be repeated', collectDim)
    .option('--opset <version>', "use this opset in place of the model's", wholeNumber(1))
    .addOption(dialectOption())
    .option('--json', 'print the result as JSON');
}

export function addTableOptions(command: Command): Command {
  return command
    .option('--columns <names>', 'the columns of a table to feed, with commas between', (names) =>
      names.split(',').map((name) => name.trim()),
    )
    .addOption(new Option('--decimal <mark>', "a table's decimal mark, where it is in doubt").choices(['.', ',']));
}

export function addRunOptions(command: Command): Command {
  const sources =
    'numbers, a picture, a sound, a table, JSON, a .npy, .npz, .pb or trace file, or a backend-test folder';
  command
    .option('-i, --input <[name=]source>', `${sources}; may be repeated; other inputs are generated`, collect)
    .option('--text <text>', "a text for the model's tokenizer; several are a batch", collect)
    .option('--pair <text>', 'a second text for each --text, such as the context of a question', collect);
  return addConvertOptions(addTableOptions(command))
    .option('--threads <count>', 'how many threads to use', wholeNumber(1))
    .addOption(simdOption())
    .hook('preAction', (self) => {
      configure({ simd: self.opts<Configuration>().simd });
    });
}

/** A folder stands for the model.onnx in it. */
export function modelPath(path: string): string {
  return isFolder(path) ? join(path, 'model.onnx') : path;
}

/** Says on standard error which of several models it took. */
export async function openModelAt(path: string, { variant }: ModelOptions = {}): Promise<OpenedModel> {
  const found = await findModels(path);
  const { usual, variants } = found;
  const isTestCase = existsSync(join(path, 'model.onnx'));
  if (variant === undefined && usual && variants.length > 1 && !isTestCase) {
    const others = variants.filter((each) => each !== usual).slice(0, 12);
    note(`Using ${describeVariant(usual)}; --variant chooses another: ${others.map(describeVariant).join(', ')}`);
  }
  return withProgress('Loading', (report) =>
    found.open({
      variant,
      onProgress: ({ loaded, total }) => {
        report({ done: loaded, total: total ?? Infinity });
      },
    }),
  );
}

export async function loadModel(path: string, options?: ModelOptions): Promise<Model> {
  return (await openModelAt(path, options)).model;
}

/** The places where ONNX and onnxruntime part are reported at the end, since a run may add to them. */
export async function convertModel(model: Model, { opset, dialect, threads }: ModelOptions): Promise<Program> {
  const program = await withProgress('Converting', () => model.convert({ opset, dialect, threads }));
  process.once('exit', () => {
    for (const warning of program.warnings) if (warning.includes('onnxruntime')) note(`Warning: ${warning}`);
  });
  return program;
}

/** A backend-test folder given as the model also gives the inputs, unless others are named. */
export async function prepare(path: string, options: ModelOptions) {
  const opened = await openModelAt(path, options);
  const isTestCase = !options.text && existsSync(join(path, 'test_data_set_0'));
  const sample = await readFeeds(opened, { ...options, input: options.input ?? (isTestCase ? [path] : []) });
  return { ...opened, sample, inputs: sample.feeds, program: await convertModel(opened.model, options) };
}
