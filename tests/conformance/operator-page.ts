// `npm run docs:operators` brings the tables of docs/operators.md up to date with the built package.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type * as Package from '../../wasm/api/index.ts';
import { projectRoot } from '../../wasm/toolchain/paths.ts';
import { lightPython } from '../models/environments.ts';

const page = join(projectRoot, 'docs/operators.md');
const marker = '<!-- npm run docs:operators writes the rest of this page. -->\n';

/** Throws if the converters and ONNX's schemas disagree. */
export function operatorPage(operators: Package.SupportedOperator[]): { saved: string; current: string } {
  const script = join(projectRoot, 'tests/conformance/operator_coverage.py');
  const tables = execFileSync(lightPython(), [script], { input: JSON.stringify(operators), encoding: 'utf8' });
  const saved = readFileSync(page, 'utf8');
  return { saved, current: `${saved.slice(0, saved.indexOf(marker))}${marker}\n${tables}` };
}

if (process.argv.includes('--write')) {
  const built = (await import(pathToFileURL(join(projectRoot, 'dist/index.node.js')).href)) as typeof Package;
  writeFileSync(page, operatorPage(await built.supportedOperators()).current);
}
