import type { Command } from 'commander';
import { addSimplifyCommand } from './simplify.ts';

const commands: ((parent: Command) => void)[] = [addSimplifyCommand];

export function addEditCommands(parent: Command): void {
  for (const add of commands) add(parent);
}
