// `node --import onnxlens/ort/register app.js` gives onnxlens/ort to all code that imports or requires onnxruntime.
import Module from 'node:module';
import { fileURLToPath } from 'node:url';

type Resolve = (this: unknown, name: string, ...rest: unknown[]) => unknown;
interface Loader {
  _resolveFilename: Resolve;
  registerHooks?: (hooks: { resolve: (name: string, context: unknown, next: Resolve) => unknown }) => void;
}

const loader = Module as unknown as Loader;
const webSubpaths = ['', '/all', '/experimental', '/jspi', '/wasm', '/wasm-core', '/webgl', '/webgpu'];

/** The URL that takes the place of each name. This file is bundled into dist/. */
function replacements(extension: 'js' | 'cjs'): Map<string, string> {
  const urlOf = (entry: string) => new URL(`${entry}.node.${extension}`, import.meta.url).href;
  const likeWeb = ['onnxruntime-common', ...webSubpaths.map((subpath) => `onnxruntime-web${subpath}`)];
  return new Map(likeWeb.map((name) => [name, urlOf('ort')])).set('onnxruntime-node', urlOf('ort-node'));
}

const modules = replacements('js');
if (loader.registerHooks) {
  // These hooks see `require` too, and a Node that has them can require a module.
  loader.registerHooks({
    resolve: (name, context, next) =>
      modules.has(name) ? { url: modules.get(name), shortCircuit: true } : next(name, context),
  });
} else {
  const hook = `const modules = new Map(${JSON.stringify([...modules])});
    export const resolve = (name, context, next) => next(modules.get(name) ?? name, context);`;
  Module.register(`data:text/javascript,${encodeURIComponent(hook)}`);
  const commonJs = replacements('cjs');
  const resolveFilename = loader._resolveFilename;
  loader._resolveFilename = function (name, ...rest) {
    const url = commonJs.get(name);
    return resolveFilename.call(this, url ? fileURLToPath(url) : name, ...rest);
  };
}
