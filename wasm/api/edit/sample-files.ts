// Files of samples, as the feeds of one run each.
import { OnnxLensError, type Value, type ValueInfo } from 'onnxlens';
import {
  baseName,
  extensionOf,
  fitToInput,
  folderOf,
  formatCount,
  formatNames,
  identifyFile,
  isDataSetName,
  isFloat,
  pace,
  readInputs,
  unpackFiles,
  type NamedFile,
} from 'onnxlens/inspect';
import type { OpenedModel, Sample, TableOptions } from 'onnxlens/read';
import { unstack } from './stacks.ts';

type Feeds = Record<string, Value>;

// With fewer files than this, each is taken to be a batch of samples, so that some can be held out.
const ENOUGH_FILES = 5;
const MOST_NOTES = 5;

/** The files of each sample. Beside test data, a folder's other files are no samples. */
function groupFiles(files: readonly NamedFile[]): NamedFile[][] {
  const isTestData = ({ path }: NamedFile) => /^(in|out)put_\d+\.pb$/.test(baseName(path));
  const caseFolders = new Set(
    files.filter(isTestData).flatMap(({ path }) => {
      const folder = folderOf(path);
      return isDataSetName(baseName(folder.slice(0, -1))) ? [folder, folderOf(folder.slice(0, -1))] : [folder];
    }),
  );
  const groups = new Map<string, NamedFile[]>();
  for (const file of [...files].sort((a, b) => a.path.localeCompare(b.path, 'en', { numeric: true }))) {
    const [folder, name] = [folderOf(file.path), baseName(file.path)];
    const isLitter = name.startsWith('.') || name === 'Thumbs.db' || file.path.includes('__MACOSX/');
    if (isLitter || (isTestData(file) ? name.startsWith('output') : caseFolders.has(folder))) continue;
    const key = isTestData(file) ? folder : file.path;
    groups.set(key, [...(groups.get(key) ?? []), file]);
  }
  return [...groups.values()];
}

async function fitAll(inputs: readonly ValueInfo[], feeds: Feeds): Promise<Feeds> {
  const fitted: Feeds = {};
  for (const input of inputs)
    if (Object.hasOwn(feeds, input.name)) fitted[input.name] = await fitToInput(input, feeds[input.name]);
  return fitted;
}

/** The samples in one group of tensor files. */
async function readTensors(inputs: readonly ValueInfo[], files: NamedFile[], cutsOpenBatch: boolean): Promise<Feeds[]> {
  const anyShape = inputs.map((input) => ({ ...input, dims: null }));
  const parts = unstack(inputs, await readInputs(anyShape, files), cutsOpenBatch);
  // Only `readInputs` names the file in an error, so it has the last word on what is not cut or does not fit.
  const whole = async () => [await readInputs(inputs, files)];
  return parts.length === 1 ? whole() : Promise.all(parts.map((part) => fitAll(inputs, part))).catch(whole);
}

function takesFixedRows({ dims }: ValueInfo): boolean {
  return dims?.length === 2 && typeof dims[0] === 'number';
}

/** Takes test data, files of tensors, sentences, pictures, sounds and tables, also in zips. `notes` are to be shown. */
export async function readSampleFiles(
  opened: OpenedModel,
  files: readonly NamedFile[],
  { signal, ...options }: TableOptions & { signal?: AbortSignal } = {},
): Promise<{ samples: Feeds[]; notes: string[] }> {
  const { readSample, readSamples } = await import('onnxlens/read');
  const { inputs } = opened.model;
  const samples: Feeds[] = [];
  const notes = new Set<string>();
  const add = (sample: Sample) => {
    samples.push(...(sample.table ? unstack(inputs, sample.feeds, true) : [sample.feeds]));
    for (const line of sample.notes) notes.add(line);
    if (sample.generated.length > 0) notes.add(`The samples lack ${formatNames(sample.generated)}, which is generated`);
  };
  const groups = groupFiles(await unpackFiles(files));
  for (const group of groups) {
    await pace(signal);
    const [file] = group;
    if (file.path.endsWith('.pb') || ['npy', 'npz', 'proto', 'trace'].includes((await identifyFile(file)).kind)) {
      const parts = await readTensors(inputs, group, groups.length < ENOUGH_FILES && !file.path.endsWith('.pb'));
      for (const values of parts) add(await readSample(opened, [], { ...options, values }));
      if (parts.length > 1)
        notes.add(`${file.path} was cut into ${formatCount(parts.length, 'sample')} along its first axis`);
    } else if (/\.[ct]sv$/i.test(file.path) && inputs.every(takesFixedRows)) {
      const { readTable } = await import('onnxlens/table');
      const anyRows = inputs.map((input) => ({ ...input, dims: input.dims?.with(0, null) ?? null }));
      add({ ...(await readTable(anyRows, file, options)), generated: [] });
    } else if (extensionOf(file.path).endsWith('txt') && inputs.some(({ type }) => !isFloat(type))) {
      // Each line is a sentence. For a model that takes only floats, such a file is a table.
      samples.push(...(await readSamples(opened, [file], options)));
    } else add(await readSample(opened, file, options));
  }
  if (files.length > 0 && samples.length === 0)
    throw new OnnxLensError('invalid-input', `there are no samples in ${formatNames(files.map(({ path }) => path))}`);
  return { samples, notes: [...notes].slice(0, MOST_NOTES) };
}
