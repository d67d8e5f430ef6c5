// The parts of `onnxlens/edit` that it does not export, bundled against the package in dist/.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { projectRoot, scratchFolder } from '../support/project.mjs';

const outfile = join(scratchFolder(), 'layer.mjs');
const contents = ['files', 'graphs', 'nodes', 'tensors', 'weights'].map((name) => `export * from './${name}.ts';`);
const engine = { path: pathToFileURL(join(projectRoot, 'dist/index.node.js')).href, external: true };
await build({
  stdin: { contents: contents.join('\n'), resolveDir: join(projectRoot, 'wasm/api/edit') },
  outfile,
  bundle: true,
  format: 'esm',
  plugins: [{ name: 'engine', setup: (bundler) => bundler.onResolve({ filter: /^onnxlens$/ }, () => engine) }],
});

export const layer = await import(pathToFileURL(outfile).href);
