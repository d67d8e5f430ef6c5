#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { OnnxLensError } from '../api/index.ts';
import { addEditCommands } from './edit/index.ts';
import { addInspectorCommands } from './inspector/index.ts';
import { printable } from './terminal.ts';
import { addTestCommand } from './test/command.ts';

// This file is bundled into dist/.
const manifest = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8')) as Record<
  string,
  string
>;
const program = new Command('onnxlens').description(manifest.description).version(manifest.version);
// As with diff: 1 is a difference found, and 2 is trouble.
program.exitOverride(({ exitCode }) => process.exit(exitCode && 2));
addInspectorCommands(program);
addEditCommands(program);
addTestCommand(program);

// `onnxlens ir model.onnx | head` closes the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') process.exit();
  throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  const fromSystem = error instanceof Error && 'syscall' in error;
  if (!(error instanceof OnnxLensError) && !fromSystem) throw error;
  console.error(`onnxlens: ${printable(error.message)}`);
  process.exitCode = 2;
}
