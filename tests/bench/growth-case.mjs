// Measures one case of growth.mjs, or lists them. Each needs a new process, since the wasm heap never shrinks.
import { readFileSync } from 'node:fs';
import { configure, engineInfo, load } from 'onnxlens';
import { cutWeight, hungry, hungryIfs, unrolled } from '../api/growing-models.mjs';
import { countingLoop, programOf } from '../api/models.mjs';
import { f32, i64 } from '../support/onnx.mjs';
import { figure, median, times } from './statistics.mjs';

const [name, resnetPath] = process.argv.slice(2);
const megabytes = async (field) => `${figure((await engineInfo())[field] / 1e6)} MB`;

async function heapAfter(programs, { bytes, feeds }) {
  const idle = [];
  while (idle.length < programs) {
    idle.push(await programOf(bytes));
    await idle.at(-1).run(feeds);
  }
  return `a heap of ${await megabytes('heapBytes')}`;
}

async function convertMs(bytes) {
  const model = await load(bytes);
  const samples = [];
  while (samples.length < 5) {
    const start = performance.now();
    (await model.convert()).dispose();
    samples.push(performance.now() - start);
  }
  return median(samples);
}

async function convertBesideResnet({ bytes }) {
  const [ms, resnetMs] = [await convertMs(bytes), await convertMs(readFileSync(resnetPath))];
  return `converts in ${figure(ms)} ms, ${times(ms / resnetMs)} the time of ResNet-50`;
}

const cases = {
  '12 Ifs in a row that each need 400 MB': () => heapAfter(1, hungryIfs(12, 400e6)),
  '6 idle programs that each needed 820 MB': () => heapAfter(6, hungry(820e6)),
  'A weight of 26 MB in 400 Slices': () => convertBesideResnet(cutWeight('Slice', 400, 128)),
  'A weight of 26 MB in one Split of 400': () => convertBesideResnet(cutWeight('Split', 400, 128)),
  async 'A weight of 4 MB transposed at each of 100 steps'() {
    const program = await programOf(unrolled(100, 1024).bytes);
    const held = await megabytes('allocatedBytes');
    program.dispose();
    return `${held} held`;
  },
  async 'A queue of 1,000 short runs with a timeout of 50 ms'() {
    const program = await programOf(countingLoop);
    const [start, signal] = [performance.now(), AbortSignal.timeout(50)];
    const runs = Array.from({ length: 1000 }, () => program.run({ count: i64(3000), x: f32(0) }, { signal }));
    const aborted = (await Promise.allSettled(runs)).filter(({ reason }) => reason?.code === 'aborted');
    return `${aborted.length} aborted after ${figure(performance.now() - start)} ms`;
  },
};

configure({ maxThreads: 1 });
console.log(name === undefined ? JSON.stringify(Object.keys(cases)) : await cases[name]());
