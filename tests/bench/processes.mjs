// What only a new process can show: time to the first result, peak memory, and how both grow with the work.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { serialize } from 'node:v8';
import { readDataSet } from '../models/data-sets.mjs';
import { ensureModel } from '../models/ensure.ts';
import { startTable } from '../models/markdown.mjs';
import { figure, median, summarize, times } from './statistics.mjs';

const script = fileURLToPath(new URL('fresh-process.mjs', import.meta.url));

function repeatBatch({ type, dims: [batch, ...rest], data }, copies) {
  const repeated = new data.constructor(data.length * copies);
  for (let copy = 0; copy < copies; copy++) repeated.set(data, copy * data.length);
  return { type, dims: [batch * copies, ...rest], data: repeated };
}

function inFreshProcess(side, folder, { batch = 1, runs = 1, against } = {}) {
  const scratch = mkdtempSync(join(tmpdir(), 'onnxlens-bench-'));
  try {
    const feeds = Object.entries(readDataSet(folder).feeds).map(([name, value]) => [
      name,
      batch > 1 ? repeatBatch(value, batch) : value,
    ]);
    writeFileSync(join(scratch, 'feeds'), serialize(Object.fromEntries(feeds)));
    const start = Date.now();
    const args = [
      script,
      side,
      join(folder, 'model.onnx'),
      join(scratch, 'feeds'),
      runs,
      ...(against ? [against] : []),
    ];
    const { firstResultAt, runMs, peakMegabytes } = JSON.parse(execFileSync(process.execPath, args));
    return { firstResultMs: firstResultAt - start, runMs: median(runMs), peakMegabytes };
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

/** Returns the ratios for time and the ratios for memory. */
export function measureStart(names, { runs = 9, against }) {
  const printRow = startTable('New process', 'First result, ms', 'Peer', 'Ratio', 'Peak memory, MB', 'Peer', 'Ratio');
  const rows = names.map((name) => {
    const folder = ensureModel(name);
    const pairs = Array.from({ length: runs }, () =>
      ['ours', 'peer'].map((side) => inFreshProcess(side, folder, { against })),
    );
    const results = ['firstResultMs', 'peakMegabytes'].map((key) =>
      summarize(pairs.map(([ours, peer]) => ({ ours: ours[key], peer: peer[key] }))),
    );
    printRow(name, ...results.flatMap(({ ours, peer, ratio }) => [figure(ours), figure(peer), times(ratio)]));
    return results.map(({ ratio }) => ratio);
  });
  return [0, 1].map((column) => rows.map((row) => row[column]));
}

export function measureAbort() {
  const printRow = startTable('From the signal to the next result, in an endless Loop', 'Median, ms', 'Longest, ms');
  for (const place of ['calling thread', 'worker']) {
    const delays = JSON.parse(
      execFileSync(process.execPath, [fileURLToPath(new URL('abort.mjs', import.meta.url)), place]),
    );
    printRow(place, figure(median(delays)), figure(Math.max(...delays)));
  }
}

export function measureScaling() {
  const chains = ensureModel('chains', { recipe: ['synthetic.chains'], light: true });
  const printRow = startTable('Ten times the work', 'First result, ms', 'One run, ms', 'Peak memory, MB');
  const cases = [
    ...['resnet18', 'minilm'].map((name) => [
      `${name}, batch 1 to 10`,
      [ensureModel(name), 1],
      [ensureModel(name), 10],
    ]),
    ['2,000 to 20,000 nodes', [join(chains, '2000'), 1], [join(chains, '20000'), 1]],
  ];
  for (const [label, ...sizes] of cases) {
    const [small, large] = sizes.map(([folder, batch]) => inFreshProcess('ours', folder, { batch, runs: 7 }));
    const growth = (key) => `${figure(small[key])} to ${figure(large[key])} (${times(large[key] / small[key])})`;
    printRow(label, ...['firstResultMs', 'runMs', 'peakMegabytes'].map(growth));
  }
}
