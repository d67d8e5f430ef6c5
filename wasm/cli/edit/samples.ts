// The samples that --samples names, as the feeds of one run each.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { OnnxLensError, type Tensor } from 'onnxlens';
import type { Feeds } from 'onnxlens/edit';
import { elementCount, extensionOf, formatNames, isDataSetName, isFloat, isTensor, readInputs } from 'onnxlens/inspect';
import { readSample, readSamples, type OpenedModel, type Sample, type TableOptions } from 'onnxlens/read';
import { fileAt, filesAt, isFolder, kindAt } from '../inspector/files.ts';
import { note } from '../terminal.ts';

const MOST_PARTS_OF_A_TABLE = 64;

/** Files, and folders that hold the values of one run. Beside test data, a folder's other files are no samples. */
function samplePaths(path: string): string[] {
  if (!isFolder(path)) return [path];
  const names = readdirSync(path)
    .filter((name) => !name.startsWith('.') && name !== 'Thumbs.db' && name !== '__MACOSX')
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  if (names.some((name) => /^input_\d+\.pb$/.test(name))) return [path];
  const dataSets = names.filter(isDataSetName);
  return (dataSets.length > 0 ? dataSets : names).flatMap((name) => samplePaths(join(path, name)));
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

export async function readSamplesAt(
  opened: OpenedModel,
  paths: string[],
  { columns, decimal }: TableOptions,
): Promise<Feeds[]> {
  const options = { columns, decimal };
  const { inputs } = opened.model;
  const samples: Feeds[] = [];
  const notes = new Set<string>();
  const add = (sample: Sample) => {
    samples.push(...partsOf(sample));
    for (const line of sample.notes) notes.add(line);
    if (sample.generated.length > 0) notes.add(`The samples lack ${formatNames(sample.generated)}, which is generated`);
  };
  for (const path of paths.flatMap(samplePaths)) {
    if (isFolder(path) || ['npy', 'npz', 'proto', 'trace'].includes((await kindAt(path)) ?? '')) {
      const files = (await filesAt(path)).filter((file) => !isFolder(path) || !/output_\d+\.pb$/.test(file.path));
      add(await readSample(opened, [], { ...options, values: await readInputs(inputs, files) }));
    } else if (extensionOf(path).endsWith('txt') && inputs.some(({ type }) => !isFloat(type))) {
      // Each line is a sentence. For a model that takes only floats, such a file is a table.
      samples.push(...(await readSamples(opened, [await fileAt(path)], options)));
    } else add(await readSample(opened, await fileAt(path), options));
  }
  if (paths.length > 0 && samples.length === 0)
    throw new OnnxLensError('invalid-input', `there are no samples in ${paths.join(', ')}`);
  for (const line of [...notes].slice(0, 5)) note(line);
  return samples;
}
