import { abortable, throwIfAborted } from '../abort.ts';
import { checkEntries, checkFlag, checkOptions, tagOf } from '../checks.ts';
import { getBackend } from '../configuration.ts';
import { invalidInput, OnnxLensError, quote } from '../errors.ts';
import { Model } from '../model.ts';
import type { LoadOptions, ModelSource } from '../types.ts';
import { Downloader } from './download.ts';
import { checkHeaders } from './requests.ts';
import { findBeside, locate, type Located, originOf } from './sources.ts';

const withoutDot = (location: string) => location.replace(/^(\.\/)+/, '');

/** The model's own origin or, for a model that has none, the one that its external data is said to be at. */
function originForHeaders(model: Located, externalData: unknown[]): string | undefined {
  const own = originOf(model);
  if (own) return own;
  const addresses = externalData.filter((data) => ['String', 'URL'].includes(tagOf(data)));
  const origins = new Set(addresses.flatMap((address) => originOf(locate('external data', address)) ?? []));
  if (origins.size > 1)
    throw invalidInput(`headers go to one origin only, but the external data is at ${[...origins].join(' and ')}`);
  return [...origins][0];
}

/** A Response does not say which address was asked for, so its data can only be looked for beside the last one. */
function explainRedirect(error: unknown, model: Located): unknown {
  if (!(error instanceof OnnxLensError && error.code === 'io' && 'response' in model && model.response.redirected))
    return error;
  const advice = 'The Response was redirected; call load(url, { headers }) to look beside the first address';
  return new OnnxLensError('io', `${error.message}. ${advice}`, { cause: error });
}

/**
 * Parses a model. Large weights stay in the source until `convert` reads them, so a buffer or file must not change
 * while the model or its programs are in use.
 */
export async function load(source: ModelSource, options: LoadOptions = {}): Promise<Model> {
  checkOptions('load', options, ['externalData', 'headers', 'onProgress', 'signal', 'cache']);
  const { signal } = options;
  throwIfAborted(signal);
  const given = new Map(
    checkEntries('externalData', options.externalData ?? {}).map(([key, data]) => [withoutDot(key), data]),
  );
  const origin = locate('the model', source);
  const headers = checkHeaders(options.headers);
  const trusted = headers && originForHeaders(origin, [...given.values()]);
  const downloader = new Downloader({ ...options, cache: checkFlag('cache', options.cache) }, (url) =>
    url.origin === trusted ? headers : undefined,
  );
  const read = (located: Located) => abortable(downloader.read(located), signal);
  const engine = getBackend().then(async (backend) => {
    downloader.limits = await backend.call('byteLimits', undefined);
    return backend;
  });
  const [backend, contents] = await Promise.all([abortable(engine, signal), read(origin)]);

  const { id, externalFiles } = await backend.call('open', contents, { signal });
  try {
    for (const location of externalFiles) {
      const what = `external data ${quote(location)}`;
      const data = given.get(withoutDot(location));
      const located = data === undefined ? findBeside(origin, location) : locate(what, data);
      if (!located)
        throw new OnnxLensError('io', `the model needs ${what}: pass it in externalData, or load from a path or URL`, {
          missingFile: location,
        });
      const weights = await read(located).catch((error: unknown) => {
        throw data === undefined ? explainRedirect(error, origin) : error;
      });
      await backend.call('attach', { model: id, location, contents: weights }, { signal });
    }
    const description = await backend.call('describeModel', id, { signal });
    throwIfAborted(signal);
    await downloader.storeInCache();
    return new Model(backend, id, description, externalFiles);
  } catch (error) {
    // Not awaited: the worker may be busy, or dead.
    backend.call('release', id).catch(() => undefined);
    throw error;
  }
}
