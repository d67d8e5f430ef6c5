// What a comparison costs, in traces of the same model. Run as a program, it measures one, so that its memory is its own.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compare, load } from 'onnxlens';
import { completeInputs } from 'onnxlens/inspect';
import { startTable } from '../models/markdown.mjs';

const script = fileURLToPath(import.meta.url);
const PAIRS = [
  ['ocr-detect', 'ocr-detect', [1, 3, 1024, 1024]],
  ['resnet18-qdq', 'resnet18', [1, 3, 224, 224]],
  ['minilm-int8', 'minilm', [1, 128]],
];

async function timed(work) {
  const start = performance.now();
  return [await work(), (performance.now() - start) / 1000];
}

async function measureOne(paths, dims) {
  const programs = [];
  for (const path of paths) programs.push(await (await load(path)).convert({ threads: 1 }));
  const inputs = await completeInputs(programs[0].inputs.map((input) => ({ ...input, dims })));
  const traceOf = (program) => timed(() => program.trace(inputs, { warm: false }));
  const [[trace, first], [reference, second]] = [await traceOf(programs[0]), await traceOf(programs[1])];
  const [{ values }, seconds] = await timed(() => compare(trace, reference));
  const peak = process.resourceUsage().maxRSS / 1024;
  return { values: values.length, traceSeconds: (first + second) / 2, seconds, peak };
}

export function measureComparing(ensureModel) {
  const printRow = startTable('Comparing, 1 thread', 'Values', 'A trace, s', 'compare, s', 'In traces', 'Peak, MB');
  for (const [model, reference, dims] of PAIRS) {
    const job = JSON.stringify([[model, reference].map((name) => join(ensureModel(name), 'model.onnx')), dims]);
    const { values, traceSeconds, seconds, peak } = JSON.parse(execFileSync(process.execPath, [script, job]));
    const figures = [traceSeconds.toFixed(2), seconds.toFixed(2), (seconds / traceSeconds).toFixed(1), peak.toFixed(0)];
    printRow(`${model} with ${model === reference ? 'itself' : reference}, ${dims.join('×')}`, values, ...figures);
  }
}

if (process.argv[1] === script) console.log(JSON.stringify(await measureOne(...JSON.parse(process.argv[2]))));
