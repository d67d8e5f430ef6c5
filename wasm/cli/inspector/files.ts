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

/** One file, or the files directly in a folder; for a backend-test folder, those of its first data set. */
export async function filesAt(path: string): Promise<NamedFile[]> {
  const named = async (file: string) => ({ path: file.replaceAll(sep, '/'), blob: await openAsBlob(file) });
  if (!(await stat(path).catch(failure('read', path))).isDirectory()) return [await named(path)];
  const entries = await readdir(path, { withFileTypes: true });
  if (entries.some(({ name }) => name === 'test_data_set_0')) return filesAt(join(path, 'test_data_set_0'));
  return Promise.all(entries.filter(({ name }) => /\.(pb|np[yz])$/i.test(name)).map(({ name }) => named(join(path, name))));
}

export async function save(path: string, contents: string | Uint8Array | Blob): Promise<void> {
  await mkdir(dirname(path), { recursive: true })
    .then(() => writeFile(path, contents instanceof Blob ? contents.stream() : contents))
    .catch(failure('write', path));
}
