import { delimiter, dirname, join } from 'node:path';
import { cachedFolder, condaPrefix } from './cache.ts';
import { cacheRoot, projectRoot } from './paths.ts';
import { findOnPath, run } from './shell.ts';

/** CMake, Ninja, ccache, protoc, Python and the headers of doctest and SIMDe. */
export function buildTools(): string {
  return condaPrefix('build-tools', [
    'cmake>=3.25',
    'ninja',
    'ccache',
    'libprotobuf=3.21.12',
    'doctest=2.5',
    'simde=0.8',
    'python=3.12',
    'pip',
  ]);
}

/** The folder of the `onnx` Python package: it holds `onnx-ml.proto` and the official test cases. */
export function onnxPackage(): string {
  // 1.23 no longer ships the node suite's data.
  const requirement = 'onnx==1.22.0';
  const folder = cachedFolder('onnx', [requirement], (target) => {
    const options = ['--quiet', '--no-deps', '--no-compile', '--root-user-action=ignore', '--target', target];
    run(join(buildTools(), 'bin/python'), ['-m', 'pip', 'install', ...options, requirement]);
  });
  return join(folder, 'onnx');
}

/** The interpreter of a virtual environment. Each list of requirements is one `pip install`. */
export function pythonWith(name: string, ...installs: string[][]): string {
  const folder = cachedFolder(name, installs.flat(), (target) => {
    run(join(buildTools(), 'bin/python'), ['-m', 'venv', target]);
    for (const requirements of installs) run(join(target, 'bin/pip'), ['install', '--quiet', ...requirements]);
  });
  return join(folder, 'bin/python');
}

/** A Node that has relaxed SIMD, whichever one runs this script. */
export function currentNode(): string {
  return join(condaPrefix('node', ['nodejs=26']), 'bin/node');
}

/** The folder that holds clang-format and clang-tidy. */
export function clangTools(): string {
  return join(condaPrefix('clang-tools', ['clang-tools=21', 'clang-format=21']), 'bin');
}

/** The folder that holds a native clang with the sanitizers and libFuzzer. */
export function nativeCompiler(): string {
  return join(condaPrefix('clang', ['clangxx=21', 'compiler-rt=21', 'lld=21', 'llvm-tools=21']), 'bin');
}

/** Makes a sanitizer's report name functions and lines. */
export function sanitizerEnvironment(): NodeJS.ProcessEnv {
  return {
    ...process.env,
    ASAN_SYMBOLIZER_PATH: join(nativeCompiler(), 'llvm-symbolizer'),
    TSAN_OPTIONS: `halt_on_error=1 external_symbolizer_path=${join(nativeCompiler(), 'llvm-symbolizer')}`,
    UBSAN_OPTIONS: 'print_stacktrace=1',
  };
}

/** The environment for CMake and the compiler: an active emsdk, or else Emscripten from conda-forge. */
export function compilerEnvironment(): NodeJS.ProcessEnv {
  const env: NodeJS.ProcessEnv = {
    CCACHE_DIR: join(cacheRoot, 'ccache'),
    CCACHE_BASEDIR: projectRoot,
    CCACHE_NOHASHDIR: '1',
    CCACHE_DEPEND: '1',
    CCACHE_PCH_EXTSUM: '1',
    CCACHE_SLOPPINESS: 'pch_defines,time_macros,include_file_mtime,include_file_ctime',
    ...process.env,
  };
  const activeCompiler = process.env.EMSDK ? findOnPath('emcc') : undefined;
  let compilerFolder = activeCompiler && dirname(activeCompiler);
  if (!compilerFolder) {
    compilerFolder = join(condaPrefix('emscripten', ['emscripten=4.0.9']), 'bin');
    // The package pins binaryen 117, which lacks options that this Emscripten passes at -O3.
    env.EM_BINARYEN_ROOT = condaPrefix('binaryen', ['binaryen=121']);
  }
  env.PATH = [compilerFolder, join(buildTools(), 'bin'), process.env.PATH].join(delimiter);
  return env;
}
