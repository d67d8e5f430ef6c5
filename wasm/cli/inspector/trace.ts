import { basename, join } from 'node:path';
import { Option, type Command } from 'commander';
import { OnnxLensError, type Trace, type TraceOptions, type TraceStep } from 'onnxlens';
import {
  cutNodes,
  DEFAULT_TENSOR_BUDGET,
  extensionOf,
  formatBytes,
  formatCount,
  formatDims,
  formatLarge,
  formatNumber,
  formatShare,
  formatStepTime,
  formatTime,
  openTrace,
  overflowNote,
  saveTrace,
  stepStatistics,
  timeByOperator,
  timingNote,
  totalTime,
  TRACE_EXTENSION,
  traceToChromeJson,
  traceToCsv,
  type SavedTrace,
  type TracedRun,
} from 'onnxlens/inspect';
import { collect, wholeNumber } from '../arguments.ts';
import { note, print, printJson, table, withProgress } from '../terminal.ts';
import { fileAt, isSavedTrace, save } from './files.ts';
import { addCommand, addRunOptions, prepare, type ModelOptions } from './model-options.ts';

interface TraceCommandOptions extends ModelOptions {
  fused?: boolean;
  sort?: 'order' | 'time';
  top?: number;
  save?: string;
  budget?: number;
  csv?: string;
  chrome?: string;
  cut?: string[];
  cutTo?: string;
  failOnNan?: boolean;
}

/** A saved trace as it is, or a model traced now. */
export async function obtainTrace(
  path: string,
  options: ModelOptions & Pick<TraceOptions, 'fused' | 'warm'>,
): Promise<TracedRun | { trace: SavedTrace; inputs: SavedTrace['inputs'] }> {
  if (await isSavedTrace(path)) {
    const trace = await openTrace((await fileAt(path)).blob);
    return { trace, inputs: trace.inputs };
  }
  const { model, files, program, inputs } = await prepare(path, options);
  const { fused, warm } = options;
  const trace = await withProgress('Tracing', (onProgress) => program.trace(inputs, { fused, warm, onProgress }));
  return { modelName: basename(files.path), model, program, inputs, trace };
}

export function stepName({ sources, iteration }: Pick<TraceStep, 'sources' | 'iteration'>): string {
  const more = sources.length > 1 ? ` and ${String(sources.length - 1)} more` : '';
  return `${sources.at(0) ?? ''}${more}${iteration === undefined ? '' : ` #${String(iteration)}`}`;
}

/** A blank for none, so that the few steps which have any stand out. */
const unlessZero = (count: number | undefined, format: (count: number) => string) => (count ? format(count) : '');

function printSteps(shown: TraceStep[], { steps, timing }: Trace | SavedTrace): void {
  const total = totalTime(steps);
  const rows = shown.map((step) => {
    const { min, max, mean, nan, inf, zeros } = stepStatistics(step);
    const shapes = step.outputs.slice(0, 3).map(({ dims }) => formatDims(dims));
    return [
      String(step.index),
      step.algorithm ? `${step.op} (${step.algorithm})` : step.op,
      formatStepTime(step.ms, timing),
      formatShare(step.ms, total),
      unlessZero(step.multiplyAdds, formatLarge),
      unlessZero(step.weightBytes, formatBytes),
      unlessZero(step.outputBytes, formatBytes),
      shapes.join(', '),
      ...[min, max, mean, nan, inf, zeros].map((figure) => formatNumber(figure, 3)),
      stepName(step),
    ];
  });
  const costs = ['Step', 'Operator', 'Time', 'Share', 'Mul-adds', 'Weights', 'Output'];
  print(table('rlrrrrrlrrrrrrl', [[...costs, 'Shape', 'Min', 'Max', 'Mean', 'NaN', 'Inf', 'Zeros', 'Node'], ...rows]));
}

function printSummary(trace: Trace | SavedTrace): void {
  const { steps, truncated, totals, firstNaN, firstOverflow } = trace;
  const total = totalTime(steps);
  const shares = timeByOperator(steps)
    .slice(0, 4)
    .map(({ op, ms }) => `${op} ${formatShare(ms, total)}`);
  const count = `${truncated ? 'the first ' : ''}${formatCount(steps.length, 'step')}`;
  print('', `${formatTime(total)} in ${count}: ${shares.join(', ')}`);
  if (totals) {
    const { multiplyAdds, weightBytes, outputBytes } = totals;
    const bytes = `${formatBytes(weightBytes)} of weights, ${formatBytes(outputBytes)} of outputs`;
    print(`${formatLarge(multiplyAdds)} multiply-adds, ${bytes}`);
  }
  const named = (step: TraceStep) => `${step.op} ${stepName(step)} (step ${String(step.index)})`;
  if (firstOverflow) print(`First float16 overflow: ${named(firstOverflow)}`, `  ${overflowNote(firstOverflow)}`);
  if (firstNaN) print(`First NaN: ${named(firstNaN)}`);
}

async function writeFromModel(
  run: TracedRun,
  { save: path, budget, cut, cutTo = 'cut', dialect }: TraceCommandOptions,
): Promise<void> {
  if (cut) {
    for (const [name, bytes] of Object.entries(await cutNodes(run.model, run.trace, cut, { dialect })))
      await save(join(cutTo, name), bytes);
    note(`Wrote ${cutTo}`);
  }
  if (path === undefined) return;
  const tensorBudget = budget === undefined ? undefined : budget * 1e6;
  const { blob, omitted } = await withProgress('Saving', (onProgress) => saveTrace(run, { tensorBudget, onProgress }));
  const named = extensionOf(path) === TRACE_EXTENSION ? path : path + TRACE_EXTENSION;
  await save(named, blob);
  note(
    `Wrote ${named}${omitted ? `, without ${formatCount(omitted, 'tensor')} beyond the --budget or late in a Loop` : ''}`,
  );
}

async function trace(path: string, options: TraceCommandOptions): Promise<void> {
  const run = await obtainTrace(path, options);
  const { steps, fused, firstNaN, firstOverflow, truncated, totals, timing } = run.trace;
  if ('model' in run) await writeFromModel(run, options);
  else if (options.save ?? options.cut ?? options.input ?? options.fused) {
    throw new OnnxLensError('invalid-input', '--input, --fused, --save and --cut need a model, not a saved trace');
  }
  if (options.csv !== undefined) await save(options.csv, traceToCsv(steps));
  if (options.chrome !== undefined) await save(options.chrome, traceToChromeJson(steps));

  const byTime = (options.sort ?? (options.top ? 'time' : 'order')) === 'time';
  const shown = (byTime ? steps.toSorted((a, b) => b.ms - a.ms) : steps).slice(0, options.top);
  const lacks = 'lacks' in run.trace ? run.trace.lacks : [];
  if (options.json) {
    const summary = { totalMs: totalTime(steps), fused, truncated, totals, timing, lacks };
    printJson({ ...summary, firstNaN, firstOverflow, steps: shown });
  } else {
    printSteps(shown, run.trace);
    printSummary(run.trace);
    for (const sentence of [timingNote(timing), ...lacks]) if (sentence) note(sentence);
  }
  if (firstNaN && options.failOnNan) process.exitCode = 1;
}

export function addTraceCommand(parent: Command): void {
  const examples = [
    'model.onnx -i inputs.npz --top 10',
    'model.onnx --save run.onnxtrace --cut /layer1/Conv --cut-to report',
  ];
  addRunOptions(
    addCommand(parent, 'trace', "show each operator's time, shape and range of values, and the first NaN", ...examples),
  )
    .argument('<model>', 'an .onnx file or URL, a backend-test folder or a saved trace')
    .option('--fused', 'time the optimised program, in place of each ONNX node alone')
    .addOption(new Option('--sort <key>', 'the order of the steps').choices(['order', 'time']))
    .option('--top <count>', 'only the slowest steps', wholeNumber(1))
    .option('--save <file>', `write a ${TRACE_EXTENSION} file, which the page opens too`)
    .option(
      '--budget <megabytes>',
      `how much of the tensors --save keeps (default: ${String(DEFAULT_TENSOR_BUDGET / 1e6)})`,
      wholeNumber(0),
    )
    .option('--csv <file>', 'write the steps as CSV')
    .option('--chrome <file>', "write the steps in Chrome's trace format")
    .option('--cut <node>', 'cut this node out as a backend-test folder; may be repeated', collect)
    .option('--cut-to <folder>', 'where --cut writes (default: cut)')
    .option('--fail-on-nan', 'exit with 1 if any step makes a NaN')
    .action(trace);
}
