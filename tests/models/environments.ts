import { join } from 'node:path';
import { cachedFolder, condaPrefix } from '../../wasm/toolchain/cache.ts';
import { run } from '../../wasm/toolchain/shell.ts';
import { pythonWith } from '../../wasm/toolchain/tools.ts';

const ORACLE = ['onnx==1.22.0', 'onnxruntime==1.31.0'];
// Only the photographs in this package are used.
const PHOTOGRAPHS = ['--no-deps', 'scikit-image==0.25.2'];

/** Enough to download models, write ONNX files and run native onnxruntime. Installs in seconds. */
export function lightPython(): string {
  const readers = ['huggingface-hub==0.36.0', 'safetensors==0.6.2', 'tokenizers==0.22.1', 'pillow==12.0.0'];
  return pythonWith('python-light', [...ORACLE, ...readers], PHOTOGRAPHS);
}

/** PyTorch comes from conda-forge, whose CPU build needs no CUDA. */
function pythonWithPytorch(name: string, ...installs: string[][]): string {
  const base = condaPrefix('pytorch', ['python=3.12', 'pytorch-cpu=2.9.1', 'torchvision=0.24']);
  const folder = cachedFolder(name, [base, ...installs.flat()], (target) => {
    run(join(base, 'bin/python'), ['-m', 'venv', '--system-site-packages', target]);
    for (const requirements of installs)
      run(join(target, 'bin/pip'), ['install', '--quiet', '--no-compile', ...requirements]);
  });
  return join(folder, 'bin/python');
}

/** The training frameworks and their exporters. */
export function heavyPython(): string {
  const deep = ['transformers==4.57.1', 'optimum-onnx==0.1.0', 'timm==1.0.22', 'onnxscript==0.5.7', 'onnx-ir==0.1.12'];
  const classic = [
    'scikit-learn==1.7.2',
    'skl2onnx==1.19.1',
    'onnxmltools==1.14.0',
    'xgboost-cpu==2.1.4',
    'lightgbm==4.6.0',
  ];
  // The tree converters write booleans into integer fields, which protobuf 7 refuses.
  return pythonWithPytorch(
    'python-heavy',
    [...ORACLE, ...deep, ...classic, 'protobuf==6.33.0'],
    [...PHOTOGRAPHS, 'mlxtend==0.23.4'],
  );
}

/** onnxruntime-genai's model builder, which needs a newer transformers than Optimum allows. */
export function builderPython(): string {
  const builder = ['onnxruntime-genai==0.18.0', 'transformers==5.27.1', 'onnx-ir==0.1.12'];
  return pythonWithPytorch('python-builder', [...ORACLE, ...builder]);
}

/** onnxslim, the peer of `simplify`, which folds constants with onnxruntime. */
export function slimPython(): string {
  return pythonWith('python-slim', ['--no-compile', ...ORACLE, 'onnxslim==0.1.98']);
}
