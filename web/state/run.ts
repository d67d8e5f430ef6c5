import { signal } from '@preact/signals';
import { OnnxLensError } from 'onnxlens';
import { pace } from 'onnxlens/inspect';
import { compareResults } from './comparison.ts';
import { given, inputInfos, settledFeeds } from './inputs.ts';
import { program } from './model.ts';
import { results, setResults } from './results.ts';
import { startTask, type Task } from './tasks.ts';
import { colouring } from './view.ts';

const QUICK_RUN_MS = 500;

export const timeFused = signal(false);

function blameGeneratedInputs(error: unknown): never {
  if (
    !(error instanceof OnnxLensError) ||
    error.code !== 'invalid-input' ||
    given.value.size === inputInfos.value.length
  )
    throw error;
  const advice = 'Some inputs were generated; the model may need other sizes or values.';
  throw new OnnxLensError(error.code, `${error.message}\n${advice}`, { node: error.node, cause: error });
}

export async function traceModel(task: Task): Promise<void> {
  const converted = program.value;
  if (!converted) return;
  const inputs = await settledFeeds();
  const fused = timeFused.value;
  const record = () => converted.trace(inputs, { fused, signal: task.signal, onProgress: task.stage('Running') });
  const isFirst = !results.value;
  const start = performance.now();
  let trace = await record().catch(blameGeneratedInputs);
  // The first times are mostly the browser compiling the engine, so a quick first run is repeated.
  if (isFirst && performance.now() - start < QUICK_RUN_MS) {
    trace.dispose();
    trace = await record();
  }
  await pace();
  setResults({ isSaved: false, trace, inputs, fused });
  if (isFirst && colouring.value === 'operator') colouring.value = 'time';
  await compareResults(task);
}

export function run(): void {
  startTask('Running', traceModel);
}
