// What the tests of onnxlens/ort share. Most run on onnxruntime-web too, which shows that they test what callers get.
import * as ours from 'onnxlens/ort';
import * as theirs from 'onnxruntime-web';
import { model, node } from '../support/onnx.mjs';
import { float32 } from './models.mjs';

theirs.env.wasm.numThreads = 1;
theirs.env.logLevel = 'fatal';

export const runtimes = { onnxlens: ours, 'onnxruntime-web': theirs };

/** Appends x to a cache, as a decoder does. */
export const appender = model({
  opsets: { 'unused.domain': 1 },
  nodes: [
    node('Concat', ['past', 'x'], ['present'], { axis: 0 }),
    node('ReduceSum', ['present'], ['sum'], { keepdims: 0 }),
  ],
  inputs: { past: float32('length', 'width'), x: float32(1, 'width') },
  outputs: { present: float32('longer', 'width'), sum: float32() },
});
