// One view of the places that hold a model and its files.
import { load, OnnxLensError, type LoadOptions, type Model } from 'onnxlens';
import { folderOf, loadFromFiles, type NamedFile } from 'onnxlens/inspect';
import { reasonOf } from '../errors.ts';

export interface Variant {
  path: string;
  /** With its external data. Null where the server does not say. */
  bytes: number | null;
}

/** Paths have forward slashes and are relative to the store. */
export interface Store {
  name: string;
  /** Every file, or at least the models and their external data. */
  list(): Promise<Variant[]>;
  /** Undefined if there is no such file. */
  find(path: string): Promise<Blob | undefined>;
  load(path: string, options: LoadOptions): Promise<Model>;
}

/** What lies in or under a model's folder, by the location that the model would call it. */
export function besideModel<Source>(model: string, files: Iterable<[string, Source]>): Record<string, Source> {
  const folder = folderOf(model);
  const inside = [...files].filter(([path]) => path.startsWith(folder));
  return Object.fromEntries(inside.map(([path, source]) => [path.slice(folder.length), source]));
}

export function storeOfFiles(name: string, files: readonly NamedFile[]): Store {
  const blobs = new Map(files.map(({ path, blob }) => [path, blob]));
  return {
    name,
    list: () => Promise.resolve(files.map(({ path, blob }) => ({ path, bytes: blob.size }))),
    find: (path) => Promise.resolve(blobs.get(path)),
    load: (path, options) => loadFromFiles({ path, blob: blobs.get(path) ?? new Blob() }, files, options),
  };
}

export function addressIn(base: URL, path: string): URL {
  return new URL(path.split('/').map(encodeURIComponent).join('/'), base);
}

export async function request(url: URL, init: RequestInit = {}): Promise<Response> {
  return fetch(url, init).catch((cause: unknown) => {
    const code = init.signal?.aborted ? 'aborted' : 'io';
    throw new OnnxLensError(code, `cannot read ${url.origin}${url.pathname}: ${reasonOf(cause)}`, { cause });
  });
}

/** Undefined if the file is not there. Many servers answer for a missing file with 403, or with their front page. */
async function requestIfThere(url: URL, init: RequestInit): Promise<Response | undefined> {
  const response = await request(url, init);
  if (response.ok && !response.headers.get('content-type')?.startsWith('text/html')) return response;
  await response.body?.cancel();
  if (response.status < 500 && response.status !== 429) return undefined;
  throw new OnnxLensError('io', `cannot read ${url.origin}${url.pathname}: HTTP ${String(response.status)}`);
}

const CONVENTIONAL_MODELS = ['model.onnx', 'onnx/encoder_model.onnx', 'onnx/decoder_model_merged.onnx'].concat(
  ['', '_fp16', '_quantized', '_int8', '_uint8', '_q4', '_q4f16'].map((suffix) => `onnx/model${suffix}.onnx`),
);

/** A folder on a server. It cannot be listed, so the conventional names are tried. */
export function storeOfUrl(base: URL, headers: Record<string, string> = {}): Store {
  const probe = async (path: string): Promise<Variant[]> => {
    const response = await requestIfThere(addressIn(base, path), { method: 'HEAD', headers });
    return response ? [{ path, bytes: Number(response.headers.get('content-length')) || null }] : [];
  };
  return {
    name: base.href,
    list: async () => (await Promise.all(CONVENTIONAL_MODELS.map(probe))).flat(),
    find: async (path) =>
      path.startsWith('../') ? undefined : (await requestIfThere(addressIn(base, path), { headers }))?.blob(),
    load: (path, options) => load(addressIn(base, path), { ...options, headers }),
  };
}
