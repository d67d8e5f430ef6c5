// The peers that are too large to be among the project's dependencies. Each is installed on first use.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { cachedFolder, cachedModules } from '../../wasm/toolchain/cache.ts';
import { run } from '../../wasm/toolchain/shell.ts';
import { pythonWith } from '../../wasm/toolchain/tools.ts';
import { ensureModel } from '../models/ensure.ts';

export const NATIVE = 'onnxruntime-node@1.31.1';
export const LITERT = '@litertjs/core@2.5.3';
const CONVERTER = 'onnx2tf==2.6.9';

/** The folder of a package that is given as `name@version`. */
function installed(label, specifier) {
  const [name, version] = specifier.split(/(?!^)@/);
  return join(cachedModules(label, { dependencies: { [name]: version } }), name);
}

/** The URL of onnxruntime-node's entry point. */
export function nativeEntry() {
  return pathToFileURL(join(installed('onnxruntime-node', NATIVE), 'dist/index.js')).href;
}

export function liteRtFolder() {
  return installed('litert', LITERT);
}

/** A folder among the models' that holds `model_float32.tflite`, which takes one picture with its channels last. */
export function convertForLiteRt(name) {
  const source = join(ensureModel(name), 'model.onnx');
  return cachedFolder(`models/${name}-tflite`, [source, CONVERTER], (folder) => {
    // The converter overwrites its input with a simplified model, so it gets a copy.
    const copy = join(folder, 'model.onnx');
    cpSync(source, copy);
    const options = ['--tflite_backend', 'flatbuffer_direct', '--batch_size', '1'];
    run(pythonWith('python-onnx2tf', [CONVERTER]), ['-m', 'onnx2tf', '-i', copy, '-o', folder, ...options], {
      env: { ...process.env, TQDM_DISABLE: '1' },
      stdio: ['ignore', 'ignore', process.stderr],
    });
  });
}
