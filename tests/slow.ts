// Usage: tsx slow.ts FOLDER [NAME...]. Runs a folder's tests on dist/ as it is, with the `*.slow.mjs` ones that
// `npm test` leaves out. Names pick files: `npm run test:hosts -- webkit`.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { browserEnvironment } from '../wasm/toolchain/browsers.ts';
import { distRoot, projectRoot } from '../wasm/toolchain/paths.ts';
import { runScript, SetupError } from '../wasm/toolchain/shell.ts';
import { currentNode } from '../wasm/toolchain/tools.ts';

await runScript(() => {
  const [folder, ...wanted] = process.argv.slice(2);
  if (!existsSync(distRoot)) throw new SetupError('Run `npm run build` first.');
  const files = readdirSync(join(projectRoot, 'tests', folder)).filter((file) => /\.(test|slow)\.mjs$/.test(file));
  const nameOf = (file: string) => file.split('.')[0];
  if (!wanted.every((name) => files.map(nameOf).includes(name)))
    throw new SetupError(`The names are ${files.map(nameOf).join(', ')}.`);
  const paths = files
    .filter((file) => wanted.length === 0 || wanted.includes(nameOf(file)))
    .map((file) => join('tests', folder, file));
  // One file at a time, since they share what they install.
  const options = ['--test', '--test-concurrency=1', '--test-reporter=spec'];
  const env = { ...process.env, ...browserEnvironment() };
  process.exitCode =
    spawnSync(currentNode(), [...options, ...paths], { cwd: projectRoot, stdio: 'inherit', env }).status ?? 1;
});
