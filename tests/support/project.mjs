// The checkout, its tools and scratch folders, for tests that start programs.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { tsImport } from 'tsx/esm/api';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));
export const cli = join(projectRoot, 'dist/cli.node.js');

/** Imports one of the project's TypeScript files, by its path from the root. */
export const importSource = (path) => tsImport(join(projectRoot, path), import.meta.url);

export function writeFiles(folder, files) {
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents);
  }
  return folder;
}

/** A folder outside the checkout with these files in it. It is removed when the process ends. */
export function scratchFolder(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'onnxlens-')));
  process.setMaxListeners(0).on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return writeFiles(folder, files);
}

/** Resolves to `{ status, stdout, stderr }`, whether or not the program succeeds. */
export function execute(program, args, options = {}) {
  // What npm and the test runner tell their own children is not meant for this one.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(npm_config_(local_)?prefix|NODE_TEST_CONTEXT)$/.test(name),
  );
  const env = { ...Object.fromEntries(inherited), ...options.env };
  return new Promise((resolve) => {
    execFile(program, args, { cwd: projectRoot, maxBuffer: Infinity, ...options, env }, (error, stdout, stderr) => {
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr });
    });
  });
}

/** Resolves to what the program printed, and fails with all of its output if it does not succeed. */
export async function output(program, args, options) {
  const { status, stdout, stderr } = await execute(program, args, options);
  if (status !== 0) throw new Error(`${[program, ...args].join(' ')} ended with ${status}\n${stdout}${stderr}`);
  return stdout;
}
