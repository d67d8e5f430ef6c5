// What a model is fed, from --input and --text.
import { existsSync } from 'node:fs';
import { OnnxLensError, type Value, type ValueInfo } from 'onnxlens';
import {
  baseName,
  defaultDims,
  formatNames,
  formatType,
  isTensor,
  parseInput,
  readInput,
  readInputs,
} from 'onnxlens/inspect';
import { readSample, type OpenedModel, type Sample, type SampleItem, type TableOptions } from 'onnxlens/read';
import { note } from '../terminal.ts';
import { fileAt, filesAt, isFolder, kindAt } from './files.ts';

export interface FeedOptions extends TableOptions {
  input?: string[];
  text?: string[];
  pair?: string[];
  dim?: Record<string, number>;
}

const FILE_NAME = /\.(np[yz]|pb|txt|[ct]sv|json|onnxtrace|png|jpe?g|wav)$|\//i;

/** Values, or a file for the readers. */
type Source = { values: Record<string, Value> } | { item: SampleItem };

async function readSource(inputs: readonly ValueInfo[], argument: string): Promise<Source> {
  const named = inputs
    .filter(({ name }) => argument.startsWith(`${name}=`))
    .sort((a, b) => b.name.length - a.name.length)
    .at(0);
  const source = named ? argument.slice(named.name.length + 1) : argument;
  const input = named ?? (inputs.length === 1 ? inputs[0] : undefined);
  if (input?.type !== 'string' && /^https?:\/\//.test(source)) return { item: { file: source, input: named?.name } };
  const isPath = existsSync(source) || (input?.type !== 'string' && FILE_NAME.test(source));
  if (!named && !existsSync(source) && (/^[^([]*=/.test(source) || !(input || isPath))) {
    const names = formatNames(inputs.map(({ name }) => name));
    throw new OnnxLensError(
      'invalid-input',
      `--input ${argument.slice(0, 60)} does not name an input; the inputs are ${names}`,
    );
  }
  if (input && !isPath) return { values: { [input.name]: await parseInput(input, source) } };
  const kind = await kindAt(source);
  if (kind && !['npy', 'npz', 'proto', 'trace'].includes(kind))
    return { item: { file: await fileAt(source), input: named?.name } };

  const files = (await filesAt(source)).filter(
    ({ path }) => !isFolder(source) || !/^output_\d+\.pb$/.test(baseName(path)),
  );
  if (files.length === 0 && inputs.length > 0)
    throw new OnnxLensError('invalid-input', `${source} has no .pb, .npy or .npz files`);
  if (named && !isFolder(source)) return { values: { [named.name]: await readInput(named, files[0]) } };
  const onUnused = (names: string[]) => {
    note(`${source}: ${formatNames(names)} went to no input`);
  };
  return { values: await readInputs(inputs, files, { onUnused }) };
}

/** Says on standard error what was assumed, and which inputs were made up. */
export async function readFeeds(opened: OpenedModel, options: FeedOptions): Promise<Sample> {
  const { input = [], text = [], pair = [], dim = {}, columns, decimal } = options;
  const { inputs } = opened.model;
  const known = Object.keys(defaultDims(inputs));
  const stray = Object.keys(dim).filter((name) => !known.includes(name));
  if (stray.length)
    throw new OnnxLensError(
      'invalid-input',
      `no input has the dimension ${formatNames(stray)}; there are ${formatNames(known)}`,
    );
  if (pair.length > 0 && pair.length !== text.length)
    throw new OnnxLensError('invalid-input', 'give one --pair for each --text');

  const items: SampleItem[] = text.map((each, index) => ({ text: each, pair: pair.at(index) }));
  let values: Record<string, Value> = {};
  for (const argument of input) {
    const source = await readSource(inputs, argument);
    if ('item' in source) items.push(source.item);
    else {
      const again = Object.keys(source.values).filter((name) => Object.hasOwn(values, name));
      if (again.length) note(`--input ${argument.slice(0, 60)} replaces what was given for ${formatNames(again)}`);
      values = { ...values, ...source.values };
    }
  }
  const sample = await readSample(opened, items, { values, dims: dim, columns, decimal });
  for (const line of sample.notes) note(line);
  for (const name of sample.generated) {
    const value = sample.feeds[name];
    note(`Generated the input "${name}"${isTensor(value) ? `: ${formatType(value)}` : ''}`);
  }
  return sample;
}
