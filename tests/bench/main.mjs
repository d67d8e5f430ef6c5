// Races onnxruntime-web and two other peers, and prints Markdown. docs/speed.md has the method.
import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { Option, program as command } from 'commander';
import { configure } from 'onnxlens';
import { distRoot, projectRoot } from '../../wasm/toolchain/paths.ts';
import { entryOf, toleranceOf } from '../models/catalogue.ts';
import { ensureModel } from '../models/ensure.ts';
import { startTable } from '../models/markdown.mjs';
import { measureComparing } from './comparing.mjs';
import { measureGrowth } from './growth.mjs';
import { hosts } from './hosts.mjs';
import { convertForLiteRt, LITERT, NATIVE, nativeEntry } from './peers.mjs';
import { measureAbort, measureScaling, measureStart } from './processes.mjs';
import { measureKernels, printProfile } from './profile.mjs';
import { measureSimplify } from './simplify.mjs';
import { measureShrinking } from './shrink.mjs';
import { figure, geometricMean, times } from './statistics.mjs';
import { measureSweep } from './sweep/main.mjs';

const YARDSTICK = ['resnet18', 'resnet50', 'mobilenetv2', 'minilm'];
const OTHER_FLOAT = [
  'mobilenetv3',
  'efficientnet-b0',
  'shufflenetv2',
  'convnext-atto',
  'dinov2-small',
  'detector',
  'ocr-detect',
  'ocr-read',
  'whisper-tiny',
  'silero-vad',
];
const QUANTISED = ['minilm-int8', 'distilgpt2-int8', 'distilgpt2-int4', 'resnet18-qdq'];
const DECODERS = ['distilgpt2', 'distilgpt2-int8', 'distilgpt2-int4', 'smollm2', 'smollm2-int4'];
const CLASSIFIERS = ['resnet18', 'resnet50', 'mobilenetv2', 'efficientnet-b0'];
const PEER = join(projectRoot, 'node_modules/onnxruntime-web');

const summary = [];

const PEER_NAMES = { native: NATIVE, litert: LITERT };

/** `work` is a part of each job: `decode` with the length of the `past`, or the length of a `prompt`. */
function racing(title, defaultModels, { host = 'node', threads = 1, peer: rowPeer, simd: rowSimd, ...work } = {}) {
  const { decode } = work;
  return async ({ models = defaultModels, runs, seconds, against, simd = against ? undefined : rowSimd }) => {
    const peerName = against ? undefined : rowPeer;
    const racer = await hosts[host]({ against, peer: peerName });
    const label = [
      title,
      racer.version,
      `${threads} thread${threads > 1 ? 's' : ''}`,
      simd && `${simd} SIMD`,
      peerName && `against ${PEER_NAMES[peerName]}`,
    ]
      .filter(Boolean)
      .join(', ');
    const unit = decode ? 'tokens/s' : 'ms';
    const printRow = startTable(label, `onnxlens, ${unit}`, `Peer, ${unit}`, 'Ratio');
    const ratios = [];
    for (const name of models) {
      const job = {
        ...work,
        folder: ensureModel(name),
        tolerance: toleranceOf(name),
        chaoticSound: entryOf(name).chaoticSound,
        threads,
        runs,
        seconds,
        simd,
        against,
        native: peerName === 'native' ? nativeEntry() : undefined,
        converted: peerName === 'litert' ? convertForLiteRt(name) : undefined,
      };
      const { ours, peer, ratio = NaN, peerAgrees, failure } = await racer.race(job);
      const show = (ms) => figure(decode ? 1000 / ms : ms);
      if (failure) {
        printRow(name, `FAILS: ${failure}`, '', '');
        process.exitCode = 1;
      } else {
        printRow(name, show(ours), show(peer) + (peerAgrees ? '' : ' (outside the tolerance)'), times(ratio));
      }
      ratios.push(ratio);
    }
    await racer.close();
    summary.push([label, ratios]);
  };
}

function printSizes() {
  const ours = readdirSync(distRoot).filter((file) => file.endsWith('.wasm'));
  const printRow = startTable('File', 'KB', 'Gzipped, KB');
  for (const path of [...ours.map((file) => join(distRoot, file)), join(PEER, 'dist/ort-wasm-simd-threaded.wasm')]) {
    const bytes = readFileSync(path);
    printRow(basename(path), ...[bytes, gzipSync(bytes, { level: 9 })].map(({ length }) => (length / 1000).toFixed(0)));
  }
}

const rows = {
  node: racing('Yardstick', YARDSTICK),
  'node-threads': racing('Yardstick', YARDSTICK, { threads: 2 }),
  chromium: racing('Yardstick', YARDSTICK, { host: 'chromium' }),
  'chromium-threads': racing('Yardstick', YARDSTICK, { host: 'chromium', threads: 2 }),
  node20: racing('Yardstick', YARDSTICK, { host: 'node20' }),
  float: racing('Other float models', OTHER_FLOAT),
  quantised: racing('Quantised', QUANTISED),
  decoding: racing('Decoding', DECODERS, { decode: true }),
  speech: racing('Speech', ['kokoro', 'piper']),
  encoders: racing('8-bit encoders', ['minilm-int8', 'minilm-contrib-int8'], { simd: 'wide' }),
  litert: racing('Classifiers', CLASSIFIERS, { host: 'chromium', peer: 'litert' }),
  native: racing('Yardstick', YARDSTICK, { peer: 'native', simd: 'wide' }),
  prompt: racing('A prompt of 256', ['smollm2-genai'], { peer: 'native', prompt: 256 }),
  token: racing('Decoding after 64', ['smollm2-genai'], { peer: 'native', decode: true }),
  'late-token': racing('Decoding after 2,000', ['smollm2-genai'], { peer: 'native', decode: true, past: 2000 }),
  start(options) {
    const [time, memory] = measureStart(options.models ?? YARDSTICK, options);
    summary.push(['New process to first result', time], ['Peak memory of that process', memory]);
  },
  async sweep(options) {
    summary.push(['The sweep of small graphs', await measureSweep(options)]);
  },
  kernels: measureKernels,
  scaling: measureScaling,
  growth: measureGrowth,
  abort: measureAbort,
  comparing: () => measureComparing(ensureModel),
  simplify: measureSimplify,
  shrink: measureShrinking,
  sizes: printSizes,
};

command
  .name('npm run bench --')
  .argument('[models...]', 'race only these, in the row "node" unless --rows says otherwise')
  .addOption(new Option('--rows <names...>', 'parts of the table').choices(Object.keys(rows)))
  .option('--seconds <number>', 'time spent racing each model', Number, 3)
  .option('--runs <count>', 'a fixed number of pairs, in place of --seconds', Number)
  .addOption(new Option('--simd <kind>', 'the plain build, or 256-bit vectors in Node').choices(['plain', 'wide']))
  .option(
    '--against <dist>',
    'race another build of onnxlens, in place of onnxruntime-web',
    (folder) => pathToFileURL(join(folder, 'index.node.js')).href,
  )
  .option('--profile', "show where the models' time goes, in place of a race")
  .parse();
const options = { ...command.opts(), models: command.args.length > 0 ? command.args : undefined };
configure({ simd: options.simd, maxThreads: 1 });

if (options.profile) {
  for (const name of options.models ?? YARDSTICK) await printProfile(name, options);
} else {
  const { version } = JSON.parse(readFileSync(join(PEER, 'package.json'), 'utf8'));
  const peer = options.against ? 'another build of onnxlens' : `onnxruntime-web ${version}`;
  console.log(`Measured on ${cpus()[0].model.trim()}, ${availableParallelism()} cores. The peer is ${peer}.`);
  for (const name of options.rows ?? (options.models ? ['node'] : Object.keys(rows))) await rows[name](options);
  if (summary.some(([, ratios]) => ratios.length > 1)) {
    const printRow = startTable("Summary: the peer's cost over ours", 'Geometric mean', 'Lowest');
    for (const [label, ratios] of summary) printRow(label, times(geometricMean(ratios)), times(Math.min(...ratios)));
  }
}
