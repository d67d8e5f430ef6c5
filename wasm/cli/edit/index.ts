import type { Command } from 'commander';

const commands: ((parent: Command) => void)[] = [];

export function addEditCommands(parent: Command): void {
  for (const add of commands) add(parent);
}
