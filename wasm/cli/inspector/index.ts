import type { Command } from 'commander';
import { addCompareCommand } from './compare.ts';
import { addInfoCommands } from './info.ts';
import { addRunCommands } from './run.ts';
import { addTraceCommand } from './trace.ts';
import { addViewCommand } from './view.ts';

export function addInspectorCommands(parent: Command): void {
  for (const add of [addInfoCommands, addRunCommands, addTraceCommand, addCompareCommand, addViewCommand]) add(parent);
}
