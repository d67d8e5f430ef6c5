import { randomUUID } from 'node:crypto';
import { openAsBlob, statSync } from 'node:fs';
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { load, OnnxLensError } from 'onnxlens';
import { reasonOf } from '../errors.ts';
import type { Disk } from './disk.browser.ts';
import type { Variant } from './store.ts';

function statOf(path: string) {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

const kindOf: Disk['kindOf'] = (path) => {
  const stats = statOf(path);
  return stats?.isFile() ? 'file' : stats?.isDirectory() ? 'folder' : undefined;
};

async function read(path: string): Promise<Blob> {
  if (kindOf(path) !== 'file') throw new OnnxLensError('io', `cannot read ${path}: there is no such file`);
  return openAsBlob(path);
}

/** Only the folder and its `onnx/` are searched, since it may be a whole home folder. */
async function listModels(folder: string): Promise<Variant[]> {
  const namesIn = async (inner: string) =>
    (await readdir(join(folder, inner)).catch(() => [])).map((name) => inner + name);
  return [...(await namesIn('')), ...(await namesIn('onnx/'))]
    .filter((path) => /\.onnx/i.test(path))
    .map((path) => ({ path, bytes: statOf(join(folder, path))?.size ?? null }));
}

const keep: Disk['keep'] = async (key, bytes, download, { onProgress, signal }) => {
  const folder = join(process.env.ONNXLENS_CACHE ?? join(homedir(), '.cache/onnxlens'), 'hub');
  const path = join(folder, `${key}.onnx`);
  if (statOf(path)?.size === bytes) return path;
  const response = await download();
  let loaded = 0;
  async function* counted() {
    for await (const chunk of response.body ?? []) {
      loaded += chunk.length;
      if (loaded > bytes) break;
      onProgress?.({ loaded, total: bytes });
      yield chunk;
    }
    if (loaded !== bytes) throw new Error(`${String(loaded)} bytes came in place of ${String(bytes)}`);
  }
  // The file gets its name only when it is whole.
  const partial = `${path}.${randomUUID()}`;
  try {
    await mkdir(folder, { recursive: true });
    await writeFile(partial, counted());
    await rename(partial, path);
    return path;
  } catch (cause) {
    await rm(partial, { force: true }).catch(() => undefined);
    const code = signal?.aborted ? 'aborted' : 'io';
    throw new OnnxLensError(code, `cannot download the model into ${folder}: ${reasonOf(cause)}`, { cause });
  }
};

export const disk: Disk = {
  kindOf,
  read,
  keep,
  pathOf: fileURLToPath,
  split: (path) => [dirname(path), basename(path)],
  environment: process.env,
  store: (folder) => ({
    name: folder,
    list: () => listModels(folder),
    find: async (path) => (kindOf(join(folder, path)) === 'file' ? read(join(folder, path)) : undefined),
    load: (path, options) => load(join(folder, path), options),
  }),
};
