// Races small graphs of every family, element type and awkward shape, to find the cliffs that whole models hide.
import * as onnxlens from 'onnxlens';
import { startTable } from '../../models/markdown.mjs';
import { openPeer, ourEngine } from '../engines.mjs';
import { race } from '../race.mjs';
import { figure, times } from '../statistics.mjs';
import { buildCase } from './case.mjs';
import { data } from './data.mjs';
import { elementwise } from './elementwise.mjs';
import { layers } from './layers.mjs';

// One step of a float16.
const TOLERANCE = 1e-3;

/** Where the host has a Float16Array the peer gives one, and onnxlens always gives bits. */
const asOurs = ({ type, dims, data }) => ({
  type,
  dims,
  data: type === 'float16' ? new Uint16Array(data.buffer) : data,
});

/** The peer's outputs are the expected ones, so a configuration on which the two differ is not timed. */
async function raceCase(engines, write, job) {
  const { bytes, feeds } = buildCase(write);
  const session = await engines.peer(bytes);
  const expected = Object.fromEntries(
    Object.entries(await session.run(feeds)).map(([name, value]) => [name, asOurs(value)]),
  );
  await session.close();
  return race(engines, bytes, { feeds, expected }, { ...job, tolerance: TOLERANCE });
}

/** Returns the ratios. `models` are patterns that pick configurations by their labels. */
export async function measureSweep({ models = [''], runs = 41, simd, against }) {
  // The peer's outputs are the reference, so its reading holds where it departs from ONNX.
  const job = { threads: 1, runs, simd, against, isBrief: true, dialect: against ? undefined : 'onnxruntime' };
  const engines = { ours: ourEngine(onnxlens, job), peer: await openPeer(job) };
  const printRow = startTable('Sweep, 1 thread', 'onnxlens, ms', 'Peer, ms', 'Ratio');
  const ratios = [];
  for (const [label, write] of [...elementwise, ...layers, ...data]) {
    if (!models.some((pattern) => new RegExp(pattern).test(label))) continue;
    const result = await raceCase(engines, write, job).catch((error) => ({ failure: `the peer: ${error.message}` }));
    if (result.failure) {
      printRow(label, `FAILS: ${result.failure}`, '', '');
      process.exitCode = 1;
    } else {
      printRow(label, figure(result.ours), figure(result.peer), times(result.ratio));
      ratios.push(result.ratio);
    }
  }
  console.log(
    `\n${ratios.length} configurations; the peer is faster on ${ratios.filter((ratio) => ratio < 1).length}.`,
  );
  return ratios;
}
