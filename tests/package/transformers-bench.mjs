// `npm run bench:transformers [-- PATTERN]` checks and times transformers.js's tasks on onnxlens and onnxruntime-web.
import { figure, summarize, times } from '../bench/statistics.mjs';
import { startTable } from '../models/markdown.mjs';
import { importSource } from '../support/project.mjs';
import { runOnBoth } from './transformers-pair.mjs';

const { ensureModel } = await importSource('tests/models/ensure.ts');
const jobs = [
  ['feature-extraction', 'minilm', 'fp32'],
  ['feature-extraction', 'minilm', 'q8'],
  ['text-generation', 'distilgpt2', 'fp32'],
  ['text-generation', 'smollm2', 'fp32'],
  ['automatic-speech-recognition', 'whisper-tiny', 'fp32'],
].filter((job) => new RegExp(process.argv[2] ?? '').test(job.join(' ')));

const printRow = startTable('Task', 'Model', 'onnxlens, ms', 'onnxruntime-web, ms', 'Ratio');
for (const [task, name, dtype] of jobs) {
  const [, ...warm] = await runOnBoth({ task, folder: ensureModel(name), dtype }, 4);
  const { ours, peer, ratio } = summarize(warm);
  printRow(task, `${name}, ${dtype}`, figure(ours), figure(peer), times(ratio));
}
