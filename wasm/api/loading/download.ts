import { throwIfAborted } from '../abort.ts';
import { type ByteLimits, defaultByteLimits } from '../limits.ts';
import { type Contents, smallSize } from '../engine/byte-source.ts';
import { messageOf, OnnxLensError } from '../errors.ts';
import type { LoadOptions } from '../types.ts';
import { checkStatus, failure, fetchOk, refusal, shown } from './requests.ts';
import { checkBytes, type Located, type Remote } from './sources.ts';
import { host } from '#host';

const cacheName = 'onnxlens-models';

/** Undefined in Node, on an insecure origin and where the user has turned storage off. */
async function openCache(): Promise<Cache | undefined> {
  return 'caches' in globalThis ? caches.open(cacheName).catch(() => undefined) : undefined;
}

/** Forgets every file that `load` stored with `cache: true`. */
export async function clearModelCache(): Promise<void> {
  if (await openCache()) await caches.delete(cacheName);
}

/** Gets the files of one `load`, the model's own first, and counts their bytes together. */
export class Downloader {
  /** They can be set late, since a download does not wait for the engine. */
  limits: ByteLimits = defaultByteLimits;
  readonly #options: LoadOptions;
  readonly #headersFor: (url: URL) => Headers | undefined;
  readonly #toStore = new Map<URL, Blob>();
  #loaded = 0;
  #files = 0;
  #externalBytes = 0;

  constructor(options: LoadOptions, headersFor: (url: URL) => Headers | undefined) {
    this.#headersFor = headersFor;
    this.#options = options;
  }

  async read(source: Located): Promise<Contents> {
    this.#files++;
    if ('url' in source) return this.#download(source);
    if ('response' in source) return this.#receive(source.response.url || 'the response', source.response);
    if ('blob' in source) return this.#drain('the Blob', () => source.blob.stream(), source.blob.size);
    const size = 'bytes' in source ? source.bytes.length : host.fileSize(source.file);
    // These are copied too, and a model can spell one location in any number of ways.
    if (this.#files > 1 && ('bytes' in source || size <= smallSize)) {
      this.#checkSize('the external data', size);
      this.#externalBytes += size;
    }
    this.#loaded += size;
    this.#options.onProgress?.({ loaded: this.#loaded, total: this.#loaded });
    return source;
  }

  /** Called once the files have proved to be a model, so that an error page is never stored. */
  async storeInCache(): Promise<void> {
    for (const [url, blob] of this.#toStore) {
      const response = new Response(blob, { headers: { 'content-length': String(blob.size) } });
      // A full disk costs only the next download.
      await (await openCache())?.put(url, response).catch(() => undefined);
    }
  }

  async #download(source: Remote): Promise<Contents> {
    const { url } = source;
    const cache = this.#options.cache ? await openCache() : undefined;
    const stored = await cache?.match(url).catch(() => undefined);
    const contents = await this.#receive(url.href, stored ?? (await this.#fetch(source)));
    if (cache && !stored) this.#toStore.set(url, new Blob(contents.chunks));
    return contents;
  }

  /** The failure reported is that of the first address. */
  #fetch({ url, otherwise }: Remote): Promise<Response> {
    const get = (address: URL) => fetchOk(address, this.#options.signal, this.#headersFor(address));
    return get(url).catch(async (error: unknown) => {
      const second = otherwise && (await get(otherwise).catch(() => undefined));
      if (second) return second;
      throw error;
    });
  }

  #receive(name: string, response: Response) {
    const { headers } = checkStatus(name, response);
    // Many servers answer for a missing file with their front page, and any bytes pass for weights.
    if (this.#files > 1 && headers.get('content-type')?.startsWith('text/html')) {
      throw refusal(name, response, 'the server sent an HTML page, not external data');
    }
    // Under compression the length counts other bytes than those that arrive.
    const size = headers.has('content-encoding') ? 0 : Number(headers.get('content-length')) || 0;
    return this.#drain(name, () => response.body ?? new Blob().stream(), size);
  }

  /** What is drained stays in memory, so it must stop before the engine gets to see its size. */
  #checkSize(name: string, bytes: number): void {
    const [limit, before] =
      this.#files > 1 ? (['memoryBytes', this.#externalBytes] as const) : (['modelBytes', 0] as const);
    if (before + bytes <= this.limits[limit]) return;
    const advice =
      this.#files > 1
        ? 'from a path, large files are read as they are needed'
        : 'a larger model must keep its weights as external data';
    throw new OnnxLensError(
      'limit',
      `${shown(name)} goes past the limit of ${String(this.limits[limit])} bytes (limits.${limit}); ${advice}`,
    );
  }

  /** The chunks are never joined: that would take the memory twice, and one array cannot hold every model. */
  async #drain(name: string, open: () => ReadableStream<Uint8Array<ArrayBuffer>>, size: number) {
    const { onProgress, signal } = this.#options;
    const expected = this.#loaded + size;
    const chunks: Uint8Array<ArrayBuffer>[] = [];
    const fail = (error: unknown): never => {
      throw failure(name, messageOf(error), error);
    };
    const reader = await Promise.resolve()
      .then(() => open().getReader())
      .catch(fail);
    const cancel = () => void reader.cancel().catch(() => undefined);
    signal?.addEventListener('abort', cancel);
    try {
      for (let received = 0; ;) {
        this.#checkSize(name, Math.max(size, received));
        const { done, value } = await reader.read().catch(fail);
        throwIfAborted(signal);
        if (done) {
          if (this.#files > 1) this.#externalBytes += received;
          return { chunks };
        }
        const chunk = checkBytes(`each piece of ${shown(name)}`, value) as Uint8Array<ArrayBuffer>;
        chunks.push(chunk);
        received += chunk.length;
        this.#loaded += chunk.length;
        onProgress?.({ loaded: this.#loaded, total: this.#loaded <= expected ? expected : null });
      }
    } finally {
      signal?.removeEventListener('abort', cancel);
      cancel();
    }
  }
}
