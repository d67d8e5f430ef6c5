// Files of samples, as the feeds of one run each.
import { OnnxLensError, type Tensor, type Value } from 'onnxlens';
import {
  baseName,
  elementCount,
  extensionOf,
  folderOf,
  formatNames,
  identifyFile,
  isDataSetName,
  isFloat,
  isTensor,
  pace,
  readInputs,
  unpackFiles,
  type NamedFile,
} from 'onnxlens/inspect';
import type { OpenedModel, Sample, TableOptions } from 'onnxlens/read';

type Feeds = Record<string, Value>;

const MOST_PARTS_OF_A_TABLE = 64;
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

function rowsOf(tensor: Tensor, start: number, end: number): Tensor {
  const width = elementCount(tensor.dims.slice(1));
  const data = tensor.data.slice(start * width, end * width);
  return { ...tensor, dims: [end - start, ...tensor.dims.slice(1)], data };
}

/** A table is read as one batch. It is cut up so that some of its rows can be held out. */
function partsOf({ feeds, table }: Sample): Feeds[] {
  const tensors = Object.entries(feeds).filter((entry): entry is [string, Tensor] => isTensor(entry[1]));
  const rows = tensors.at(0)?.[1].dims.at(0);
  if (!table || rows === undefined || tensors.some(([, { dims }]) => dims.at(0) !== rows)) return [feeds];
  const count = Math.min(rows, MOST_PARTS_OF_A_TABLE);
  return Array.from({ length: count }, (_, part) => {
    const [start, end] = [part, part + 1].map((edge) => Math.floor((edge * rows) / count));
    return { ...feeds, ...Object.fromEntries(tensors.map(([name, tensor]) => [name, rowsOf(tensor, start, end)])) };
  });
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
    samples.push(...partsOf(sample));
    for (const line of sample.notes) notes.add(line);
    if (sample.generated.length > 0) notes.add(`The samples lack ${formatNames(sample.generated)}, which is generated`);
  };
  for (const group of groupFiles(await unpackFiles(files))) {
    await pace(signal);
    const [file] = group;
    if (file.path.endsWith('.pb') || ['npy', 'npz', 'proto', 'trace'].includes((await identifyFile(file)).kind)) {
      add(await readSample(opened, [], { ...options, values: await readInputs(inputs, group) }));
    } else if (extensionOf(file.path).endsWith('txt') && inputs.some(({ type }) => !isFloat(type))) {
      // Each line is a sentence. For a model that takes only floats, such a file is a table.
      samples.push(...(await readSamples(opened, [file], options)));
    } else add(await readSample(opened, file, options));
  }
  if (files.length > 0 && samples.length === 0)
    throw new OnnxLensError('invalid-input', `there are no samples in ${formatNames(files.map(({ path }) => path))}`);
  return { samples, notes: [...notes].slice(0, MOST_NOTES) };
}
