// What will be fed to the model: what the user gave, and generated values for the rest.
import { batch, signal } from '@preact/signals';
import type { Value, ValueInfo } from 'onnxlens';
import {
  completeInputs,
  defaultDims,
  dimsOfValues,
  isSampleRate,
  soundInput,
  tokenInput,
  type DataSet,
} from 'onnxlens/inspect';
import type { Reading, SampleItem, SampleOptions } from 'onnxlens/read';
import { openedWithFiles } from './companions.ts';
import { explain } from './tasks.ts';

export interface Given {
  origin: string;
  value: Value;
}

/** Texts or files, and the inputs that the readers made of them. */
export interface Source {
  origin: string;
  items: SampleItem[];
  reading: Reading;
}

export const inputInfos = signal<readonly ValueInfo[]>([]);
export const given = signal<ReadonlyMap<string, Given>>(new Map());
/** A value in `given` takes the place of one that a source makes. */
export const sources = signal<readonly Source[]>([]);
/** What the user has changed about how pictures and tables are read. It stays for the model's next file. */
export const readOptions = signal<SampleOptions>({});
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
/** Where a size is filed at which a picture cannot be prepared, or the model's files could not give one. */
export const DIMS = '\0dims';
let edits = Promise.resolve();

/** The sizes that the user set or that the model's graph states, as against guesses. */
let chosenDims: Record<string, number> = {};
const readings = new WeakMap<object, Reading>();

/** The text, picture, sound or table behind the inputs of a run. */
export function readingOf(inputs: object): Reading | undefined {
  return readings.get(inputs);
}

export function originOf(name: string): string | undefined {
  return (given.value.get(name) ?? sources.value.find(({ reading }) => Object.hasOwn(reading.feeds, name)))?.origin;
}

function givenValues(): Record<string, Value> {
  return Object.fromEntries([...given.value].map(([name, { value }]) => [name, value]));
}

async function refreshFeeds(): Promise<void> {
  const parts = sources.value.map(({ reading }) => reading);
  const values = { ...parts.reduce((all, part) => ({ ...all, ...part.feeds }), {}), ...givenValues() };
  const completed = await completeInputs(inputInfos.value, values, dimSizes.value);
  if (parts.length > 0)
    readings.set(
      completed,
      parts.reduce((all, part) => ({ ...all, ...part })),
    );
  feeds.value = completed;
}

async function readSource(origin: string, items: SampleItem[]): Promise<Source> {
  const [{ readItems }, opened] = await Promise.all([import('onnxlens/read'), openedWithFiles()]);
  // A rate that was typed tells the reader of sound what to resample to.
  const values = Object.fromEntries(Object.entries(givenValues()).filter(([name]) => isSampleRate(name)));
  const reading = await readItems(opened, items, { ...readOptions.value, dims: chosenDims, values });
  dimSizes.value = { ...dimSizes.value, ...dimsOfValues(inputInfos.value, reading.feeds) };
  return { origin, items, reading };
}

async function readAgain(isAffected: (reading: Reading) => unknown): Promise<void> {
  const again = (source: Source) =>
    isAffected(source.reading) ? readSource(source.origin, source.items) : Promise.resolve(source);
  sources.value = await Promise.all(sources.value.map(again));
}

/** Whether an input is the text, picture, sound or table itself, and not a mask or a rate that goes with it. */
function isSubjectOf({ reading }: Source, name: string): boolean {
  if (reading.text) return name === tokenInput(inputInfos.value)?.name;
  return reading.sound ? name === soundInput(inputInfos.value)?.name : Object.hasOwn(reading.feeds, name);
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
  chosenDims = {};
  batch(() => {
    inputInfos.value = infos;
    given.value = new Map();
    sources.value = [];
    readOptions.value = {};
    dimSizes.value = defaultDims(infos);
    feeds.value = {};
    inputErrors.value = new Map();
    dataSets.value = [];
  });
  await edit(SHAPES, () => undefined);
}

/** Once the model's files are known, a decoder's cache gets its true shape in place of a guess. */
export async function sizeCache(): Promise<void> {
  const isOpenCache = ({ name, dims }: ValueInfo) =>
    /^past/i.test(name) && [dims?.[1], dims?.[3]].some((dim) => typeof dim === 'string');
  if (!inputInfos.value.some(isOpenCache)) return;
  await edit(DIMS, async () => {
    const sizes = await (await import('onnxlens/read')).cacheDims(await openedWithFiles());
    dimSizes.value = { ...dimSizes.value, ...sizes };
  });
}

/** Null goes back to a generated value. */
export function giveInput(name: string, make: () => Promise<Given | null> | Given | null): Promise<void> {
  return edit(name, async () => {
    const entry = await make();
    dismissInputError(FILES);
    const others = [...given.value].filter(([key]) => key !== name);
    given.value = new Map(entry ? [...others, [name, entry]] : others);
    sources.value = sources.value.filter((source) => !isSubjectOf(source, name));
    if (isSampleRate(name)) await readAgain(({ sound }) => sound);
    if (entry) dimSizes.value = { ...dimSizes.value, ...dimsOfValues(inputInfos.value, { [name]: entry.value }) };
  });
}

/** They replace whatever fed the same inputs. A refusal is filed under `place`. */
export function giveItems(place: string, origin: string, items: SampleItem[]): Promise<void> {
  return edit(place, async () => {
    const source = await readSource(origin, items);
    const isFed = (name: string) => Object.hasOwn(source.reading.feeds, name);
    batch(() => {
      for (const name of [FILES, ...Object.keys(source.reading.feeds)]) dismissInputError(name);
      given.value = new Map([...given.value].filter(([name]) => !isFed(name) || isSampleRate(name)));
      sources.value = [...sources.value.filter(({ reading }) => !Object.keys(reading.feeds).some(isFed)), source];
    });
  });
}

/** With no change, it reads everything again, as after the model has got more of its files. */
export function changeReading(place: string, change: () => SampleOptions = () => ({})): Promise<void> {
  return edit(place, () => {
    readOptions.value = { ...readOptions.value, ...change() };
    return readAgain(() => true);
  });
}

export function setDim(name: string, size: number): Promise<void> {
  return edit(DIMS, () => {
    chosenDims = { ...chosenDims, [name]: size };
    dimSizes.value = { ...dimSizes.value, [name]: size };
    return readAgain(({ pictures }) => pictures);
  });
}

export async function settledFeeds(): Promise<Record<string, Value>> {
  await edits;
  if (inputErrors.value.size) throw new Error([...inputErrors.value.values()].join('\n'));
  return feeds.value;
}
