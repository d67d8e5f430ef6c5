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

/** A node_modules for what only some job needs, installed from this package.json without running any package's scripts. */
export function cachedModules(name: string, packageJson: object, ...npmOptions: string[]): string {
  const manifest = JSON.stringify(packageJson);
  const folder = cachedFolder(name, [manifest], (target) => {
    mkdirSync(target, { recursive: true });
    writeFileSync(join(target, 'package.json'), manifest);
    const options = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error', ...npmOptions];
    run('npm', ['install', '--prefix', target, ...options], { cwd: target });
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
