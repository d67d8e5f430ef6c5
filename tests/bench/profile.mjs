// Times of single operators, from traces of what `run` executes.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'onnxlens';
import { readDataSet } from '../models/data-sets.mjs';
import { ensureModel } from '../models/ensure.ts';
import { startTable } from '../models/markdown.mjs';
import { worstOutput } from '../models/values.mjs';
import { multiplyAddPeak } from './peak.mjs';
import { figure, median } from './statistics.mjs';

const SLOWEST_STEPS = 15;

async function timeSteps(folder, runs) {
  const { feeds, expected } = readDataSet(folder);
  const model = await load(join(folder, 'model.onnx'));
  const program = await model.convert({ threads: 1 });
  const { error } = worstOutput(await program.run(feeds), expected);
  for (const end = performance.now() + 300; performance.now() < end;) await program.run(feeds);
  const traces = [];
  for (let index = 0; index < runs; index++) {
    const trace = await program.trace(feeds, { fused: true });
    traces.push(trace.steps);
    trace.dispose();
  }
  const { properties } = model.metadata;
  program.dispose();
  model.dispose();
  const steps = traces[0].map((step, index) => ({ ...step, ms: median(traces.map((all) => all[index].ms)) }));
  return { steps: steps.sort((a, b) => b.ms - a.ms), error, properties };
}

function percent(share) {
  return `${(100 * share).toFixed(0)}%`;
}

export async function printProfile(name, { runs = 7 }) {
  const { steps, error } = await timeSteps(ensureModel(name), runs);
  const sum = (some) => some.reduce((total, { ms }) => total + ms, 0);
  console.log(`\n${name}: ${steps.length} steps in ${figure(sum(steps))} ms, largest error ${error.toExponential(1)}`);
  const printOperator = startTable('Operator', 'Steps', 'ms', 'Share');
  for (const [op, group] of [...Map.groupBy(steps, (step) => step.op)].sort((a, b) => sum(b[1]) - sum(a[1]))) {
    printOperator(op, group.length, sum(group).toFixed(3), percent(sum(group) / sum(steps)));
  }
  const printStep = startTable('Slowest steps', 'Output', 'First source', 'ms');
  for (const { op, outputs, sources, ms } of steps.slice(0, SLOWEST_STEPS)) {
    printStep(op, outputs[0]?.dims.join('×'), sources[0], ms.toFixed(3));
  }
}

export async function measureKernels({ runs = 31, simd = 'relaxed' }) {
  const folder = ensureModel('kernels', { recipe: ['synthetic.kernels'], light: true });
  const peak = await multiplyAddPeak(simd);
  const printRow = startTable('Kernel', 'GFLOP/s', `Share of the ${simd} multiply-add peak, ${figure(peak)} GFLOP/s`);
  for (const label of readdirSync(folder).filter((name) => !name.startsWith('.'))) {
    const { steps, error, properties } = await timeSteps(join(folder, label), runs);
    if (error > 1e-3) throw new Error(`${label} is off by ${error} of its largest value`);
    // The other steps change the layout at the graph's edges, which a whole model does only once.
    const rate = properties.operations / steps.find(({ op }) => /conv|matmul|attention/i.test(op)).ms / 1e6;
    printRow(label, figure(rate), percent(rate / peak));
  }
}
