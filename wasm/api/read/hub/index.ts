// `onnxlens/hub`: a model repository on Hugging Face, or on a server with the same addresses.
import { HubApiError, listFiles, type ListFileEntry } from '@huggingface/hub';
import { load, OnnxLensError } from 'onnxlens';
import { badInput, reasonOf } from '../errors.ts';
import { disk } from '../opening/disk.browser.ts';
import { addressIn, besideModel, request, storeOfUrl, type Store } from '../opening/store.ts';

export interface HubOptions {
  /** By default `HF_ENDPOINT`, or else https://huggingface.co. */
  endpoint?: string;
  /** For private and gated repositories. By default `HF_TOKEN`. */
  token?: string;
  signal?: AbortSignal;
}

const MAX_LISTED_FILES = 20_000;

/** Undefined where the server answers but will not list the repository. */
async function listRepository(name: string, revision: string, { endpoint, token, signal }: HubOptions) {
  const files = new Map<string, ListFileEntry>();
  const listing = listFiles({
    repo: { type: 'model', name },
    revision,
    recursive: true,
    hubUrl: endpoint,
    // A mirror's tokens need not look like the hub's, which is all that the client accepts.
    fetch: (url, init) => {
      const address = new URL(url instanceof Request ? url.url : url);
      const isOwn = address.origin === new URL(endpoint ?? '').origin;
      return request(address, { ...init, signal, headers: isOwn ? authorisation(token) : {} });
    },
  });
  try {
    for await (const entry of listing) {
      if (entry.type === 'file') files.set(entry.path, entry);
      if (files.size >= MAX_LISTED_FILES) break;
    }
    return files;
  } catch (error) {
    if (error instanceof OnnxLensError && error.code === 'aborted') throw error;
    // In a browser, a listing that the server does not share fails as a lost connection does.
    if (error instanceof HubApiError || error instanceof SyntaxError || error instanceof OnnxLensError)
      return undefined;
    throw new OnnxLensError('io', `cannot list ${name}: ${reasonOf(error)}`, { cause: error });
  }
}

function authorisation(token?: string): Record<string, string> {
  return token ? { authorization: `Bearer ${token}` } : {};
}

/** `name` is `owner/repository`, or `owner/repository@revision`. */
export async function openRepository(name: string, options: HubOptions = {}): Promise<Store> {
  const [repository, revision = 'main'] = name.split('@');
  const endpoint = ((options.endpoint ?? disk?.environment.HF_ENDPOINT) || 'https://huggingface.co').replace(
    /\/+$/,
    '',
  );
  if (!/^https?:\/\/[^/]/.test(endpoint))
    throw badInput(`the hub's address, "${endpoint}", is not an http or https URL`);
  const token = options.token ?? disk?.environment.HF_TOKEN;
  const base = new URL(`${endpoint}/${repository}/resolve/${encodeURIComponent(revision)}/`);
  const headers = authorisation(token);
  const server = { ...storeOfUrl(base, headers), name: repository };

  const files = await listRepository(repository, revision, { endpoint, token, signal: options.signal });
  if (!files) {
    const variants = await server.list();
    if (variants.length > 0) return { ...server, list: () => Promise.resolve(variants) };
    const advice = 'Check the name; a private or gated repository needs a token';
    throw new OnnxLensError('io', `${endpoint} has no ONNX model called ${name}. ${advice}`);
  }
  return {
    ...server,
    list: () => Promise.resolve([...files.values()].map(({ path, size }) => ({ path, bytes: size }))),
    find: async (path) => (files.has(path) ? server.find(path) : undefined),
    async load(path, loadOptions) {
      const { size = 0, oid, lfs } = files.get(path) ?? {};
      const key = lfs?.oid ?? oid ?? '';
      // Only `load` from the URL sends the token for external data too.
      const needsToken =
        token && [...files.keys()].some((file) => file.startsWith(path) && /data/.test(file.slice(path.length)));
      // The hash becomes the name of a file, so it must be nothing else.
      if (!disk || needsToken || !/^[\da-f]{40,64}$/.test(key)) return server.load(path, loadOptions);
      const download = async () => {
        const response = await request(addressIn(base, path), { headers, signal: loadOptions.signal });
        if (response.ok) return response;
        throw new OnnxLensError('io', `cannot read ${path} of ${repository}: HTTP ${String(response.status)}`);
      };
      const addresses = [...files.keys()].map((file): [string, URL] => [file, addressIn(base, file)]);
      const copy = await disk.keep(key, size, download, loadOptions);
      return load(copy, { ...loadOptions, externalData: besideModel(path, addresses) });
    },
  };
}
