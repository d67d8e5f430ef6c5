// An application outside the checkout, with the packed package installed in it.
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { importSource, output, projectRoot, scratchFolder } from '../support/project.mjs';

export const digits = readFileSync(join(projectRoot, 'examples/digits/digits.onnx'));

/** The files of a folder of applications, by name, for `installedApp`. */
export function appFiles(folder, ...names) {
  return Object.fromEntries(names.map((name) => [name, readFileSync(new URL(name, folder))]));
}

export async function installedApp(files = {}) {
  const folder = scratchFolder({ 'package.json': '{ "type": "module" }', ...files });
  // Without scripts, it packs dist/ as it is, and shows that installing needs none.
  const packed = await output('npm', ['pack', '--silent', '--ignore-scripts', '--pack-destination', folder]);
  const tarball = join(folder, packed.trim());
  await output('npm', ['install', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund', tarball], {
    cwd: folder,
  });
  return { folder, tarball };
}

export async function linkThirdParty(folder, ...names) {
  linkModules(folder, (await importSource('tests/package/third-party.ts')).thirdPartyModules(), names);
}

/** Makes packages from a node_modules in the cache visible to the application. */
export function linkModules(folder, modules, names) {
  for (const name of names) {
    mkdirSync(dirname(join(folder, 'node_modules', name)), { recursive: true });
    symlinkSync(join(modules, name), join(folder, 'node_modules', name));
  }
}
