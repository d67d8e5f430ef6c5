import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cachedFolder } from '../../wasm/toolchain/cache.ts';
import { projectRoot } from '../../wasm/toolchain/paths.ts';
import { run } from '../../wasm/toolchain/shell.ts';

/** The node_modules of the examples and of the bundlers under test. They are a user's tools, so not among ours. */
export function thirdPartyModules(): string {
  const examples = JSON.parse(readFileSync(join(projectRoot, 'examples/package.json'), 'utf8')) as {
    dependencies: object;
  };
  const dependencies = { ...examples.dependencies, onnxlens: undefined, vite: '8.4.5', webpack: '5.114.2' };
  const manifest = JSON.stringify({ ...examples, dependencies });
  const folder = cachedFolder('third-party', [manifest], (target) => {
    mkdirSync(target);
    writeFileSync(join(target, 'package.json'), manifest);
    run('npm', ['install', '--prefix', target, '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: target });
  });
  return join(folder, 'node_modules');
}
