// Bundles the API, the worker and the command line. dist/ is flat, so every script finds the wasm beside itself.
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, type BuildOptions, type Metafile } from 'esbuild';
import { distRoot, projectRoot } from './paths.ts';
import { bundleReaders, readerEntries, readersApart } from './readers.ts';

const api = join(projectRoot, 'wasm/api');
export const entries: Record<string, string> = {
  index: join(api, 'index.ts'),
  inspect: join(api, 'inspect/index.ts'),
  ort: join(api, 'ort/index.ts'),
};
/** Like `entries`, but without a build for browsers. */
export const nodeEntries = { 'ort-node': join(api, 'ort/node.ts') };
export const nodeOnlyEntries = {
  cli: join(projectRoot, 'wasm/cli/main.ts'),
  register: join(api, 'ort/register.ts'),
  esbuild: join(api, 'esbuild.ts'),
};

function optionsFor(host: 'browser' | 'node', glue: string, minify: boolean): BuildOptions {
  const { dependencies } = JSON.parse(readFileSync(join(projectRoot, 'package.json'), 'utf8')) as {
    dependencies: object;
  };
  return {
    absWorkingDir: projectRoot,
    outdir: distRoot,
    bundle: true,
    minify,
    metafile: true,
    format: 'esm',
    platform: host,
    target: host === 'node' ? 'node20' : 'es2022',
    external: host === 'node' ? Object.keys(dependencies) : [],
    inject: host === 'node' ? [join(api, 'host/node-globals.ts')] : [],
    logLevel: 'warning',
    plugins: [
      readersApart(host),
      {
        name: 'engine',
        setup(bundler) {
          bundler.onResolve({ filter: /^#host$/ }, () => ({ path: join(api, `host/${host}.ts`) }));
          bundler.onResolve({ filter: /^#glue$/ }, () => ({ path: 'glue', namespace: 'emscripten' }));
          bundler.onLoad({ filter: /^glue$/, namespace: 'emscripten' }, () => ({ contents: glue }));
        },
      },
    ],
  };
}

const commonJs: BuildOptions = {
  format: 'cjs',
  define: { 'import.meta.url': 'moduleUrl' },
  banner: { js: '"use strict";const moduleUrl=require("node:url").pathToFileURL(__filename).href;' },
  outExtension: { '.js': '.cjs' },
};

/** CommonJS cannot be split into chunks, so one file holds every entry and they share its engine. */
function commonJsEntries(): BuildOptions {
  const all = Object.entries({ ...entries, ...nodeEntries });
  for (const [name] of all)
    writeFileSync(join(distRoot, `${name}.node.cjs`), `module.exports = require('./all.node.cjs')['${name}'];\n`);
  // Jest's jsdom asks for a browser's `require` and gets Node's build. For bundlers, package.json's `browser` swaps it.
  for (const name of Object.keys({ ...entries, ...readerEntries }))
    writeFileSync(join(distRoot, `${name}.cjs`), `module.exports = require('./${name}.node.cjs');\n`);
  const contents = all.map(([name, path]) => `export * as '${name}' from ${JSON.stringify(path)};`).join('\n');
  return {
    ...commonJs,
    stdin: { contents, resolveDir: api },
    outdir: undefined,
    outfile: join(distRoot, 'all.node.cjs'),
  };
}

export async function bundle(glue: string, { minify }: { minify: boolean }): Promise<Metafile[]> {
  const [browser, node] = [optionsFor('browser', glue, minify), optionsFor('node', glue, minify)];
  const worker = join(api, 'worker.ts');
  const results = await Promise.all([
    build({ ...browser, entryPoints: entries, splitting: true }),
    build({ ...browser, entryPoints: { 'onnxlens-worker': worker } }),
    build({
      ...node,
      entryPoints: { ...entries, ...nodeEntries, ...nodeOnlyEntries },
      splitting: true,
      outExtension: { '.js': '.node.js' },
    }),
    build({ ...node, ...commonJsEntries() }),
    build({ ...node, ...commonJs, entryPoints: { 'onnxlens-worker.node': worker } }),
    ...bundleReaders({ browser, node, commonJs }),
  ]);
  chmodSync(join(distRoot, 'cli.node.js'), 0o755);
  return results.flatMap(({ metafile }) => metafile ?? []);
}
