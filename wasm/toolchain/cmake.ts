import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { buildRoot } from './paths.ts';
import { protobufSource } from './protobuf.ts';
import { announce, run } from './shell.ts';
import { buildTools, compilerEnvironment, onnxPackage } from './tools.ts';

/** Configures `build/wasm` if need be, builds the CMake targets and returns the folder. */
export function compile(targets: string[], { quickLink = false } = {}): string {
  const env = compilerEnvironment();
  const folder = join(buildRoot, 'wasm');
  const settings = {
    ONNXLENS_PROTOBUF_SOURCE: protobufSource(),
    ONNXLENS_TOOLS: buildTools(),
    ONNXLENS_ONNX_PACKAGE: onnxPackage(),
    ONNXLENS_QUICK_LINK: quickLink ? 'ON' : 'OFF',
    CMAKE_CXX_COMPILER_LAUNCHER: 'ccache',
  };
  const definitions = Object.entries(settings).map(([name, value]) => `-D${name}=${value}`);
  const configure = ['-S', '.', '-B', folder, '-G', 'Ninja', '--log-level=WARNING', ...definitions];
  announce(`Compiling ${targets.join(', ')}`);
  const quietly = { env, stdio: ['ignore', 'ignore', 'inherit'] as ('ignore' | 'inherit')[] };
  if (existsSync(join(folder, 'build.ninja'))) run('cmake', configure, quietly);
  else run('emcmake', ['cmake', ...configure], { env });
  run('cmake', ['--build', folder, '--target', ...targets], { env });
  return folder;
}
