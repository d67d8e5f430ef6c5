import { signal } from '@preact/signals';
import { compareResults } from './comparison.ts';
import { settledFeeds } from './inputs.ts';
import { program } from './model.ts';
import { results, setResults } from './results.ts';
import { startTask, type Task } from './tasks.ts';
import { colouring } from './view.ts';

export const timeFused = signal(false);

export async function traceModel(task: Task): Promise<void> {
  if (!program.value) return;
  const inputs = await settledFeeds();
  const fused = timeFused.value;
  const trace = await program.value.trace(inputs, { fused, signal: task.signal, onProgress: task.stage('Running') });
  const isFirst = !results.value;
  setResults({ isSaved: false, trace, inputs, fused });
  if (isFirst && colouring.value === 'operator') colouring.value = 'time';
  await compareResults(task);
}

export function run(): void {
  startTask('Running', traceModel);
}
