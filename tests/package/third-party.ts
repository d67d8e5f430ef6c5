import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cachedModules } from '../../wasm/toolchain/cache.ts';
import { projectRoot } from '../../wasm/toolchain/paths.ts';

/** The node_modules of the examples and of the bundlers under test. They are a user's tools, so not among ours. */
export function thirdPartyModules(): string {
  const examples = JSON.parse(readFileSync(join(projectRoot, 'examples/package.json'), 'utf8')) as {
    dependencies: object;
  };
  const dependencies = { ...examples.dependencies, onnxlens: undefined, vite: '8.4.5', webpack: '5.114.2' };
  return cachedModules('third-party', { ...examples, dependencies });
}
