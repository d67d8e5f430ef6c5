import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { buildRoot } from './paths.ts';
import { protobufSource } from './protobuf.ts';
import { announce, run, SetupError } from './shell.ts';
import { buildTools, compilerEnvironment, nativeCompiler, onnxPackage } from './tools.ts';

function build(
  name: 'wasm' | 'native' | 'native32' | 'native-threads',
  targets: string[],
  options: Record<string, string>,
  env: NodeJS.ProcessEnv,
): string {
  const folder = join(buildRoot, name);
  const settings = {
    ONNXLENS_PROTOBUF_SOURCE: protobufSource(),
    ONNXLENS_TOOLS: buildTools(),
    ONNXLENS_ONNX_PACKAGE: onnxPackage(),
    CMAKE_CXX_COMPILER_LAUNCHER: 'ccache',
    ...options,
  };
  const definitions = Object.entries(settings).map(([key, value]) => `-D${key}=${value}`);
  const configure = ['-S', '.', '-B', folder, '-G', 'Ninja', '--log-level=WARNING', ...definitions];
  announce(`Compiling ${targets.join(', ')}`);
  if (name === 'wasm' && !existsSync(join(folder, 'build.ninja'))) run('emcmake', ['cmake', ...configure], { env });
  else run('cmake', configure, { env, stdio: ['ignore', 'ignore', 'inherit'] });
  run('cmake', ['--build', folder, '--target', ...targets], { env });
  return folder;
}

/** Configures `build/wasm` if need be, builds the CMake targets and returns the folder. */
export function compile(targets: string[], { quickLink = false } = {}): string {
  return build('wasm', targets, { ONNXLENS_QUICK_LINK: quickLink ? 'ON' : 'OFF' }, compilerEnvironment());
}

/** conda-forge's clang has no 32-bit sanitizers. */
function debianCompiler(): string {
  const bin = '/usr/lib/llvm-19/bin';
  if (existsSync(join(bin, 'clang++'))) return bin;
  throw new SetupError(
    'A 32-bit build needs these packages of Debian or Ubuntu: clang-19 libclang-rt-19-dev lld-19 g++-multilib',
  );
}

/** The same for a native build under ASan and UBSan, or with `threads` under TSan. */
export function compileSanitized(targets: string[], { is32Bit = false, threads = false } = {}): string {
  const env = compilerEnvironment();
  const bin = is32Bit ? debianCompiler() : nativeCompiler();
  const compilers = { CMAKE_C_COMPILER: join(bin, 'clang'), CMAKE_CXX_COMPILER: join(bin, 'clang++') };
  const options = {
    ...compilers,
    ONNXLENS_SANITIZE: 'ON',
    ONNXLENS_SANITIZE_THREADS: threads ? 'ON' : 'OFF',
    ONNXLENS_32_BIT: is32Bit ? 'ON' : 'OFF',
  };
  const name = threads ? 'native-threads' : is32Bit ? 'native32' : 'native';
  return build(name, targets, options, { ...env, PATH: [bin, env.PATH].join(delimiter) });
}
