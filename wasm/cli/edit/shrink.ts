import { InvalidArgumentError, Option, type Command } from 'commander';
import { OnnxLensError } from 'onnxlens';
import {
  describeShrunk,
  formatShrunkError,
  shrink,
  type Precision,
  type ShrinkProgress,
  type ShrinkReport,
} from 'onnxlens/edit';
import { formatCount, formatShare, formatTime } from 'onnxlens/inspect';
import { collect, dialectOption, wholeNumber } from '../arguments.ts';
import {
  addCommand,
  addTableOptions,
  MODEL_ARGUMENT,
  openModelAt,
  type ModelOptions,
} from '../inspector/model-options.ts';
import { note, print, printJson, table, withProgress } from '../terminal.ts';
import { addOutputOptions, planOutput, saveModel, withInterrupt, type OutputOptions } from './output.ts';
import { readSamplesAt } from './samples.ts';

interface Options extends ModelOptions, OutputOptions {
  samples?: string[];
  tolerance?: number;
  size?: number;
  keepFloat?: string[];
  standard?: boolean;
}

const PRECISIONS: Precision[] = ['float32', 'float16', 'int8', 'int4'];
/** Where each stage starts and ends in the one bar. */
const STAGES: Record<ShrinkProgress['stage'], [number, number]> = {
  observing: [0, 25],
  rounding: [25, 35],
  measuring: [35, 85],
  choosing: [85, 85],
  checking: [85, 100],
};

function parseTolerance(text: string): number {
  const share = text.endsWith('%') ? Number(text.slice(0, -1)) / 100 : Number(text);
  if (share > 0 && share < 1) return share;
  throw new InvalidArgumentError('Write a share between 0 and 1, such as 0.02 or 2%.');
}

function parseSize(text: string): number {
  const size = Number(text.replace(/\s*MB$/i, ''));
  if (size > 0 && size < Infinity) return size;
  throw new InvalidArgumentError('Write a number of MB, such as 25 or 0.5.');
}

function printReport({ before, after, error, bound, outputs, samples, weights }: ShrinkReport, paths: string[]): void {
  const bytes = weights.reduce((sum, weight) => sum + weight.bytes, 0);
  const precisions = PRECISIONS.flatMap((precision) => {
    const some = weights.filter((weight) => weight.precision === precision);
    const share = formatShare(
      some.reduce((sum, weight) => sum + weight.bytes, 0),
      bytes,
    );
    return some.length > 0 ? [[`  ${precision}`, formatCount(some.length, 'weight'), `${share} of their bytes`]] : [];
  });
  const worst = outputs.find((output) => output.error === error);
  const measuredOn = samples.heldOut > 0 ? formatCount(samples.heldOut, 'held-out sample') : 'the only sample';
  const isTelling = samples.heldOut > 0 && !samples.generated;
  const expectation = isTelling ? ` On other inputs of their kind, expect at most ${formatShrunkError(bound)}.` : '';
  print(
    `Wrote ${paths.join(' and ')}: ${describeShrunk({ bytes: after.bytes, error })}`,
    `The error is that of "${worst?.name ?? ''}" on ${measuredOn}.${expectation}`,
    `The file is ${formatShare(after.bytes, before.bytes)} of the original's size. A run took ${formatTime(before.ms)}, and now takes ${formatTime(after.ms)}.`,
    table('lrr', precisions),
  );
}

async function shrinkModel(path: string, options: Options): Promise<void> {
  const { tolerance, size, keepFloat, standard, dialect, threads } = options;
  if (tolerance === undefined && size === undefined)
    throw new OnnxLensError('invalid-input', 'give a budget: --tolerance 0.02, or --size 25 for 25 MB');
  const opened = await openModelAt(path, options);
  const plan = planOutput(path, opened, options);
  const samples = await readSamplesAt(opened, options.samples ?? [], options);
  const settings = { samples, tolerance, size, keepFloat, standard, dialect, threads, externalData: plan.externalData };
  const { report, ...written } = await withInterrupt((signal) =>
    withProgress('Shrinking', (show) =>
      shrink(opened.model, {
        ...settings,
        signal,
        onProgress({ stage, done, total }) {
          const [start, end] = STAGES[stage];
          show({ done: start + ((end - start) * done) / total, total: 100 });
        },
      }),
    ),
  );
  const files = saveModel(plan, written);
  if (options.json) printJson({ files, ...report });
  else printReport(report, files);
  for (const line of report.notes) note(line);
}

export function addShrinkCommand(parent: Command): void {
  const sources = 'a test folder, or .npz files, sentences, pictures, sounds or tables, or a folder of those';
  const command = addCommand(
    parent,
    'shrink',
    'write a smaller model, to a budget of error or size',
    'model.onnx --samples sentences.txt --tolerance 0.02 -o small.onnx',
    'model.onnx --samples photos/ --size 25 -o small.onnx',
  )
    .argument('<model>', MODEL_ARGUMENT.replace(' or .ort', ''))
    .option('--samples <paths...>', sources)
    .addOption(
      new Option('--tolerance <share>', 'the largest error, such as 0.02').argParser(parseTolerance).conflicts('size'),
    )
    .option('--size <MB>', 'the largest file, in MB of a million bytes', parseSize)
    .option('--keep-float <name>', 'a weight or node to leave as it is; may be repeated', collect)
    .option('--standard', "use only ONNX's own operators")
    .option('--variant <name>', 'which of several models to open')
    .addOption(dialectOption())
    .option('--threads <count>', 'how many threads to use', wholeNumber(1))
    .option('--json', 'print the report as JSON');
  addOutputOptions(addTableOptions(command)).action(shrinkModel);
}
