// A child process that races each job that its parent sends. The peer fixes its thread count once a process.
import { join } from 'node:path';
import * as onnxlens from 'onnxlens';
import * as ort from 'onnxruntime-web';
import { readDataSet } from '../models/data-sets.mjs';
import { ourEngine, peerEngine } from './engines.mjs';
import { race } from './race.mjs';

let engines;
process.on('message', async (job) => {
  engines ??= { ours: ourEngine(onnxlens, job), peer: peerEngine(ort, job) };
  process.send(await race(engines, join(job.folder, 'model.onnx'), readDataSet(job.folder), job));
});
