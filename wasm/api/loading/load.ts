import { abortable, throwIfAborted } from '../abort.ts';
import { checkEntries, checkFlag, checkOptions } from '../checks.ts';
import { getBackend } from '../configuration.ts';
import { OnnxLensError, quote } from '../errors.ts';
import { Model } from '../model.ts';
import type { LoadOptions, ModelSource } from '../types.ts';
import { Downloader } from './download.ts';
import { findBeside, locate, type Located } from './sources.ts';

const withoutDot = (location: string) => location.replace(/^(\.\/)+/, '');

/**
 * Parses a model. Large weights stay in the source until `convert` reads them, so a buffer or file must not change
 * while the model or its programs are in use.
 */
export async function load(source: ModelSource, options: LoadOptions = {}): Promise<Model> {
  checkOptions('load', options, ['externalData', 'onProgress', 'signal', 'cache']);
  const { signal } = options;
  throwIfAborted(signal);
  const given = new Map(
    checkEntries('externalData', options.externalData ?? {}).map(([key, data]) => [withoutDot(key), data]),
  );
  const downloader = new Downloader({ ...options, cache: checkFlag('cache', options.cache) });
  const origin = locate('the model', source);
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
      await backend.call('attach', { model: id, location, contents: await read(located) }, { signal });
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
