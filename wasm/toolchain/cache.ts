import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheRoot } from './paths.ts';
import { announce, findOnPath, run, SetupError } from './shell.ts';

export function sha256(data: string | Uint8Array): string {
  return createHash('sha256').update(data).digest('hex');
}

/** A folder in the cache that `fill` makes once for each recipe. One left half-made is made again. */
export function cachedFolder(name: string, recipe: string[], fill: (folder: string) => void): string {
  const folder = join(cacheRoot, `${name}-${sha256(recipe.join('\n')).slice(0, 8)}`);
  const marker = join(folder, '.complete');
  if (!existsSync(marker)) {
    announce(`Installing ${name} in ${folder}`);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(cacheRoot, { recursive: true });
    fill(folder);
    writeFileSync(marker, recipe.join('\n'));
  }
  return folder;
}

/** The node_modules of packages that only some job needs, and that are therefore not in package.json. */
export function npmModules(name: string, packages: string[]): string {
  const folder = cachedFolder(name, packages, (target) => {
    run('npm', ['install', '--prefix', target, '--ignore-scripts', '--no-audit', '--no-fund', ...packages]);
  });
  return join(folder, 'node_modules');
}

export function condaPrefix(name: string, packages: string[]): string {
  return cachedFolder(name, packages, (prefix) => {
    const conda = ['micromamba', 'mamba', 'conda'].map(findOnPath).find(Boolean);
    if (!conda)
      throw new SetupError('Install micromamba, mamba or conda and put it on PATH: it fetches the toolchain.');
    run(conda, [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      prefix,
      '--override-channels',
      '-c',
      'conda-forge',
      ...packages,
    ]);
  });
}
