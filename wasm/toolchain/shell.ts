import { execFileSync, spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { projectRoot } from './paths.ts';

/** A failure that its message explains, so it is shown without a stack. */
export class SetupError extends Error {}

export function announce(step: string): void {
  console.error(`==> ${step}`);
}

export function findOnPath(program: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => existsSync(path));
}

/** Runs a program in the project's folder. Its output goes to stderr, since `npm pack` has a use for stdout. */
export function run(program: string, args: string[], options: SpawnSyncOptions = {}): void {
  const { status, signal, error } = spawnSync(program, args, { cwd: projectRoot, stdio: ['ignore', 2, 2], ...options });
  if (status !== 0) {
    throw new SetupError(`${program} failed: ${error?.message ?? signal ?? `exit status ${String(status)}`}`);
  }
}

/** Runs a program in the project's folder and returns what it printed. */
export function capture(program: string, args: string[], options: { env?: NodeJS.ProcessEnv } = {}): string {
  return execFileSync(program, args, { cwd: projectRoot, encoding: 'utf8', ...options });
}

export async function runScript(main: () => void | Promise<void>): Promise<void> {
  try {
    await main();
  } catch (error) {
    console.error(error instanceof SetupError ? error.message : error);
    process.exitCode = 1;
  }
}
