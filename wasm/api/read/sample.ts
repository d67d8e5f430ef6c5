// From texts and files to a value for every input. Each reader is loaded when it is first needed.
import type { Value, ValueInfo } from 'onnxlens';
import {
  completeInputs,
  extensionOf,
  formatNames,
  identifyFile,
  readInput,
  readInputs,
  stemOf,
  tokenInput,
  type NamedFile,
} from 'onnxlens/inspect';
import { cacheDims } from './cache-dims.ts';
import { badInput } from './errors.ts';
import { fileFrom } from './opening/file-source.ts';
import { textOf } from './text-files.ts';
import type { FileSource, OpenedModel, Reading, Sample, SampleItem, SampleOptions, Text } from './types.ts';

type Kind = 'text' | 'picture' | 'sound' | 'table' | 'tensors';

/** What goes through one reader together. */
interface Group {
  kind: Kind;
  input?: ValueInfo;
  texts: Text[];
  files: NamedFile[];
}

/** Where the content says nothing, the reader that the name asks for can say what is wrong with it. */
function kindByName(path: string): Kind {
  if (/\.(png|jpe?g)$/i.test(path)) return 'picture';
  return /\.(wav|mp3)$/i.test(path) ? 'sound' : /\.(csv|tsv)$/i.test(path) ? 'table' : 'tensors';
}

async function kindOf(file: NamedFile): Promise<Kind> {
  const { kind } = await identifyFile(file);
  if (/^\.(xlsx?|ods)$/.test(extensionOf(file.path)) && kind !== 'text')
    throw badInput(`${file.path} is a workbook; save its sheet as CSV`);
  if (kind === 'picture' || kind === 'sound') return kind;
  if (kind === 'text' || kind === 'json') return 'table';
  return kind === 'unknown' ? kindByName(file.path) : 'tensors';
}

/** The lines of a .txt file of prose, if the model takes text. */
async function sentencesIn({ model }: OpenedModel, file: NamedFile): Promise<Text[] | undefined> {
  if (extensionOf(file.path) !== '.txt' || !tokenInput(model.inputs)) return undefined;
  const text = await textOf(file);
  const isProse = /\p{L}/u.test(text.replace(/(# |\/\/).*|\b(array|tensor|dtype=[\w.]+)\b/g, ''));
  const lines = text.split('\n').filter((line) => line.trim());
  return isProse ? lines.map((line) => ({ text: line })) : undefined;
}

/** The input that a file is named after, by its name or as in `input_0.txt`. */
function namesakeOf({ path }: NamedFile, inputs: readonly ValueInfo[]): ValueInfo | undefined {
  const position = /^(?:input|arr)_(\d+)$/.exec(stemOf(path))?.[1];
  return inputs.find(({ name }) => name === stemOf(path)) ?? (position ? inputs.at(Number(position)) : undefined);
}

async function groupOf(opened: OpenedModel, item: SampleItem): Promise<Group> {
  const { inputs } = opened.model;
  const fields = Object(item) as Partial<Text & { file: FileSource; input: string }>;
  const input = inputs.find(({ name }) => name === fields.input);
  if (fields.input !== undefined && !input)
    throw badInput(
      `no input is called "${fields.input}"; the inputs are ${formatNames(inputs.map(({ name }) => name))}`,
    );
  if (typeof fields.text === 'string')
    return { kind: 'text', input, texts: [{ text: fields.text, pair: fields.pair }], files: [] };
  const file = await fileFrom(fields.file ?? (item as FileSource));
  const kind = await kindOf(file);
  const texts = kind === 'table' ? await sentencesIn(opened, file) : undefined;
  if (texts) return { kind: 'text', input, texts, files: [] };
  const namesake = kind === 'table' ? namesakeOf(file, inputs) : undefined;
  return { kind, input: input ?? namesake, texts: [], files: [file] };
}

/** Texts join into one batch, as do pictures. Tables come last, since they feed the inputs that are left. */
async function groupsOf(opened: OpenedModel, items: readonly SampleItem[]): Promise<Group[]> {
  const groups: Group[] = [];
  for (const item of items) {
    const group = await groupOf(opened, item);
    const joins = group.kind === 'text' || group.kind === 'picture' || (group.kind === 'tensors' && !group.input);
    const earlier = joins && groups.find(({ kind, input }) => kind === group.kind && input?.name === group.input?.name);
    if (earlier)
      Object.assign(earlier, { texts: earlier.texts.concat(group.texts), files: earlier.files.concat(group.files) });
    else groups.push(group);
  }
  const turnOf = ({ kind, input }: Group) => (kind === 'tensors' ? 0 : kind === 'table' && !input ? 2 : 1);
  return groups.sort((a, b) => turnOf(a) - turnOf(b));
}

async function readGroup(
  opened: OpenedModel,
  group: Group,
  options: SampleOptions,
  left: ValueInfo[],
): Promise<Reading> {
  const { kind, input, texts, files } = group;
  if (kind === 'text') return (await import('onnxlens/text')).readTexts(opened, texts, input);
  if (kind === 'picture') return (await import('onnxlens/picture')).readPictures(opened, files, options, input);
  if (kind === 'sound') return (await import('onnxlens/sound')).readSound(opened, files[0], options, input);
  if (kind === 'table') {
    const inputs = input ? [input] : left.length > 0 ? left : opened.model.inputs;
    return (await import('onnxlens/table')).readTable(inputs, files[0], options);
  }
  if (input) return { feeds: { [input.name]: await readInput(input, files[0]) }, notes: [] };
  const notes: string[] = [];
  const onUnused = (names: string[]) => notes.push(`${formatNames(names)} went to no input`);
  return { feeds: await readInputs(opened.model.inputs, files, { onUnused }), notes };
}

/** As `readSample`, with only the inputs that the items give. */
export async function readItems(
  opened: OpenedModel,
  items: readonly SampleItem[],
  options: SampleOptions = {},
): Promise<Reading> {
  // Tensors take the place of what a reader makes for the same input, as `values` do.
  let values = options.values ?? {};
  let all: Reading = { feeds: {}, notes: [] };
  for (const group of await groupsOf(opened, items)) {
    const left = opened.model.inputs.filter(
      ({ name }) => !Object.hasOwn(values, name) && !Object.hasOwn(all.feeds, name),
    );
    const reading = await readGroup(opened, group, { ...options, values }, left);
    const repeated = Object.keys(reading.feeds).filter((name) => Object.hasOwn(all.feeds, name));
    if (repeated.length > 0)
      throw badInput(`${group.files.at(0)?.path ?? 'the text'} gives ${formatNames(repeated)} a second time`);
    const isTensors = group.kind === 'tensors';
    if (isTensors) values = { ...reading.feeds, ...values };
    all = {
      ...all,
      ...reading,
      feeds: { ...all.feeds, ...(!isTensors && reading.feeds) },
      notes: [...all.notes, ...reading.notes],
    };
  }
  return { ...all, feeds: { ...all.feeds, ...values } };
}

/** The feeds of one run. Inputs that the items do not give are generated, and a decoder's cache is empty. */
export async function readSample(
  opened: OpenedModel,
  items: SampleItem | readonly SampleItem[],
  options: SampleOptions = {},
): Promise<Sample> {
  const reading = await readItems(opened, [items].flat(), options);
  const { inputs } = opened.model;
  const lacking = inputs.filter(({ name }) => !Object.hasOwn(reading.feeds, name));
  const dims = { ...(lacking.length > 0 && (await cacheDims(opened))), ...options.dims };
  const feeds = await completeInputs(inputs, reading.feeds, dims);
  const isFirstStep = (name: string) => reading.text && /^past|^use_cache/i.test(name);
  return { ...reading, feeds, generated: lacking.map(({ name }) => name).filter((name) => !isFirstStep(name)) };
}

/** The feeds of one run for each item, and for each line of a .txt file of sentences. */
export async function readSamples(
  opened: OpenedModel,
  items: readonly SampleItem[],
  options: SampleOptions = {},
): Promise<Record<string, Value>[]> {
  const samples: Record<string, Value>[] = [];
  for (const item of items) {
    const { texts, files, input } = await groupOf(opened, item);
    for (const each of [...texts, ...files.map((file) => ({ file }))])
      samples.push((await readSample(opened, { ...each, input: input?.name }, options)).feeds);
  }
  return samples;
}
