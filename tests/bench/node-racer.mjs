// A child process that races each job that its parent sends. The peer fixes its thread count once a process.
import { join } from 'node:path';
import * as onnxlens from 'onnxlens';
import { readDataSet } from '../models/data-sets.mjs';
import { openPeer, ourEngine } from './engines.mjs';
import { race } from './race.mjs';

let engines;
process.on('message', async (job) => {
  engines ??= { ours: ourEngine(onnxlens, job), peer: await openPeer(job) };
  process.send(await race(engines, join(job.folder, 'model.onnx'), readDataSet(job.folder), job));
});
