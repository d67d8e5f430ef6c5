// What will be fed to the model: what the user gave, and generated values for the rest.
import { batch, signal } from '@preact/signals';
import type { Value, ValueInfo } from 'onnxlens';
import { completeInputs, defaultDims, dimsOfValues, fitToInput, resolveDims, type DataSet } from 'onnxlens/inspect';
import { imageToTensor, type ImageOptions } from '../inputs/image.ts';
import { explain } from './tasks.ts';

export type Given = { origin: string } & ({ value: Value } | { image: ImageBitmap; options: ImageOptions });

export const inputInfos = signal<readonly ValueInfo[]>([]);
export const given = signal<ReadonlyMap<string, Given>>(new Map());
export const dimSizes = signal<Record<string, number>>({});
/** A new record after every edit, which is how a run knows that it is out of date. */
export const feeds = signal<Record<string, Value>>({});
/** By input name. While there is one, Run refuses, so that it never uses an older value unnoticed. */
export const inputErrors = signal<ReadonlyMap<string, string>>(new Map());
export const dataSets = signal<DataSet[]>([]);

/** Where an error is filed that is no one input's. */
export const SHAPES = '';
/** Where the refusal of dropped or opened files is filed, until an input is given or it is dismissed. */
export const FILES = '\0files';
let edits = Promise.resolve();

async function refreshFeeds(): Promise<void> {
  const values = new Map<string, Value>();
  for (const input of inputInfos.value) {
    const entry = given.value.get(input.name);
    if (!entry) continue;
    const dims = resolveDims(input, dimSizes.value);
    values.set(
      input.name,
      'value' in entry ? entry.value : await fitToInput(input, imageToTensor(entry.image, input, dims, entry.options)),
    );
  }
  feeds.value = await completeInputs(inputInfos.value, Object.fromEntries(values), dimSizes.value);
}

export function dismissInputError(name: string): void {
  if (inputErrors.value.has(name)) inputErrors.value = new Map([...inputErrors.value].filter(([key]) => key !== name));
}

export function fileInputError(name: string, error: unknown): void {
  inputErrors.value = new Map([...inputErrors.value, [name, explain(error)]]);
}

async function attempt(name: string, work: () => Promise<void> | void): Promise<void> {
  try {
    await work();
    dismissInputError(name);
  } catch (error) {
    fileInputError(name, error);
  }
}

/** Edits take effect in order. A failure is filed under `name`. */
function edit(name: string, change: () => Promise<void> | void): Promise<void> {
  edits = edits.then(() => attempt(name, change)).then(() => attempt(SHAPES, refreshFeeds));
  return edits;
}

export async function resetInputs(infos: readonly ValueInfo[]): Promise<void> {
  await edits;
  batch(() => {
    inputInfos.value = infos;
    given.value = new Map();
    dimSizes.value = defaultDims(infos);
    feeds.value = {};
    inputErrors.value = new Map();
    dataSets.value = [];
  });
  await edit(SHAPES, () => undefined);
}

/** Null goes back to a generated value. */
export function giveInput(name: string, make: () => Promise<Given | null> | Given | null): Promise<void> {
  return edit(name, async () => {
    const entry = await make();
    dismissInputError(FILES);
    const others = [...given.value].filter(([key]) => key !== name);
    given.value = new Map(entry ? [...others, [name, entry]] : others);
    if (entry && 'value' in entry)
      dimSizes.value = { ...dimSizes.value, ...dimsOfValues(inputInfos.value, { [name]: entry.value }) };
  });
}

export function setDim(name: string, size: number): Promise<void> {
  return edit(SHAPES, () => {
    dimSizes.value = { ...dimSizes.value, [name]: size };
  });
}

export async function settledFeeds(): Promise<Record<string, Value>> {
  await edits;
  if (inputErrors.value.size) throw new Error([...inputErrors.value.values()].join('\n'));
  return feeds.value;
}
