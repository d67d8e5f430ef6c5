// The one long job that the page is doing, and what went wrong with the last one.
import { signal } from '@preact/signals';
import { OnnxLensError, type LoadOptions } from 'onnxlens';
import { formatNames } from 'onnxlens/inspect';
import { selectSources } from './selection.ts';

export interface Task {
  signal: AbortSignal;
  /** Names the stage that the task has reached, and returns the callback for its progress. */
  stage: (label: string) => (progress: { done: number; total: number | null }) => void;
}

export const activity = signal<{ label: string; fraction: number | null } | null>(null);
export const isBusy = signal(false);
export const message = signal<{ kind: 'error' | 'note'; text: string } | null>(null);

const PROGRESS_INTERVAL_MS = 150;
const PATIENCE_MS = 2000;
const STUCK =
  'The engine is in one long step, such as a conversion, which cannot be interrupted. Wait for it, or reload the page.';

let current = new AbortController();
let queue = Promise.resolve();

export function explain(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function report(error: unknown): void {
  if (error instanceof OnnxLensError && error.code === 'aborted') return;
  if (error instanceof OnnxLensError && error.node !== undefined) selectSources([error.node]);
  message.value = { kind: 'error', text: explain(error) };
}

/** Nothing that the user gave is dropped in silence. */
export function noteUnused(names: readonly string[]): void {
  if (names.length === 0) return;
  const before = message.value?.kind === 'note' ? `${message.value.text}\n` : '';
  message.value = { kind: 'note', text: `${before}Not used: ${formatNames(names)}.` };
}

export function downloadProgress({ stage }: Task, label: string): NonNullable<LoadOptions['onProgress']> {
  const show = stage(label);
  return ({ loaded, total }) => {
    show({ done: loaded, total });
  };
}

/** Says so if the task does not stop soon. */
export function cancelTask(): void {
  current.abort();
  const timer = setTimeout(() => (message.value = { kind: 'note', text: STUCK }), PATIENCE_MS);
  void queue.then(() => {
    clearTimeout(timer);
    if (message.value?.text === STUCK) message.value = null;
  });
}

/** Cancels the task before it, and starts once that has stopped. */
export function startTask(label: string, work: (task: Task) => Promise<void>): void {
  cancelTask();
  const controller = (current = new AbortController());
  const stage: Task['stage'] = (name) => {
    const show = (fraction: number | null) => {
      if (controller === current) activity.value = { label: name, fraction };
    };
    show(null);
    let shownAt = -Infinity;
    return ({ done, total }) => {
      // Repainting takes processor time from the run that is being timed.
      if (performance.now() - shownAt < PROGRESS_INTERVAL_MS) return;
      shownAt = performance.now();
      show(total ? Math.min(1, done / total) : null);
    };
  };
  stage(label);
  isBusy.value = true;
  message.value = null;
  queue = queue
    .then(() => (controller.signal.aborted ? undefined : work({ signal: controller.signal, stage })))
    .catch((error: unknown) => {
      if (!controller.signal.aborted) report(error);
      else if (controller === current) message.value = { kind: 'note', text: 'Cancelled.' };
    })
    .finally(() => {
      if (controller !== current) return;
      activity.value = null;
      isBusy.value = false;
    });
}
