// `node --import onnxlens/ort/register app.js` gives onnxlens/ort to all code that imports or requires onnxruntime.
import Module from 'node:module';
import { fileURLToPath } from 'node:url';

type Resolve = (this: unknown, name: string, ...rest: unknown[]) => unknown;
interface Loader {
  _resolveFilename: Resolve;
  registerHooks?: (hooks: { resolve: (name: string, context: unknown, next: Resolve) => unknown }) => void;
}

const replaced = /^onnxruntime-(node|web(\/(wasm|webgpu|webgl|all))?)$/;
const loader = Module as unknown as Loader;

// This file is bundled into dist/.
const entry = (extension: string) => new URL(`ort.node.${extension}`, import.meta.url);

if (loader.registerHooks) {
  // These hooks see `require` too, and a Node that has them can require a module.
  loader.registerHooks({
    resolve: (name, context, next) =>
      replaced.test(name) ? { url: entry('js').href, shortCircuit: true } : next(name, context),
  });
} else {
  const hook = `export const resolve = (name, context, next) =>
    next(${String(replaced)}.test(name) ? ${JSON.stringify(entry('js'))} : name, context);`;
  Module.register(`data:text/javascript,${encodeURIComponent(hook)}`);
  const resolveFilename = loader._resolveFilename;
  loader._resolveFilename = function (name, ...rest) {
    return resolveFilename.call(this, replaced.test(name) ? fileURLToPath(entry('cjs')) : name, ...rest);
  };
}
