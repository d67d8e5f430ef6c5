// The files that came with the open model, such as its tokenizer and its labels.
import type { NamedFile } from 'onnxlens/inspect';
import type { ModelFiles, ModelPlace, OpenedModel } from 'onnxlens/read';
import { opened } from './model.ts';
import { modelSignal } from './per-model.ts';

export interface Companions {
  /** Whether the model came in a folder or repository, so that looking for its files costs no failed requests. */
  isListed: boolean;
  get: () => Promise<ModelFiles>;
}

export const companions = modelSignal<Companions | null>(null);

async function filesAt(place: ModelPlace, path?: string): Promise<ModelFiles> {
  const model = opened.value?.model;
  if (!model) throw new Error('Open a model first.');
  return (await import('onnxlens/read')).filesOfModel(model, place, path);
}

/** Nothing is loaded or fetched until a file is needed. */
export function companionsAt(place: ModelPlace, path?: string): Companions {
  let files: Promise<ModelFiles> | undefined;
  return { isListed: Array.isArray(place) && place.length > 1, get: () => (files ??= filesAt(place, path)) };
}

export async function openedWithFiles(): Promise<OpenedModel> {
  const model = opened.value?.model;
  if (!model) throw new Error('Open a model first.');
  return { model, files: await (companions.value ?? companionsAt([])).get() };
}

export async function addCompanions(added: readonly NamedFile[]): Promise<void> {
  const files = (await openedWithFiles()).files.with(added);
  companions.value = { isListed: true, get: () => Promise.resolve(files) };
}

/** Those of these files that say how to feed or read the model, by their names. */
export async function companionsAmong(files: readonly NamedFile[]): Promise<NamedFile[]> {
  if (!files.some(({ path }) => /\.(json|txt)$/.test(path))) return [];
  const names = (await import('onnxlens/read')).companionNames(opened.value?.name ?? '');
  return files.filter(({ path }) => names.some((name) => `/${path}`.endsWith(`/${name}`)));
}
