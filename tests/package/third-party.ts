import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cachedFolder } from '../../wasm/toolchain/cache.ts';
import { projectRoot } from '../../wasm/toolchain/paths.ts';
import { run } from '../../wasm/toolchain/shell.ts';

/** A node_modules in the cache, installed from this package.json without running any package's scripts. */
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

/** The node_modules of the examples and of the bundlers under test. They are a user's tools, so not among ours. */
export function thirdPartyModules(): string {
  const examples = JSON.parse(readFileSync(join(projectRoot, 'examples/package.json'), 'utf8')) as {
    dependencies: object;
  };
  const dependencies = { ...examples.dependencies, onnxlens: undefined, vite: '8.4.5', webpack: '5.114.2' };
  return cachedModules('third-party', { ...examples, dependencies });
}
