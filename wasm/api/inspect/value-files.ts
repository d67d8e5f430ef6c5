// Files of values: .npy, .npz, .pb, typed numbers, saved traces and backend-test folders.
import { invalidInput, OnnxLensError } from '../errors.ts';
import { decodeNamedValue } from '../codec.ts';
import type { Value, ValueInfo } from '../types.ts';
import { bytesOfBlob } from './blobs.ts';
import { fitToInput, parseInput } from './fit.ts';
import { formatNames } from './format.ts';
import { readNpy, readNpz } from './npy.ts';
import { openTrace, TRACE_EXTENSION } from './trace-file.ts';
import { checkTextSize, parseNumbers } from './typed-numbers.ts';

/** A file from a disk, a drop or an archive. The path has forward slashes. */
export interface NamedFile {
  path: string;
  blob: Blob;
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** In lower case, with its dot. */
export function extensionOf(path: string): string {
  return /\.[^./]*$/.exec(path)?.[0].toLowerCase() ?? '';
}

export function bytesOfFile({ path, blob }: NamedFile): Promise<Uint8Array> {
  return bytesOfBlob(blob, path);
}

async function readText(file: NamedFile): Promise<string> {
  checkTextSize(file.path, file.blob.size);
  const text = new TextDecoder().decode(await bytesOfFile(file));
  if (/[\0\ufffd]/.test(text)) {
    throw invalidInput(`${file.path} is not a .npy, .npz or .pb file, nor text in UTF-8`);
  }
  return text;
}

function isArchive(file: NamedFile): boolean {
  return ['.npz', TRACE_EXTENSION].includes(extensionOf(file.path));
}

async function readArchive(file: NamedFile): Promise<Record<string, Value>> {
  if (extensionOf(file.path) === '.npz') return readNpz(await bytesOfFile(file), file.path);
  return (await openTrace(file.blob)).inputs;
}

async function readProto(file: NamedFile, info?: ValueInfo): Promise<{ name: string; value: Value }> {
  return decodeNamedValue(await bytesOfFile(file), info?.type).catch((error: unknown) => {
    throw error instanceof OnnxLensError ? invalidInput(`${file.path}: ${error.message}`) : error;
  });
}

/** The one value in a file that is not text; undefined for text. */
async function readBinary(file: NamedFile, info?: ValueInfo): Promise<Value | undefined> {
  const extension = extensionOf(file.path);
  if (extension === '.npy') return readNpy(await bytesOfFile(file), file.path);
  if (extension === '.pb') return (await readProto(file, info)).value;
  if (!isArchive(file)) return undefined;
  const values = await readArchive(file);
  const names = Object.keys(values);
  if (info && names.includes(info.name)) return values[info.name];
  if (names.length === 1) return values[names[0]];
  throw invalidInput(`${file.path} holds ${formatNames(names)}, and no "${info?.name ?? ''}"`);
}

/** A file as the value of one input. */
export async function readInput(input: ValueInfo, file: NamedFile): Promise<Value> {
  const value = await readBinary(file, input);
  return value === undefined ? parseInput(input, await readText(file)) : fitToInput(input, value);
}

/** The value that a file's name stands for: its own name, or a position as in `input_0.pb` and NumPy's `arr_0`. */
function infoFor(name: string, infos: readonly ValueInfo[], prefix: string): ValueInfo | undefined {
  const position = new RegExp(`^(?:${prefix}|arr)_(\\d+)$`).exec(name)?.[1];
  return infos.find((info) => info.name === name) ?? (position ? infos.at(Number(position)) : undefined);
}

function infoForFile({ path }: NamedFile, infos: readonly ValueInfo[], prefix: string): ValueInfo | undefined {
  // In a backend-test folder the number is the position, even if some other input is called "input_1".
  const position = new RegExp(`^${prefix}_(\\d+)\\.pb$`).exec(baseName(path))?.[1];
  return position ? infos.at(Number(position)) : infoFor(stemOf(path), infos, prefix);
}

function stemOf(path: string): string {
  return baseName(path).replace(/\.[^.]*$/, '');
}

/** Files as values of the inputs that their names, or the names inside them, stand for. */
export async function readInputs(
  inputs: readonly ValueInfo[],
  files: readonly NamedFile[],
): Promise<Record<string, Value>> {
  const values = new Map<string, Value>();
  const only = inputs.length === 1 ? inputs[0] : undefined;
  const unmatched = (what: string) =>
    invalidInput(`${what} is not named after an input; the inputs are ${formatNames(inputs.map(({ name }) => name))}`);
  for (const file of files) {
    if (isArchive(file)) {
      const entries = Object.entries(await readArchive(file));
      const matches = entries.flatMap(([name, value]) => {
        const input = infoFor(name, inputs, 'input') ?? (entries.length === 1 ? only : undefined);
        return input ? [{ input, value }] : [];
      });
      if (matches.length === 0)
        throw unmatched(`What ${file.path} holds (${formatNames(entries.map(([name]) => name))})`);
      for (const { input, value } of matches) values.set(input.name, await fitToInput(input, value));
    } else {
      const guess = infoForFile(file, inputs, 'input') ?? only;
      const proto = extensionOf(file.path) === '.pb' ? await readProto(file, guess) : undefined;
      const input = inputs.find(({ name }) => name === proto?.name) ?? guess;
      if (!input) throw unmatched(file.path);
      values.set(input.name, await (proto ? fitToInput(input, proto.value) : readInput(input, file)));
    }
  }
  return Object.fromEntries(values);
}

/** Files as reference values, by ONNX name. A lone file with no such name stands for a model's only output. */
export async function readReferences(
  outputs: readonly ValueInfo[],
  valueNames: ReadonlySet<string>,
  files: readonly NamedFile[],
): Promise<Record<string, Value>> {
  const values = new Map<string, Value>();
  for (const file of files) {
    if (extensionOf(file.path) === '.npz') {
      for (const [name, value] of Object.entries(await readArchive(file))) {
        values.set(valueNames.has(name) ? name : (infoFor(name, outputs, 'output')?.name ?? name), value);
      }
      continue;
    }
    const stem = stemOf(file.path);
    const lone = files.length === 1 && outputs.length === 1 && !valueNames.has(stem) ? outputs[0] : undefined;
    const output = infoForFile(file, outputs, 'output') ?? lone;
    const proto = extensionOf(file.path) === '.pb' ? await readProto(file, output) : undefined;
    const value = proto ? proto.value : await readBinary(file, output);
    const name =
      proto && valueNames.has(proto.name)
        ? proto.name
        : (output?.name ?? [...valueNames].find((known) => known === stem || safeFileName(known) === stem));
    values.set(name ?? stem, value === undefined ? parseNumbers(await readText(file)) : value);
  }
  return Object.fromEntries(values);
}

/** An ONNX name as the stem of a file's name. */
export function safeFileName(name: string): string {
  return (
    name
      .replace(/[^\p{L}\p{N}._-]+/gu, '_')
      .replace(/^[._]+/, '')
      .slice(-120) || 'value'
  );
}

export interface DataSet {
  name: string;
  inputs: NamedFile[];
  outputs: NamedFile[];
}

/** The data sets among the files of a backend-test folder. */
export function findDataSets(files: readonly NamedFile[]): DataSet[] {
  const sets = new Map<string, DataSet>();
  for (const file of files) {
    const match = /^(.*?)\/?(in|out)put_\d+\.pb$/.exec(file.path);
    if (!match) continue;
    const set = sets.get(match[1]) ?? { name: baseName(match[1]) || 'files', inputs: [], outputs: [] };
    (match[2] === 'in' ? set.inputs : set.outputs).push(file);
    sets.set(match[1], set);
  }
  return [...sets.values()].sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
}
