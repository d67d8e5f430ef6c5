// Bundles the readers of text, pictures, sound and tables, and the model writer, apart from the rest of the API, which
// they import as any application would. So they add nothing to its files, and each loads only when it is used.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import { buildRoot, projectRoot } from './paths.ts';

const folder = join(projectRoot, 'wasm/api/read');
export const readerEntries: Record<string, string> = {
  read: join(folder, 'index.ts'),
  edit: join(folder, '../edit/index.ts'),
  ...Object.fromEntries(
    ['text', 'picture', 'sound', 'table', 'hub'].map((name) => [name, join(folder, name, 'index.ts')]),
  ),
};

/** Leaves imports of these entry points to their own files in dist/. */
function apart(names: string[], host: 'browser' | 'node'): Plugin {
  return {
    name: 'apart',
    setup(bundler) {
      const ending = host === 'browser' ? 'js' : bundler.initialOptions.format === 'cjs' ? 'node.cjs' : 'node.js';
      bundler.onResolve({ filter: /^onnxlens(\/|$)/ }, ({ path }) => {
        const name = path.split('/').at(1) ?? 'index';
        return names.includes(name) ? { path: `./${name}.${ending}`, external: true } : undefined;
      });
    },
  };
}

export function readersApart(host: 'browser' | 'node'): Plugin {
  return apart(Object.keys(readerEntries), host);
}

const filesForNode: Plugin = {
  name: 'files-for-node',
  setup(bundler) {
    bundler.onResolve({ filter: /\.browser\.ts$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path.replace(/browser\.ts$/, 'node.ts')),
    }));
  },
};

/** The hub's client imports this to upload files. It is never called here, but would be bundled with its wasm. */
const withoutUploads: Plugin = {
  name: 'without-uploads',
  setup(bundler) {
    bundler.onResolve({ filter: /^@huggingface\/xetchunk-wasm$/ }, ({ path }) => ({ path, namespace: 'left-out' }));
    bundler.onLoad({ filter: /./, namespace: 'left-out' }, () => ({ contents: 'module.exports = {};' }));
  },
};

/** `onnxlens/edit` holds its small wasm itself, so no bundler or server has another file to look after. */
const roundingWasm: Plugin = {
  name: 'rounding-wasm',
  setup(bundler) {
    bundler.onResolve({ filter: /^#rounding$/ }, () => ({ path: 'rounding', namespace: 'wasm' }));
    bundler.onLoad({ filter: /^rounding$/, namespace: 'wasm' }, () => ({
      contents: readFileSync(join(buildRoot, 'wasm/wasm/rounding.wasm')),
      loader: 'binary',
    }));
  },
};

export function bundleReaders({ browser, node, commonJs }: Record<'browser' | 'node' | 'commonJs', BuildOptions>) {
  const names = ['index', 'inspect', ...Object.keys(readerEntries)];
  const entryPoints = readerEntries;
  const forNode = {
    ...node,
    entryPoints,
    plugins: [apart(names, 'node'), filesForNode, withoutUploads, roundingWasm],
    mainFields: ['module', 'main'],
  };
  // Libraries in CommonJS call `require` for Node's own modules.
  const banner = {
    js: 'import{createRequire as requireFrom}from"node:module";const require=requireFrom(import.meta.url);',
  };
  // The client's `exports` names only its build for Node.
  const alias = { '@huggingface/hub': './node_modules/@huggingface/hub/dist/browser/index.mjs' };
  return [
    build({ ...browser, entryPoints, alias, plugins: [apart(names, 'browser'), withoutUploads, roundingWasm] }),
    build({ ...forNode, banner, outExtension: { '.js': '.node.js' } }),
    build({ ...forNode, ...commonJs, outExtension: { '.js': '.node.cjs' }, supported: { 'dynamic-import': false } }),
  ];
}
