// Running the model, and whether the run on screen is still that of the inputs on screen.
import { batch, computed, effect, signal } from '@preact/signals';
import { OnnxLensError, type Program } from 'onnxlens';
import { pace } from 'onnxlens/inspect';
import { compareResults } from './comparison.ts';
import { feeds, given, inputErrors, inputInfos, originOf, settledFeeds } from './inputs.ts';
import { program } from './model.ts';
import { modelSignal } from './per-model.ts';
import { results, setResults, type LiveRun } from './results.ts';
import { isBusy, startTask, type Task } from './tasks.ts';
import { colouring } from './view.ts';

/** Set only while the run that changes it is under way, so that the box cannot disagree with the table afterwards. */
const askedFused = signal<boolean | null>(null);
effect(() => {
  if (!isBusy.value) askedFused.value = null;
});
export const isFused = computed(() => askedFused.value ?? results.value?.fused ?? false);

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
  const made = { isSaved: false, program: converted, inputs, given: given.value, fused: isFused.value } as const;
  const options = { fused: made.fused, signal: task.signal, onProgress: task.stage('Running') };
  const trace = await converted.trace(inputs, options).catch(blameGeneratedInputs);
  await pace();
  return { ...made, trace };
}

export async function traceModel(task: Task): Promise<void> {
  if (!program.value) return;
  const finished = await recordRun(program.value, task).catch((error: unknown) => {
    const node = error instanceof OnnxLensError ? error.node : undefined;
    unfinished.value = task.signal.aborted ? { outcome: 'cancelled' } : { outcome: 'failed', node };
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

export function runFused(fused: boolean): void {
  run();
  askedFused.value = fused;
}
