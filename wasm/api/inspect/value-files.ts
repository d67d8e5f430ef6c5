// Files of values: .npy, .npz, .pb, typed numbers and saved traces, as inputs or as references.
import { invalidInput, quote } from '../errors.ts';
import { decodeNamedValue } from '../codec.ts';
import type { Value, ValueInfo } from '../types.ts';
import { type FileKind, identifyFile } from './file-kinds.ts';
import { fitToInput, parseInput } from './fit.ts';
import { formatNames } from './format.ts';
import { baseName, bytesOfFile, extensionOf, type NamedFile, safeFileName, stemOf, withFile } from './named-file.ts';
import { readNpy, readNpz } from './npy.ts';
import { openTrace, TRACE_EXTENSION } from './trace-file.ts';
import { checkTextSize, parseNumbers } from './typed-numbers.ts';

type Form = 'archive' | 'trace' | 'npy' | 'proto' | 'text';

const FORMS: Partial<Record<FileKind, Form>> = {
  npz: 'archive',
  zip: 'archive',
  trace: 'trace',
  npy: 'npy',
  proto: 'proto',
};
/** Where the content says nothing, the reader that the name asks for can say what is wrong with it. */
const NAMED_FORMS: Partial<Record<string, Form>> = {
  '.npz': 'archive',
  [TRACE_EXTENSION]: 'trace',
  '.npy': 'npy',
  '.pb': 'proto',
};

/** How to read a file. `takesText` is whether its place takes strings, which may look like anything. */
async function formOf(file: NamedFile, takesText = false): Promise<Form> {
  const { kind, what } = await identifyFile(file);
  const unsure = kind === 'unknown' ? NAMED_FORMS[extensionOf(file.path)] : undefined;
  const form = FORMS[kind] ?? unsure;
  if (form) return form;
  if (kind === 'text' || kind === 'unknown' || (kind === 'json' && takesText)) return 'text';
  throw invalidInput(`${file.path} is ${what}, not a tensor`);
}

async function readText(file: NamedFile): Promise<string> {
  checkTextSize(file.path, file.blob.size);
  const text = new TextDecoder().decode(await bytesOfFile(file));
  if (/[\0\ufffd]/.test(text)) {
    throw invalidInput(`${file.path} is not a .npy, .npz or .pb file, nor text in UTF-8`);
  }
  return text;
}

async function readArchive(file: NamedFile, form: 'archive' | 'trace'): Promise<Record<string, Value>> {
  return form === 'trace' ? (await openTrace(file.blob)).inputs : readNpz(await bytesOfFile(file), file.path);
}

async function readProto(file: NamedFile, info?: ValueInfo): Promise<{ name: string; value: Value }> {
  return decodeNamedValue(await bytesOfFile(file), info?.type);
}

/** A file as the value of one input. */
export function readInput(input: ValueInfo, file: NamedFile): Promise<Value> {
  return withFile(file.path, 'input', async () => {
    const form = await formOf(file, input.type === 'string');
    if (form === 'text') return parseInput(input, await readText(file));
    if (form === 'npy') return fitToInput(input, readNpy(await bytesOfFile(file), file.path));
    if (form === 'proto') return fitToInput(input, (await readProto(file, input)).value);
    const values = await readArchive(file, form);
    const names = Object.keys(values);
    if (names.includes(input.name)) return fitToInput(input, values[input.name]);
    if (names.length === 1) return fitToInput(input, values[names[0]]);
    throw invalidInput(`${file.path} holds ${formatNames(names)}, and no "${input.name}"`);
  });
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

/** Values by name, which refuses a second value for a name rather than drop the first. */
class Collection {
  readonly values = new Map<string, Value>();
  readonly #origins = new Map<string, string>();

  add(name: string, value: Value, { path }: NamedFile): void {
    const earlier = this.#origins.get(name);
    if (earlier !== undefined) throw invalidInput(`${path} gives ${quote(name)} again, after ${earlier}`);
    this.#origins.set(name, path);
    this.values.set(name, value);
  }
}

/**
 * Files as values of the inputs that their names, or the names inside them, stand for. An array that stands for none is
 * refused while an input is missing, since its name may be misspelt. Otherwise `onUnused` is told of it.
 */
export async function readInputs(
  inputs: readonly ValueInfo[],
  files: readonly NamedFile[],
  { onUnused }: { onUnused?: (names: string[]) => void } = {},
): Promise<Record<string, Value>> {
  const found = new Collection();
  const strays: { path: string; names: string[] }[] = [];
  const only = inputs.length === 1 ? inputs[0] : undefined;
  const inputNames = formatNames(inputs.map(({ name }) => name));

  async function readEntries(file: NamedFile, entries: [string, Value][]): Promise<void> {
    const names: string[] = [];
    for (const [name, value] of entries) {
      const input = infoFor(name, inputs, 'input') ?? (entries.length === 1 ? only : undefined);
      if (input) found.add(input.name, await fitToInput(input, value), file);
      else names.push(name);
    }
    if (names.length || (entries.length === 0 && inputs.length > 0)) strays.push({ path: file.path, names });
  }
  for (const file of files) {
    await withFile(file.path, 'input', async () => {
      const guess = infoForFile(file, inputs, 'input') ?? only;
      const form = await formOf(file, guess?.type === 'string');
      if (form === 'archive' || form === 'trace')
        return readEntries(file, Object.entries(await readArchive(file, form)));
      const proto = form === 'proto' ? await readProto(file, guess) : undefined;
      const input = inputs.find(({ name }) => name === proto?.name) ?? guess;
      if (!input) throw invalidInput(`${file.path} is not named after an input; the inputs are ${inputNames}`);
      found.add(input.name, await (proto ? fitToInput(input, proto.value) : readInput(input, file)), file);
    });
  }
  const missing = inputs.map(({ name }) => name).filter((name) => !found.values.has(name));
  for (const { path, names } of strays) {
    if (missing.length === 0) onUnused?.(names);
    else {
      const cause = `${path} holds ${formatNames(names)}, which is not named after an input, and lacks ${formatNames(missing)}`;
      await withFile(path, 'input', () => Promise.reject(invalidInput(`${cause}; the inputs are ${inputNames}`)));
    }
  }
  return Object.fromEntries(found.values);
}

/**
 * Files as reference values, by ONNX name where one fits and else by their own. A lone file with no such name stands
 * for a model's only output.
 */
export async function readReferences(
  outputs: readonly ValueInfo[],
  valueNames: ReadonlySet<string>,
  files: readonly NamedFile[],
): Promise<Record<string, Value>> {
  const found = new Collection();
  const byFileName = new Map([...valueNames].reverse().map((name) => [safeFileName(name), name]));
  for (const file of files) {
    await withFile(file.path, 'reference', async () => {
      const form = await formOf(file);
      if (form === 'trace') throw invalidInput(`${file.path} is a saved trace, which must be the only reference`);
      if (form === 'archive') {
        for (const [name, value] of Object.entries(await readArchive(file, form)))
          found.add(valueNames.has(name) ? name : (infoFor(name, outputs, 'output')?.name ?? name), value, file);
        return;
      }
      const stem = stemOf(file.path);
      const known = valueNames.has(stem) ? stem : byFileName.get(stem);
      const lone = files.length === 1 && outputs.length === 1 && known === undefined ? outputs[0] : undefined;
      const output = infoForFile(file, outputs, 'output') ?? lone;
      const name = output?.name ?? known ?? stem;
      if (form === 'proto') {
        const proto = await readProto(file, output);
        found.add(valueNames.has(proto.name) ? proto.name : name, proto.value, file);
      } else {
        const value = form === 'npy' ? readNpy(await bytesOfFile(file), file.path) : parseNumbers(await readText(file));
        found.add(name, value, file);
      }
    });
  }
  return Object.fromEntries(found.values);
}
