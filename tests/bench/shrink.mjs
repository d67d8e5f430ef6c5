// Shrinks real models on the command line, and judges them beside onnxruntime's quantisers in native onnxruntime.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { encodeValue, load } from 'onnxlens';
import { openModel, readSamples } from 'onnxlens/read';
import { ensureModel } from '../models/ensure.ts';
import { lightPython } from '../models/environments.ts';
import { startTable } from '../models/markdown.mjs';
import { runOnPeer } from '../support/peer-model.mjs';
import { cli, projectRoot, scratchFolder, writeFiles } from '../support/project.mjs';
import { figure } from './statistics.mjs';

const fileOf = (name, entry) => join(ensureModel(name, entry), 'model.onnx');
const derived = (from, ending, recipe) => fileOf(`${from}-${ending}`, { recipe: [recipe], from });
const dynamic = (from) => derived(from, 'dynamic', 'shrinking.dynamic_int8');
const samplesOf = (kind, from) =>
  ensureModel(`shrinking-${kind}`, { recipe: [`shrinking.${kind}`], from, light: true });
const sizeOf = (path) => statSync(path).size / 1e6;

function sameSizeAsDynamic(name, samples) {
  const peer = dynamic(name);
  return {
    samples,
    peers: { quantize_dynamic: peer },
    budgets: [['--size', (Math.floor(sizeOf(peer) * 10) / 10).toFixed(1)]],
  };
}

const CASES = {
  minilm: () => ({
    samples: samplesOf('sentences'),
    peers: {
      'Published 8-bit file': fileOf('minilm-int8'),
      quantize_dynamic: dynamic('minilm'),
      MatMulNBitsQuantizer: derived('minilm', 'int4', 'derived.blocks_of_4_bits'),
    },
    budgets: [
      ['--size', '23.5'],
      ['--size', '14'],
      ['--tolerance', '0.02'],
    ],
  }),
  resnet18: () => ({
    samples: samplesOf('pictures'),
    peers: { quantize_dynamic: dynamic('resnet18'), quantize_static: fileOf('resnet18-qdq') },
    budgets: [['--tolerance', '0.03']],
  }),
  resnet50: () => ({ samples: samplesOf('pictures'), peers: {}, budgets: [['--tolerance', '0.03']] }),
  'whisper-tiny': () => sameSizeAsDynamic('whisper-tiny', samplesOf('sounds', 'piper')),
  distilgpt2: () => sameSizeAsDynamic('distilgpt2', samplesOf('sentences')),
};

function shrink(original, samples, budget, path) {
  const printUsage =
    'data:text/javascript,process.on("exit", () => console.log(JSON.stringify(process.resourceUsage())))';
  const args = [cli, 'shrink', original, '--samples', samples, ...budget, '-o', path, '--json'];
  const start = performance.now();
  const lines = execFileSync(process.execPath, ['--import', printUsage, ...args], { encoding: 'utf8' })
    .trim()
    .split('\n');
  const seconds = (performance.now() - start) / 1000;
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(lines.pop());
  return {
    path,
    report: JSON.parse(lines.join('\n')),
    costs: [seconds, (userCPUTime + systemCPUTime) / 1e6, maxRSS / 1024],
  };
}

async function writeDataSets(folder, samples) {
  for (const [index, feeds] of samples.entries()) {
    for (const [place, [name, value]] of Object.entries(feeds).entries())
      writeFiles(folder, { [`test_data_set_${index}/input_${place}.pb`]: await encodeValue(value, name) });
  }
}

/** The new model's time over the original's, as the median of runs that take turns. It must run on the peer too. */
async function timeOverOriginal(original, path, samples) {
  const models = [await load(original), await load(path)];
  const programs = [await models[0].convert(), await models[1].convert()];
  const ratios = [];
  for (const feeds of samples) {
    const times = [];
    for (const program of programs) {
      const start = performance.now();
      await program.run(feeds);
      times.push(performance.now() - start);
    }
    ratios.push(times[1] / times[0]);
  }
  for (const each of [...programs, ...models]) each.dispose();
  await runOnPeer({ bytes: readFileSync(path), feeds: samples[0] });
  return ratios.sort((a, b) => a - b)[ratios.length >> 1];
}

export async function measureShrinking({ models = Object.keys(CASES) }) {
  const columns = [
    'MB',
    'Error',
    'Reported',
    'Bound',
    "Run time over the original's",
    'Shrinking, s',
    'CPU, s',
    'Peak, MB',
  ];
  const printRow = startTable('Model', 'Made by', ...columns);
  const percent = (error) => `${(100 * error).toFixed(2)}%`;
  for (const name of models.filter((each) => each in CASES)) {
    const { samples, peers, budgets } = CASES[name]();
    const [original, folder] = [fileOf(name), scratchFolder()];
    const opened = await openModel(original);
    const files = readdirSync(join(samples, 'unseen')).map((file) => join(samples, 'unseen', file));
    const unseen = await readSamples(opened, files);
    opened.model.dispose();
    await writeDataSets(folder, unseen);
    const results = budgets.map((budget, index) =>
      shrink(original, join(samples, 'given'), budget, join(folder, `${index}.onnx`)),
    );
    const paths = [...Object.values(peers), ...results.map(({ path }) => path)];
    const judge = ['-m', 'zoo', 'shrinking.judge', folder, original, ...paths];
    const errors = JSON.parse(execFileSync(lightPython(), judge, { cwd: join(projectRoot, 'tests/models') }));
    const start = (label, path) => [name, label, sizeOf(path).toFixed(1), percent(errors[paths.indexOf(path)])];
    for (const [label, path] of Object.entries(peers))
      printRow(...start(label, path), ...columns.slice(2).map(() => ''));
    for (const [index, { path, report, costs }] of results.entries()) {
      const promised = [report.error, report.bound].map(percent);
      const time = figure(await timeOverOriginal(original, path, unseen));
      printRow(...start(`shrink ${budgets[index].join(' ')}`, path), ...promised, time, ...costs.map(Math.round));
    }
  }
}
