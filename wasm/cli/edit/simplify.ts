import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import type { SimplifyReport } from 'onnxlens/edit';
import { formatBytes, formatCount } from 'onnxlens/inspect';
import { collect, dialectOption } from '../arguments.ts';
import { readFeeds } from '../inspector/feeds.ts';
import { addCommand, collectDim, MODEL_ARGUMENT, openModelAt, type ModelOptions } from '../inspector/model-options.ts';
import { note, print, printJson, table, withProgress } from '../terminal.ts';
import { addOutputOptions, planOutput, saveModel, withInterrupt, type OutputOptions } from './output.ts';

interface Options extends ModelOptions, OutputOptions {
  keep?: string[];
  check: boolean;
  tolerance?: number;
}

function printReport({ before, after, check }: SimplifyReport, files: string[]): void {
  const [old, left] = [before, after].map(({ operators }) => new Map(Object.entries(operators)));
  const changed = [...new Set([...old.keys(), ...left.keys()])]
    .map((op) => ({ op, from: old.get(op) ?? 0, to: left.get(op) ?? 0 }))
    .filter(({ from, to }) => from !== to)
    .sort((a, b) => a.to - a.from - (b.to - b.from));
  print(
    table('lrr', [
      ['', 'Before', 'After'],
      ['Size', formatBytes(before.bytes), formatBytes(after.bytes)],
      ['Nodes', String(before.nodes), String(after.nodes)],
      ...changed.map(({ op, from, to }) => [`  ${op}`, String(from), String(to)]),
    ]),
    '',
    check
      ? `Checked against the original on ${formatCount(check.samples, 'sample')}: ${check.error === 0 ? 'no difference' : `a relative error of ${check.error.toPrecision(2)}`}`
      : 'Not checked against the original',
    `Wrote ${files.join(' and ')}`,
  );
}

async function simplifyCommand(path: string, options: Options): Promise<void> {
  const { dim: dims, keep: outputs, check, tolerance, dialect } = options;
  const opened = await openModelAt(path, options);
  const plan = planOutput(path, opened, options);
  // The sizes of a test folder's inputs need not be those that --dim fixes.
  const isTestCase = !options.text && !dims && existsSync(join(path, 'test_data_set_0'));
  const input = options.input ?? (isTestCase ? [path] : []);
  const samples = check ? [(await readFeeds(opened, { ...options, input })).feeds] : undefined;
  const { simplify } = await import('onnxlens/edit');
  const settings = { dims, outputs, samples, check, tolerance, dialect, externalData: plan.externalData };
  const { report, ...written } = await withInterrupt((signal) =>
    withProgress('Simplifying', () => simplify(opened.model, { ...settings, signal })),
  );
  const files = saveModel(plan, written);
  for (const line of report.notes) note(line);
  if (options.json) printJson({ files, ...report });
  else printReport(report, files);
}

export function addSimplifyCommand(parent: Command): void {
  const summary = 'write a model with constants folded and needless nodes removed';
  const examples = ['model.onnx -o simple.onnx', 'model.onnx --dim batch=1 --keep features -o backbone.onnx'];
  const command = addCommand(parent, 'simplify', summary, ...examples).argument('<model>', MODEL_ARGUMENT);
  addOutputOptions(command)
    .option('--variant <name>', 'which of several models to open, such as quantized')
    .option('-d, --dim <name=size>', 'fix the size of a symbolic dimension; may be repeated', collectDim)
    .option('--keep <value>', "a value to give in place of the model's outputs; may be repeated", collect)
    .option('-i, --input <[name=]source>', 'an input for the check, as for run; others are generated', collect)
    .option('--text <text>', "a text for the check, for the model's tokenizer", collect)
    .option('--tolerance <error>', 'the largest relative error that the check allows (default: 0.0001)', Number)
    .option('--no-check', 'do not run the result beside the original')
    .addOption(dialectOption())
    .option('--json', 'print the result as JSON')
    .action(simplifyCommand);
}
