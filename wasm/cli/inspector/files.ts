import { openAsBlob } from 'node:fs';
import { mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { OnnxLensError } from 'onnxlens';
import type { NamedFile } from 'onnxlens/inspect';

function failure(verb: string, path: string) {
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

/** One file, or the files directly in a folder; for a backend-test folder, those of its first data set. */
export async function filesAt(path: string): Promise<NamedFile[]> {
  if (!(await stat(path).catch(failure('read', path))).isDirectory()) return [await fileAt(path)];
  const names = await readdir(path);
  if (names.includes('test_data_set_0')) return filesAt(join(path, 'test_data_set_0'));
  return Promise.all(names.filter((name) => /\.(pb|np[yz])$/i.test(name)).map((name) => fileAt(join(path, name))));
}

export async function save(path: string, contents: string | Uint8Array | Blob): Promise<void> {
  await mkdir(dirname(path), { recursive: true })
    .then(() => writeFile(path, contents instanceof Blob ? contents.stream() : contents))
    .catch(failure('write', path));
}
