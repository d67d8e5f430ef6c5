// Opening one of the models of a repository, on the hub or in a dropped folder.
import { signal } from '@preact/signals';
import type { LoadOptions } from 'onnxlens';
import { baseName, type NamedFile } from 'onnxlens/inspect';
import { findModels, type FoundModels, type ModelFiles } from 'onnxlens/read';
import { openModel } from '../state/open.ts';
import { message, type Task } from '../state/tasks.ts';
import { isHubOpen } from './HubButton.tsx';

/** The models that the dialog offers. */
export const offered = signal<FoundModels | null>(null);

export async function openVariant(found: FoundModels, variant: string, task: Task): Promise<void> {
  let files: ModelFiles;
  const source = async ({ signal: abort, onProgress }: LoadOptions) => {
    const opened = await found.open({ variant, signal: abort, onProgress });
    files = opened.files;
    return opened.model;
  };
  await openModel(
    { name: baseName(variant), source, companions: { isListed: true, get: () => Promise.resolve(files) } },
    task,
  );
}

/** Asks which, unless there is a usual one. */
async function openUsual(found: FoundModels, task: Task, variant = found.usual?.path): Promise<void> {
  offered.value = found;
  if (variant === undefined) {
    isHubOpen.value = true;
    return;
  }
  await openVariant(found, variant, task);
  if (found.variants.length > 1)
    message.value = { kind: 'note', text: `Opened ${variant}. “Hub…” lists the other variants.` };
}

export async function openAmong(files: readonly NamedFile[], task: Task): Promise<void> {
  await openUsual(await findModels(files), task);
}

/** `?hub=owner/name`, perhaps with `variant` and `endpoint`. */
export async function openFromQuery(query: URLSearchParams, task: Task): Promise<void> {
  const found = await findModels(query.get('hub') ?? '', {
    endpoint: query.get('endpoint') ?? undefined,
    signal: task.signal,
  });
  await openUsual(found, task, query.get('variant') ?? undefined);
}
