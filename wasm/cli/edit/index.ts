import type { Command } from 'commander';
import { addShrinkCommand } from './shrink.ts';
import { addSimplifyCommand } from './simplify.ts';

const commands: ((parent: Command) => void)[] = [addShrinkCommand, addSimplifyCommand];

export function addEditCommands(parent: Command): void {
  for (const add of commands) add(parent);
}
