import { cachedFolder } from '../../wasm/toolchain/cache.ts';
import { run } from '../../wasm/toolchain/shell.ts';
import { type Entry, entryOf } from './catalogue.ts';
import { builderPython, heavyPython, lightPython } from './environments.ts';

/** Raise it when a recipe changes what it writes, so that cached folders are made again. */
const REVISION = '1';

/**
 * The folder of a model in the cache, downloaded or exported on first use. It holds `model.onnx` and
 * `test_data_set_N/`, whose outputs are native onnxruntime's.
 */
export function ensureModel(name: string, entry: Entry = entryOf(name)): string {
  const {
    recipe: [recipe, ...args],
    from,
    light,
    builder,
  } = entry;
  const original = from ? [ensureModel(from)] : [];
  return cachedFolder(`models/${name}`, [REVISION, recipe, ...args], (folder) => {
    const quiet = { PYTHONWARNINGS: 'ignore', HF_HUB_DISABLE_PROGRESS_BARS: '1', TRANSFORMERS_VERBOSITY: 'error' };
    const python = light ? lightPython : builder ? builderPython : heavyPython;
    run(python(), ['-m', 'zoo', recipe, folder, ...args, ...original], {
      cwd: new URL('.', import.meta.url),
      env: { ...process.env, ...quiet, OMP_NUM_THREADS: '1' },
      stdio: ['ignore', process.stderr, process.stderr],
    });
  });
}
