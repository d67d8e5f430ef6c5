import type { Command } from 'commander';
import { addCompareCommand } from './compare.ts';
import { addInfoCommand } from './info.ts';
import { addIrCommand } from './ir.ts';
import { addRunCommands } from './run.ts';
import { addTraceCommand } from './trace.ts';
import { addViewCommand } from './view.ts';

export function addInspectorCommands(parent: Command): void {
  for (const add of [addInfoCommand, addIrCommand, addRunCommands, addTraceCommand, addCompareCommand, addViewCommand])
    add(parent);
}
