// Finds the models in a file, a folder, a zip, a URL or a repository on the hub, and opens one with its files.
import { load, OnnxLensError, type LoadOptions } from 'onnxlens';
import { baseName, extensionOf, formatBytes, unpackFiles, type NamedFile } from 'onnxlens/inspect';
import type { HubOptions } from '../hub/index.ts';
import { badInput } from '../errors.ts';
import type { FileSource, OpenedModel } from '../types.ts';
import { disk } from './disk.browser.ts';
import { fileFrom, locate } from './file-source.ts';
import { ModelFiles } from './model-files.ts';
import { storeOfFiles, storeOfUrl, type Store, type Variant } from './store.ts';

/** A file, a folder, a zip, a URL, a name on the hub such as `Xenova/all-MiniLM-L6-v2`, or the files of a folder. */
export type ModelPlace = FileSource | readonly NamedFile[];

export interface OpenOptions extends HubOptions, Pick<LoadOptions, 'onProgress'> {
  /** Which of several models: its path, its name, or the end of its name, such as `quantized`. */
  variant?: string;
}

export interface FoundModels {
  name: string;
  variants: Variant[];
  /** The one that opens if none is chosen. */
  usual?: Variant;
  open(options?: Pick<OpenOptions, 'variant' | 'onProgress' | 'signal'>): Promise<OpenedModel>;
}

const SHOWN_VARIANTS = 40;
const FILE_ENDING = /\.(onnx|ort|pb|zip|onnxtrace|np[yz]|json|bin)$/i;

/** A mistyped path must not be sent to the hub, so nothing counts that starts with a folder which exists. */
export function isHubName(text: string): boolean {
  if (!/^\w[\w.-]*\/\w[\w.-]*(@[\w./-]+)?$/.test(text) || FILE_ENDING.test(text)) return false;
  return !disk?.kindOf(text.split('/')[0]);
}

/** A store, and the model in it if the place names one. */
type Found = [store: Store, model?: string];

async function findInFile(file: NamedFile): Promise<Found> {
  const files = await unpackFiles([file]);
  return [storeOfFiles(file.path, files), files[0] === file ? file.path : undefined];
}

/** The store starts one folder above the model, since its files may be there. */
function findAtUrl(url: URL): Found {
  if (!/^https?:/.test(url.protocol)) return [{ ...storeOfFiles('the URL', []), load: (_, how) => load(url, how) }, ''];
  if (url.pathname.endsWith('/')) return [storeOfUrl(url)];
  const above = new URL('..', url);
  const path = url.pathname.slice(above.pathname.length).replace(/(%[\da-f]{2})+/gi, (escaped) => {
    return new URLSearchParams(`text=${escaped}`).get('text') ?? escaped;
  });
  return [{ ...storeOfUrl(above), load: (_, options) => load(url, options) }, path];
}

function findOnDisk(path: string): Found | undefined {
  if (!disk) return undefined;
  if (disk.kindOf(path) === 'folder') return [disk.store(path)];
  const [folder, name] = disk.split(path);
  return [{ ...disk.store(folder), load: (_, options) => load(path, options) }, name];
}

async function findStore(place: ModelPlace, options: HubOptions): Promise<Found> {
  if (Array.isArray(place)) return [storeOfFiles('these files', await unpackFiles(place as NamedFile[]))];
  if (typeof place !== 'string' && !(place instanceof URL)) return findInFile(await fileFrom(place as FileSource));
  const page =
    /^https:\/\/(?:huggingface|hf)\.co\/([^/?#]+\/[^/?#]+)(?:\/(?:tree|blob)\/([^/?#]+)\/?([^?#]*))?\/?$/.exec(
      String(place),
    );
  if (page || isHubName(String(place))) {
    const { openRepository } = await import('onnxlens/hub');
    const name = page ? `${page[1]}@${page.at(2) ?? 'main'}` : String(place);
    return [await openRepository(name, options), page?.at(3)?.endsWith('.onnx') ? page[3] : undefined];
  }
  const located = locate(place);
  if (extensionOf(typeof located === 'string' ? located : located.pathname) === '.zip')
    return findInFile(await fileFrom(place, options.signal));
  return (typeof located === 'string' ? findOnDisk(located) : findAtUrl(located)) as Found;
}

function variantsAmong(files: readonly Variant[]): Variant[] {
  const dataOf = (model: string) => files.filter(({ path }) => /^[._]data(_\d+)?$/.test(path.replace(model, '')));
  return files
    .filter(({ path }) => extensionOf(path) === '.onnx')
    .map(({ path, bytes }) => ({
      path,
      bytes: bytes && dataOf(path).reduce((sum, data) => sum + (data.bytes ?? 0), bytes),
    }))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

function usualVariant(variants: readonly Variant[]): Variant | undefined {
  const depthOf = ({ path }: Variant) => path.split('/').length;
  const shallowest = (some: readonly Variant[]) => {
    const [first, second] = some.toSorted((a, b) => depthOf(a) - depthOf(b)) as (Variant | undefined)[];
    return first && (!second || depthOf(first) < depthOf(second)) ? first : undefined;
  };
  const named = (name: string) => shallowest(variants.filter(({ path }) => baseName(path) === name));
  return named('model.onnx') ?? shallowest(variants) ?? named('encoder_model.onnx');
}

export function describeVariant({ path, bytes }: Variant): string {
  return bytes === null ? path : `${path} (${formatBytes(bytes)})`;
}

function chooseVariant({ name, variants, usual }: FoundModels, wanted?: string): string {
  const tests = [
    (path: string) => path === wanted,
    ...['/', '/model_', '_'].map((start) => (path: string) => {
      return [`${start}${wanted ?? ''}`, `${start}${wanted ?? ''}.onnx`].some((end) => `/${path}`.endsWith(end));
    }),
  ];
  const matches = tests.map((test) => variants.filter(({ path }) => test(path))).find(({ length }) => length > 0);
  const chosen = wanted === undefined ? usual : matches?.length === 1 ? matches[0] : undefined;
  if (chosen) return chosen.path;
  const offered = (wanted === undefined ? undefined : matches) ?? variants;
  const more = offered.length > SHOWN_VARIANTS ? [`and ${String(offered.length - SHOWN_VARIANTS)} more`] : [];
  const list = [...offered.slice(0, SHOWN_VARIANTS).map(describeVariant), ...more].join('\n  ');
  const problem = wanted === undefined || matches ? 'several models' : `no variant "${wanted}"`;
  throw badInput(`${name} has ${problem}; choose a variant:\n  ${list}`);
}

/** Lists the models in a place without downloading any. */
export async function findModels(place: ModelPlace, options: HubOptions = {}): Promise<FoundModels> {
  const [store, named] = await findStore(place, options);
  const variants = named === undefined ? variantsAmong(await store.list()) : [{ path: named, bytes: null }];
  if (variants.length === 0) throw new OnnxLensError('io', `there is no .onnx model in ${store.name}`);
  const found: FoundModels = {
    name: store.name,
    variants,
    usual: usualVariant(variants),
    async open({ variant, onProgress, signal } = {}) {
      const path = chooseVariant(found, variant);
      const model = await store.load(path, { onProgress, signal });
      return { model, files: new ModelFiles(store, path, model.metadata.properties) };
    },
  };
  return found;
}

export async function openModel(place: ModelPlace, options: OpenOptions = {}): Promise<OpenedModel> {
  return (await findModels(place, options)).open(options);
}

/** The files of a model that is loaded already. `place` is where it came from, and `path` which of those files it is. */
export async function filesOfModel(
  model: OpenedModel['model'],
  place: ModelPlace = [],
  path?: string,
): Promise<ModelFiles> {
  const [store, named] = await findStore(place, {});
  return new ModelFiles(store, path ?? named ?? 'model.onnx', model.metadata.properties);
}
