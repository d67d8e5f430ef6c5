// Links the wasm builds and puts them in dist/.
import { copyFileSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { compile } from './cmake.ts';
import { distRoot } from './paths.ts';
import { reorderFunctions } from './reorder.ts';
import { SetupError } from './shell.ts';

export const allBuilds = ['plain-single', 'relaxed-single', 'plain-threads', 'relaxed-threads'];

const targetOf = (build: string) => `engine_${build.replace('-', '_')}`;

function importedNames(glue: string): string[] {
  const table = /var wasmImports ?= ?\{(.*?)\}/s.exec(glue)?.[1] ?? '';
  return Array.from(table.matchAll(/(\w+): ?\w/g), ([, name]) => name);
}

/**
 * One glue serves every build. That of a build without threads is preferred, as it does not check before each access
 * whether another thread has grown the memory: ours never do.
 */
function sharedGlue(builds: string[], folder: string): string {
  const [glue, ...others] = allBuilds
    .filter((build) => builds.includes(build))
    .map((build) => readFileSync(join(folder, `${targetOf(build)}.mjs`), 'utf8'));
  const provided = importedNames(glue);
  const missing = others.flatMap(importedNames).filter((name) => !provided.includes(name));
  if (missing.length > 0)
    throw new SetupError(`The shared glue lacks imports that another build needs: ${missing.join(', ')}`);
  // The API fetches the wasm itself, and a bundler would look for the file that the glue names.
  return glue
    .replace(/new URL\(["'][\w.]+\.wasm["'], ?import\.meta\.url\)\.href/, '""')
    .replaceAll('import.meta.url', '""');
}

/** The path of the linked file's copy that compresses best, which is made anew after each link. */
function reordered(linked: string): string {
  const copy = linked.replace(/\.wasm$/, '.reordered.wasm');
  const madeAt = statSync(copy, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (madeAt <= statSync(linked).mtimeMs) reorderFunctions(linked, copy);
  return copy;
}

/** Returns the source of the API's `#glue` module. `prepare` runs between linking and writing to dist/. */
export function buildEngines(builds: string[], quickLink: boolean, prepare: () => void): string {
  const folder = join(compile([...builds.map(targetOf), 'rounding'], { quickLink }), 'wasm');
  const linked = builds.map((build) => join(folder, `${targetOf(build)}.wasm`));
  const files = quickLink ? linked : linked.map(reordered);
  prepare();
  for (const [index, build] of builds.entries()) copyFileSync(files[index], join(distRoot, `onnxlens-${build}.wasm`));
  const glue = sharedGlue(builds, folder).replace(/export default (\w+);/, 'export const createBindings = $1;');
  return `${glue}\nexport const linkedBuilds = ${JSON.stringify(builds)};\n`;
}
