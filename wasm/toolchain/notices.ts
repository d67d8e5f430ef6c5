// The licences of what is linked into the wasm or bundled into the scripts.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Metafile } from 'esbuild';
import { distRoot, projectRoot } from './paths.ts';
import { protobufSource } from './protobuf.ts';
import { capture, SetupError } from './shell.ts';
import { compilerEnvironment, onnxPackage } from './tools.ts';

function linkedLicences(): [string, string][] {
  const emscripten = capture('em-config', ['EMSCRIPTEN_ROOT'], { env: compilerEnvironment() }).trim();
  const onnxRoot = dirname(onnxPackage());
  const onnxLicences = join(
    onnxRoot,
    readdirSync(onnxRoot).find((name) => name.endsWith('.dist-info')) ?? '',
    'licenses',
  );
  return [
    ['Protocol Buffers', join(protobufSource(), 'LICENSE')],
    ['ONNX (onnx-ml.proto)', join(onnxLicences, 'LICENSE')],
    ['ONNX (notice)', join(onnxLicences, 'NOTICE')],
    ['Emscripten', join(emscripten, 'LICENSE')],
    ['musl', join(emscripten, 'system/lib/libc/musl/COPYRIGHT')],
    ...['libcxx', 'libcxxabi', 'libunwind', 'compiler-rt'].map((name): [string, string] => [
      `LLVM ${name}`,
      join(emscripten, 'system/lib', name, 'LICENSE.TXT'),
    ]),
  ];
}

function bundledLicences(bundles: Metafile[]): [string, string][] {
  const inputs = bundles.flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  return [...folders].sort().map((folder) => {
    const licence = readdirSync(join(projectRoot, folder)).find((name) => /^licen[cs]e/i.test(name));
    if (!licence) throw new SetupError(`${folder} is bundled, but has no licence file`);
    return [folder.replace(/^.*node_modules\//, ''), join(projectRoot, folder, licence)];
  });
}

export function writeNotices(bundles: Metafile[]): void {
  const sections = [...linkedLicences(), ...bundledLicences(bundles)].map(
    ([name, path]) => `${name}\n${'='.repeat(name.length)}\n\n${readFileSync(path, 'utf8').trim()}\n`,
  );
  writeFileSync(
    join(distRoot, 'THIRD_PARTY_NOTICES.txt'),
    ['onnxlens contains parts of these works.\n', ...sections].join('\n\n'),
  );
}
