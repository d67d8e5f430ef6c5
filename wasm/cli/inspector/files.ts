import { existsSync, openAsBlob, statSync } from 'node:fs';
import { mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { OnnxLensError } from 'onnxlens';
import {
  extensionOf,
  filesOfKind,
  findDataSets,
  identifyFile,
  isDataSetName,
  readRules,
  TRACE_EXTENSION,
  type FileKind,
  type NamedFile,
  type TestCase,
} from 'onnxlens/inspect';

export function failure(verb: string, path: string) {
  return (cause: unknown): never => {
    const reason = (cause as Error).message.replace(/^\w+: |, \w+ '.*$/g, '');
    throw new OnnxLensError('io', `cannot ${verb} ${path}: ${reason}`, { cause });
  };
}

export async function fileAt(path: string): Promise<NamedFile> {
  try {
    if (!(await stat(path)).isFile()) throw new Error('it is not a regular file');
    return { path: path.replaceAll(sep, '/'), blob: await openAsBlob(path) };
  } catch (error) {
    return failure('read', path)(error);
  }
}

export function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** Undefined for a URL, a folder or a path that leads nowhere. */
export async function kindAt(path: string): Promise<FileKind | undefined> {
  return existsSync(path) && !isFolder(path) ? (await identifyFile(await fileAt(path))).kind : undefined;
}

/** A file that is named as a trace and is no model counts too, so that the trace's reader says what is wrong with it. */
export async function isSavedTrace(path: string): Promise<boolean> {
  const kind = await kindAt(path);
  return kind === 'trace' || (kind !== 'model' && extensionOf(path) === TRACE_EXTENSION);
}

export async function filesIn(folder: string): Promise<NamedFile[]> {
  const paths = (await readdir(folder).catch(failure('read', folder))).sort().map((name) => join(folder, name));
  return Promise.all(paths.filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile()).map(fileAt));
}

/** One file, or the files of values directly in a folder; for a backend-test folder, those of its first data set. */
export async function filesAt(path: string): Promise<NamedFile[]> {
  if (!(await stat(path).catch(failure('read', path))).isDirectory()) return [await fileAt(path)];
  if (isFolder(join(path, 'test_data_set_0'))) return filesAt(join(path, 'test_data_set_0'));
  const files = await filesIn(path);
  const sound = new Set(await filesOfKind(files, 'proto', 'npy', 'npz'));
  // A file that is named as a value and is damaged must be reported, not passed over.
  const damaged = new Set(await filesOfKind(files, 'unknown', 'text'));
  return files.filter((file) => sound.has(file) || (damaged.has(file) && /\.np[yz]$|put_\d+\.pb$/i.test(file.path)));
}

/** The case in a backend-test folder, or one test_data_set_N folder under its case's rules; else null. */
export async function testCaseAt(path: string): Promise<TestCase | null> {
  if (!isFolder(path)) return null;
  const isOneSet = isDataSetName(basename(resolve(path)));
  const folder = isOneSet ? join(path, '..') : path;
  const names = isOneSet ? [basename(resolve(path))] : (await readdir(path)).filter(isDataSetName);
  if (names.length === 0) return null;
  names.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  const dataSets = [];
  for (const name of names) {
    dataSets.push({ inputs: [], outputs: [], ...findDataSets(await filesIn(join(folder, name))).at(0), name });
  }
  const rulesPath = join(folder, 'data.json');
  return { rules: await readRules(existsSync(rulesPath) ? await fileAt(rulesPath) : undefined), dataSets };
}

export async function save(path: string, contents: string | Uint8Array | Blob): Promise<void> {
  await mkdir(dirname(path), { recursive: true })
    .then(() => writeFile(path, contents instanceof Blob ? contents.stream() : contents))
    .catch(failure('write', path));
}
