import { join } from 'node:path';
import type { Command } from 'commander';
import { encodeValue, OnnxLensError, type Tensor, type Value } from 'onnxlens';
import {
  coordinatesOf,
  elementCount,
  formatElement,
  formatNumber,
  formatTime,
  formatType,
  isTensor,
  safeFileName,
  statisticsOf,
  tensorsIn,
  toNumbers,
  topK,
  writeNpy,
} from 'onnxlens/inspect';
import { collect, wholeNumber } from '../arguments.ts';
import { note, print, printJson, table, withProgress } from '../terminal.ts';
import { costRows, measureCost } from './cost.ts';
import { save } from './files.ts';
import { addCommand, addRunOptions, prepare, type ModelOptions } from './model-options.ts';

const PRINTED_ELEMENTS = 32;
/** Many more would fill JavaScript's heap, which ends the process. */
const MAX_JSON_ELEMENTS = 2 ** 24;

function toJson(value: Value | number | bigint | string): unknown {
  if (Array.isArray(value)) return value.map(toJson);
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, entry]) => [String(key), toJson(entry)]));
  if (!isTensor(value)) return value;
  const isExact = /^(string|u?int64|complex\d+)$/.test(value.type);
  return { type: value.type, dims: value.dims, data: Array.from<unknown>(isExact ? value.data : toNumbers(value)) };
}

async function describe(tensor: Tensor): Promise<string[]> {
  const count = elementCount(tensor.dims);
  const first = Array.from({ length: Math.min(count, count > PRINTED_ELEMENTS ? 8 : count) }, (_, i) =>
    formatElement(tensor, i),
  );
  if (count <= PRINTED_ELEMENTS) return [`  ${first.join(' ')}`];
  if (tensor.type === 'string') return [`  ${first.join(' ')} ...`];
  const figures = Object.entries(await statisticsOf(tensor)).map(([name, figure]) => `${name} ${formatNumber(figure)}`);
  const top = (await topK(tensor, 5)).map(
    ({ index }) => `${formatElement(tensor, index, 4)} at [${coordinatesOf(index, tensor.dims).join()}]`,
  );
  return [`  ${first.join(' ')} ...`, `  ${figures.join(', ')}`, `  largest: ${top.join(', ')}`];
}

async function saveOutputs(folder: string, outputs: Record<string, Value>): Promise<void> {
  const taken = new Set<string>();
  for (const [name, value] of Object.entries(outputs)) {
    let stem = safeFileName(name);
    while (taken.has(stem.toLowerCase())) stem += '_';
    taken.add(stem.toLowerCase());
    const path = join(folder, stem + (isTensor(value) ? '.npy' : '.pb'));
    await save(path, isTensor(value) ? writeNpy(value) : await encodeValue(value, name));
    note(`Wrote ${path}`);
  }
}

async function run(path: string, options: ModelOptions & { output?: string[]; save?: string }): Promise<void> {
  const { program, inputs } = await prepare(path, options);
  const outputs = await withProgress('Running', (onProgress) =>
    program.run<Value>(inputs, { outputs: options.output, onProgress }),
  );
  if (options.save !== undefined) await saveOutputs(options.save, outputs);
  if (options.json) {
    if (
      Object.values(outputs)
        .flatMap(tensorsIn)
        .reduce((count, { dims }) => count + elementCount(dims), 0) > MAX_JSON_ELEMENTS
    ) {
      throw new OnnxLensError('limit', 'the outputs are too large to print as JSON; use --save');
    }
    printJson({ outputs: Object.fromEntries(Object.entries(outputs).map(([name, value]) => [name, toJson(value)])) });
    return;
  }
  for (const [name, value] of Object.entries(outputs)) {
    if (isTensor(value)) print(`${name}: ${formatType(value)}`, await describe(value));
    else if (tensorsIn(value).every(({ dims }) => elementCount(dims) <= PRINTED_ELEMENTS))
      print(
        `${name}: ${JSON.stringify(toJson(value), (_, item: unknown) => (typeof item === 'bigint' ? String(item) : item))}`,
      );
    else print(`${name}: ${tensorsIn(value).map(formatType).join(', ')}`);
  }
}

async function timed<Result>(work: () => Promise<Result>): Promise<[ms: number, Result]> {
  const start = performance.now();
  const result = await work();
  return [performance.now() - start, result];
}

async function bench(path: string, options: ModelOptions & { runs: number; warmup: number }): Promise<void> {
  const [prepareMs, { program, inputs }] = await timed(() => prepare(path, options));
  const { runs, warmup } = options;
  const times: number[] = [];
  await withProgress('Measuring', async (report) => {
    while (times.length < 1 + warmup + runs) {
      times.push((await timed(() => program.run(inputs)))[0]);
      report({ done: times.length, total: 1 + warmup + runs });
    }
  });
  const sorted = times.slice(-runs).sort((a, b) => a - b);
  const quantile = (fraction: number) => sorted[Math.round(fraction * (runs - 1))];
  const result = {
    prepareMs,
    firstMs: times[0],
    minMs: sorted[0],
    medianMs: quantile(0.5),
    p90Ms: quantile(0.9),
    maxMs: quantile(1),
  };
  const labels = ['Load and convert', 'First run', 'Fastest', 'Median', '90th percentile', 'Slowest'];
  const cost = await withProgress('Counting', () => measureCost(program, inputs));
  const rows = Object.values(result).map((ms, row) => [labels[row], formatTime(ms)]);
  if (options.json) printJson({ runs, ...result, cost });
  else print(table('lr', [...rows, ...costRows(cost)]));
}

export function addRunCommands(parent: Command): void {
  addRunOptions(
    addCommand(
      parent,
      'run',
      'run a model and print its outputs',
      'model.onnx -i image=cat.npy --save outputs',
      'model.onnx -i "x=1, 2, 3" --json',
    ),
  )
    .argument('<model>', 'an .onnx file or URL, or a backend-test folder')
    .option('-o, --output <name>', "any value of the graph, in place of the model's outputs; may be repeated", collect)
    .option('--save <folder>', 'write each output there as .npy')
    .action(run);
  addRunOptions(
    addCommand(parent, 'bench', 'time repeated runs of a model', 'model.onnx --dim sequence=128 --threads 1'),
  )
    .argument('<model>', 'an .onnx file or URL, or a backend-test folder')
    .option('--runs <count>', 'how many runs to time', wholeNumber(1), 20)
    .option('--warmup <count>', 'runs to leave out after the first', wholeNumber(0), 3)
    .action(bench);
}
