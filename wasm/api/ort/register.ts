// `node --import onnxlens/ort/register app.js` gives onnxlens/ort to all code that imports or requires onnxruntime.
import Module, { register } from 'node:module';
import { fileURLToPath } from 'node:url';

const replaced = /^onnxruntime-(node|web(\/(wasm|webgpu|webgl|all))?)$/;

// This file is bundled into dist/.
const entry = (extension: string) => new URL(`ort.node.${extension}`, import.meta.url);

const hook = `export const resolve = (name, context, next) =>
  next(${String(replaced)}.test(name) ? ${JSON.stringify(entry('js'))} : name, context);`;
register(`data:text/javascript,${encodeURIComponent(hook)}`);

// Hooks do not see `require` in Node 20.
const loader = Module as unknown as { _resolveFilename: (this: unknown, name: string, ...rest: unknown[]) => string };
const resolveFilename = loader._resolveFilename;
loader._resolveFilename = function (name, ...rest) {
  return resolveFilename.call(this, replaced.test(name) ? fileURLToPath(entry('cjs')) : name, ...rest);
};
