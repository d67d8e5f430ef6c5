import { join } from 'node:path';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { encodeValue, OnnxLensError, type Tensor, type Value } from 'onnxlens';
import {
  coordinatesOf,
  elementCount,
  formatCount,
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
import {
  ANSWER_KINDS,
  predictionsToCsv,
  readAnswers,
  readLabels,
  runSample,
  type Answer,
  type AnswerOptions,
  type Sample,
} from 'onnxlens/read';
import { collect, wholeNumber } from '../arguments.ts';
import { note, print, printable, printJson, table, withProgress } from '../terminal.ts';
import { answerToJson, describeAnswer, describeTokens, filesOfAnswer } from './answers.ts';
import { costOrReason, costRows, measureCost } from './cost.ts';
import { fileAt, save } from './files.ts';
import { addCommand, addRunOptions, MODEL_ARGUMENT, prepare, type ModelOptions } from './model-options.ts';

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

async function saveOutputs(folder: string, outputs: Record<string, Value>, answers: Answer[]): Promise<void> {
  const taken = new Set<string>();
  for (const [name, value] of Object.entries(outputs)) {
    let stem = safeFileName(name);
    while (taken.has(stem.toLowerCase())) stem += '_';
    taken.add(stem.toLowerCase());
    const path = join(folder, stem + (isTensor(value) ? '.npy' : '.pb'));
    await save(path, isTensor(value) ? writeNpy(value) : await encodeValue(value, name));
    note(`Wrote ${path}`);
    const answer = answers.find(({ output }) => output === name);
    const [extension, files] = answer ? await filesOfAnswer(answer) : ['', []];
    for (const [index, contents] of files.entries()) {
      const answerPath = join(folder, `${stem}${files.length > 1 ? `.${String(index + 1)}` : ''}${extension}`);
      await save(answerPath, contents);
      note(`Wrote ${answerPath}`);
    }
  }
}

interface RunOptions extends ModelOptions, Omit<AnswerOptions, 'labels'> {
  output?: string[];
  save?: string;
  labels?: string;
  csv?: boolean;
}

async function printRaw(name: string, value: Value): Promise<void> {
  if (isTensor(value)) print(`${name}: ${formatType(value)}`, await describe(value));
  else if (tensorsIn(value).every(({ dims }) => elementCount(dims) <= PRINTED_ELEMENTS))
    print(
      `${name}: ${JSON.stringify(toJson(value), (_, item: unknown) => (typeof item === 'bigint' ? String(item) : item))}`,
    );
  else print(`${name}: ${tensorsIn(value).map(formatType).join(', ')}`);
}

async function printAnswers(answers: Answer[], outputs: Record<string, Value>, sample: Sample): Promise<void> {
  print(describeTokens(sample));
  const cache = answers.filter(({ output }) => sample.text && output.startsWith('present'));
  for (const answer of answers.filter((each) => !cache.includes(each))) {
    if (answer.kind === 'raw') await printRaw(answer.output, outputs[answer.output]);
    else print(`${[answer.output, ...answer.partners].join(', ')}: ${answer.how}`, describeAnswer(answer, sample));
  }
  if (cache.length > 0) print(`and ${formatCount(cache.length, 'output')} of the cache`);
}

function printAsJson(outputs: Record<string, Value>, sample: Sample, answers?: Answer[]): void {
  const tensors = Object.values(outputs).flatMap(tensorsIn);
  if (tensors.reduce((count, { dims }) => count + elementCount(dims), 0) > MAX_JSON_ELEMENTS)
    throw new OnnxLensError('limit', 'the outputs are too large to print as JSON; use --save');
  printJson({
    outputs: Object.fromEntries(Object.entries(outputs).map(([name, value]) => [name, toJson(value)])),
    answers: answers?.map(answerToJson),
    tokens: sample.text?.tokens.map((row) => row.map(({ id, token }) => ({ id, token }))),
  });
}

/** Whoever gives tensors gets tensors, unless they ask for an answer. */
function wantsAnswers({ text, pictures, sound, table }: Sample, options: RunOptions): boolean {
  const asked = options.text ?? options.labels ?? options.as ?? options.top ?? options.rate ?? options.csv;
  return options.as !== 'raw' && (text ?? pictures ?? sound ?? table?.header ?? asked) !== undefined;
}

async function run(path: string, options: RunOptions): Promise<void> {
  const labels = options.labels === undefined ? undefined : await readLabels(await fileAt(options.labels));
  const { program, files, sample } = await prepare(path, options);
  const outputs = await withProgress('Running', (onProgress) =>
    runSample(program, sample, { outputs: options.output, onProgress }),
  );
  const { top, threshold, rate } = options;
  const as = options.csv ? 'predictions' : options.as;
  const answers = wantsAnswers(sample, options)
    ? await readAnswers({ files }, outputs, sample, { as, labels, top, threshold, rate })
    : undefined;
  if (options.save !== undefined) await saveOutputs(options.save, outputs, answers ?? []);

  const predictions = answers?.find((answer) => answer.kind === 'predictions');
  if (options.json) printAsJson(outputs, sample, answers);
  else if (options.csv && predictions?.kind === 'predictions')
    process.stdout.write(printable(predictionsToCsv(predictions).replaceAll('\r\n', '\n')));
  else if (answers) await printAnswers(answers, outputs, sample);
  else for (const [name, value] of Object.entries(outputs)) await printRaw(name, value);
}

function fraction(text: string): number {
  if (text.trim() && Number(text) >= 0 && Number(text) <= 1) return Number(text);
  throw new InvalidArgumentError('It must be a number from 0 to 1.');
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
  const measured = await withProgress('Counting', () => costOrReason(() => measureCost(program, inputs)));
  const rows = Object.values(result).map((ms, row) => [labels[row], formatTime(ms)]);
  if (options.json) printJson({ runs, ...result, ...measured });
  else print(table('lr', [...rows, ...costRows(measured)]));
}

export function addRunCommands(parent: Command): void {
  addRunOptions(
    addCommand(
      parent,
      'run',
      'run a model and print its outputs',
      'Xenova/all-MiniLM-L6-v2 --text "A sentence."',
      'model.onnx -i photo.jpg --labels labels.txt',
      'model.onnx -i table.csv --csv > predictions.csv',
      'model.onnx -i image=cat.npy --save outputs',
      'model.onnx -i "x=1, 2, 3" --json',
    ),
  )
    .argument('<model>', MODEL_ARGUMENT)
    .option('-o, --output <name>', "any value of the graph, in place of the model's outputs; may be repeated", collect)
    .option(
      '--save <folder>',
      'write each output there as .npy, and a sound, picture or table also as .wav, .png or .csv',
    )
    .option('--labels <file>', 'the names of the classes: one a line, or JSON')
    .addOption(new Option('--as <kind>', 'how to read the outputs').choices([...ANSWER_KINDS, 'raw']))
    .option('--top <count>', 'how many classes or tokens to list (default: 5)', wholeNumber(1, 1000))
    .option('--threshold <probability>', 'the least probability of a box, or of speech', fraction)
    .option('--rate <hertz>', 'the sample rate of a sound that the model makes', wholeNumber(1000, 384_000))
    .option('--csv', "print a table's rows with their predictions, as CSV")
    .action(run);
  addRunOptions(
    addCommand(parent, 'bench', 'time repeated runs of a model', 'model.onnx --dim sequence=128 --threads 1'),
  )
    .argument('<model>', MODEL_ARGUMENT)
    .option('--runs <count>', 'how many runs to time', wholeNumber(1), 20)
    .option('--warmup <count>', 'runs to leave out after the first', wholeNumber(0), 3)
    .action(bench);
}
