// Running the model, and whether the run on screen is still that of the inputs on screen.
import { batch, computed } from '@preact/signals';
import { OnnxLensError, type Program } from 'onnxlens';
import { pace } from 'onnxlens/inspect';
import { compareResults } from './comparison.ts';
import { feeds, given, inputErrors, inputInfos, originOf, settledFeeds } from './inputs.ts';
import { program } from './model.ts';
import { modelSignal } from './per-model.ts';
import { results, setResults, type LiveRun } from './results.ts';
import { startTask, type Task } from './tasks.ts';
import { colouring } from './view.ts';

/** What the next run is asked for. It goes back to what the table shows if that run does not finish. */
export const timeFused = modelSignal(false);
/** How the latest attempt ended, if it left no results. `node` is the one that failed. */
export const unfinished = modelSignal<{ outcome: 'cancelled' | 'failed'; node?: string } | null>(null);

/** Why the run on screen is not the answer for the inputs on screen; null while it is. */
export const staleness = computed(() => {
  const shown = results.value;
  if (!shown || shown.isSaved) return null;
  if (unfinished.value) return `last run ${unfinished.value.outcome === 'failed' ? 'failed' : 'cancelled'}`;
  return shown.inputs !== feeds.value || inputErrors.value.size > 0 ? 'inputs changed' : null;
});

function blameGeneratedInputs(error: unknown): never {
  if (
    !(error instanceof OnnxLensError) ||
    error.code !== 'invalid-input' ||
    inputInfos.value.every(({ name }) => originOf(name) !== undefined)
  )
    throw error;
  const advice = 'Some inputs were generated; the model may need other sizes or values.';
  throw new OnnxLensError(error.code, `${error.message}\n${advice}`, { node: error.node, cause: error });
}

async function recordRun(converted: Program, task: Task): Promise<LiveRun> {
  const inputs = await settledFeeds();
  const made = { isSaved: false, program: converted, inputs, given: given.value, fused: timeFused.value } as const;
  const options = { fused: made.fused, signal: task.signal, onProgress: task.stage('Running') };
  const trace = await converted.trace(inputs, options).catch(blameGeneratedInputs);
  await pace();
  return { ...made, trace };
}

function noteUnfinished(error: unknown, { signal }: Task): void {
  const node = error instanceof OnnxLensError ? error.node : undefined;
  batch(() => {
    unfinished.value = signal.aborted ? { outcome: 'cancelled' } : { outcome: 'failed', node };
    timeFused.value = results.value?.fused ?? false;
  });
}

export async function traceModel(task: Task): Promise<void> {
  if (!program.value) return;
  const finished = await recordRun(program.value, task).catch((error: unknown) => {
    noteUnfinished(error, task);
    throw error;
  });
  batch(() => {
    if (!results.value && colouring.value === 'operator') colouring.value = 'time';
    setResults(finished);
    unfinished.value = null;
  });
  await compareResults(task);
}

export function run(): void {
  startTask('Running', traceModel);
}
