// An application outside the checkout, with the packed package installed in it.
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { importSource, output, projectRoot, scratchFolder } from '../support/project.mjs';

export const digits = readFileSync(join(projectRoot, 'examples/digits/digits.onnx'));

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

/** Makes packages from the cache visible to the application. */
export async function linkThirdParty(folder, ...names) {
  const modules = (await importSource('tests/package/third-party.ts')).thirdPartyModules();
  for (const name of names) {
    mkdirSync(dirname(join(folder, 'node_modules', name)), { recursive: true });
    symlinkSync(join(modules, name), join(folder, 'node_modules', name));
  }
}
