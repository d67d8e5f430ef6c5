// Bundles web/ into dist/web, a folder that works by itself from any static host.
import { cpSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build, type Metafile } from 'esbuild';
import { distRoot, projectRoot } from './paths.ts';
import { readerEntries } from './readers.ts';

export const pageRoot = join(distRoot, 'web');

/** Needs the API in dist/, which it uses as any other application would. */
export async function buildPage(): Promise<Metafile> {
  const { metafile } = await build({
    absWorkingDir: projectRoot,
    entryPoints: { main: 'web/main.tsx', style: 'web/styles/style.css' },
    outdir: pageRoot,
    alias: {
      onnxlens: './dist/index.js',
      ...Object.fromEntries(
        ['inspect', ...Object.keys(readerEntries)].map((name) => [`onnxlens/${name}`, `./dist/${name}.js`]),
      ),
    },
    bundle: true,
    splitting: true,
    minify: true,
    metafile: true,
    format: 'esm',
    target: ['es2022', 'safari16.4'],
    logLevel: 'warning',
    // The API's chunks import one another only for their order, and have no side effects.
    logOverride: { 'ignored-bare-import': 'silent' },
  });
  // The page runs on one thread, so it needs no special headers and its timings mean the same on every host.
  const engine = readdirSync(distRoot).filter((name) => /^onnxlens-(worker\.js|\w+-single\.wasm)$/.test(name));
  const files = [
    'web/index.html',
    'web/icon.svg',
    'examples/digits/digits.onnx',
    ...engine.map((name) => `dist/${name}`),
  ];
  for (const file of files) cpSync(join(projectRoot, file), join(pageRoot, basename(file)));
  return metafile;
}
