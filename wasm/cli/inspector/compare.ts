import { InvalidArgumentError, type Command } from 'commander';
import type { Value } from 'onnxlens';
import {
  baseName,
  compare,
  DEFAULT_TOLERANCE,
  extensionOf,
  formatCount,
  formatNumber,
  readReferences,
  sameInputs,
  TRACE_EXTENSION,
  type Comparison,
  type TraceValues,
  type ValueComparison,
} from 'onnxlens/inspect';
import { print, printJson, table, withProgress } from '../terminal.ts';
import { filesAt } from './files.ts';
import { addCommand, addRunOptions, convertModel, loadModel, type ModelOptions } from './model-options.ts';
import { obtainTrace, stepName } from './trace.ts';

const SHOWN_ROWS = 20;

function parseTolerance(text: string): number {
  if (text.trim() && Number(text) >= 0) return Number(text);
  throw new InvalidArgumentError('It must be a number of 0 or more, such as 0.01 or 1e-3.');
}

async function obtainReference(
  paths: string[],
  run: Awaited<ReturnType<typeof obtainTrace>>,
  options: ModelOptions,
): Promise<TraceValues | Record<string, Value>> {
  const extension = paths.length === 1 ? extensionOf(paths[0]) : '';
  if (extension === TRACE_EXTENSION) return (await obtainTrace(paths[0], options)).trace;
  if (extension === '.onnx') {
    const program = await convertModel(await loadModel(paths[0]), options);
    const inputs = await sameInputs(program.inputs, run.inputs);
    return withProgress('Tracing the reference', (onProgress) => program.trace(inputs, { onProgress }));
  }
  const files = (await Promise.all(paths.map(filesAt)))
    .flat()
    .filter(({ path }) => !/^input_\d+\.pb$/.test(baseName(path)));
  const outputs =
    'model' in run
      ? run.model.outputs
      : Object.keys(run.trace.outputs).map((name) => ({ name, type: 'unknown', dims: null }));
  return readReferences(
    outputs,
    new Set(run.trace.steps.flatMap((step) => step.outputs.map(({ name }) => name))),
    files,
  );
}

function printComparison({ values, first, worst, leastSimilar, tolerance, unmatched }: Comparison, all = false): void {
  const past = values.filter(({ relativeError }) => relativeError > tolerance);
  const shown = all ? values : past.slice(0, SHOWN_ROWS);
  const nameOf = ({ name, iteration }: ValueComparison) => stepName({ sources: [name], iteration });
  const rows = shown.map((value) => [
    value.op,
    formatNumber(value.maxError, 3),
    formatNumber(value.relativeError, 3),
    value.cosine?.toFixed(6) ?? '–',
    nameOf(value) + (value.mismatch ? ` (${value.mismatch})` : ''),
  ]);
  if (rows.length) print(table('lrrrl', [['Operator', 'Largest error', 'Relative', 'Cosine', 'Value'], ...rows]));
  if (past.length > shown.length) print(`and ${String(past.length - shown.length)} more; --all lists every value`);
  if (rows.length) print('');
  const others = unmatched.length ? `; the reference lacks ${String(unmatched.length)} more` : '';
  print(
    `${String(past.length)} of ${formatCount(values.length, 'value')} past the tolerance of ${String(tolerance)}${others}`,
  );
  for (const [title, value] of [
    ['First past it', first],
    ['Departs most', worst],
    ['Lowest cosine', leastSimilar],
  ] as const) {
    if (value)
      print(
        `${title}: ${nameOf(value)} (${value.op}), relative error ${formatNumber(value.relativeError, 3)}, cosine ${formatNumber(value.cosine, 6)}`,
      );
  }
}

async function compareCommand(
  path: string,
  references: string[],
  options: ModelOptions & { tolerance: number; all?: boolean },
): Promise<void> {
  // A saved trace or a data set knows the inputs that its values came from.
  const [only] = references;
  const hasInputs =
    extensionOf(only) === TRACE_EXTENSION ||
    (await filesAt(only).catch(() => [])).some((file) => baseName(file.path) === 'input_0.pb');
  const run = await obtainTrace(path, { ...options, input: options.input ?? (hasInputs ? [only] : undefined) });
  const reference = await obtainReference(references, run, options);
  const comparison = await withProgress('Comparing', (onProgress) =>
    compare(run.trace, reference, { tolerance: options.tolerance, onProgress }),
  );
  if (options.json) printJson(comparison);
  else printComparison(comparison, options.all);
  if (comparison.first) process.exitCode = 1;
}

export function addCompareCommand(parent: Command): void {
  const description = 'find where a model departs from another or from reference tensors; exits with 1 if it does';
  addRunOptions(
    addCommand(
      parent,
      'compare',
      description,
      'int8.onnx float32.onnx --tolerance 0.05',
      'model.onnx expected.npz -i inputs.npz',
    ),
  )
    .argument('<model>', 'an .onnx file or URL, a backend-test folder or a saved trace')
    .argument(
      '<reference...>',
      'another .onnx model, a saved trace, a backend-test folder, or .npz, .npy and .pb files',
    )
    .option(
      '-t, --tolerance <error>',
      "the largest error allowed, as a fraction of the reference value's largest magnitude",
      parseTolerance,
      DEFAULT_TOLERANCE,
    )
    .option('--all', 'list every value, not only the first that are past the tolerance')
    .action(compareCommand);
}
