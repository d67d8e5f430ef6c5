// Decides what dropped or picked files are for.
import { OnnxLensError } from 'onnxlens';
import {
  baseName,
  bytesOfFile,
  extensionOf,
  findDataSets,
  formatCount,
  formatNames,
  openTrace,
  readInput,
  readReferences,
  readZip,
  TRACE_EXTENSION,
  type DataSet,
  type NamedFile,
} from 'onnxlens/inspect';
import type { ValueInfo } from 'onnxlens';
import { defaultImageOptions, imageLayouts, isImageFile } from '../inputs/image.ts';
import { compareResults, setReference, type Reference } from './comparison.ts';
import { dataSets, fileInputError, FILES, given, giveFiles, giveInput, inputInfos, type Given } from './inputs.ts';
import { graphs, opened } from './model.ts';
import { loadModel, modelFrom, openModel, openSavedTrace } from './open.ts';
import { results } from './results.ts';
import { staleness, traceModel } from './run.ts';
import { explain, message, startTask, type Task } from './tasks.ts';
import { colouring, resultsTab } from './view.ts';

const VALUE_EXTENSIONS = ['.npy', '.npz', '.pb', '.txt', '.csv', '.tsv', '.json'];

/** A model that still lacks its external data, waiting for the next files. */
let incomplete: NamedFile[] = [];

function withExtension(files: readonly NamedFile[], ...extensions: string[]): NamedFile[] {
  return files.filter(({ path }) => extensions.includes(extensionOf(path)));
}

async function unzipped(file: NamedFile): Promise<NamedFile[]> {
  if (extensionOf(file.path) !== '.zip') return [file];
  const entries = Object.entries(readZip(await bytesOfFile(file), file.path));
  return entries.map(([path, bytes]) => ({ path, blob: new Blob([bytes as Uint8Array<ArrayBuffer>]) }));
}

function findModel(files: readonly NamedFile[]): NamedFile | undefined {
  const models = withExtension(files, '.onnx').sort((a, b) => a.path.length - b.path.length);
  const isAlone = models.length < 2 || models[0].path.split('/').length < models[1].path.split('/').length;
  if (!isAlone)
    throw new Error(
      `There are several models here: ${formatNames(models.map(({ path }) => path))}. Open one at a time.`,
    );
  return models.at(0);
}

export async function readGiven(input: ValueInfo, file: NamedFile): Promise<Given> {
  const origin = baseName(file.path);
  if (!isImageFile(file)) return { origin, value: await readInput(input, file) };
  if (imageLayouts(input).length === 0) throw new Error(`Input "${input.name}" does not have the shape of an image.`);
  const image = await createImageBitmap(file.blob).catch(() => {
    throw new Error(`${origin} is not an image that this browser can read.`);
  });
  const before = given.value.get(input.name);
  return { origin, image, options: before && 'image' in before ? before.options : defaultImageOptions(input) };
}

async function tensorReference(name: string, files: readonly NamedFile[]): Promise<Reference> {
  const onnx = graphs.value.onnx;
  const outputs =
    opened.value?.model?.outputs ?? onnx?.graph.outputs.map((id) => ({ name: id, type: 'unknown', dims: null })) ?? [];
  return { name, values: await readReferences(outputs, new Set(onnx?.values.keys()), files) };
}

async function applyDataSet({ name, inputs, outputs }: DataSet): Promise<void> {
  await giveFiles(inputs, name);
  if (outputs.length) setReference(await tensorReference(`the outputs of ${name}`, outputs));
}

export function chooseDataSet(set: DataSet): void {
  startTask(`Reading ${set.name}`, () => applyDataSet(set));
}

/** A picture goes to the input that it is named after, and the others to the remaining inputs in order. */
async function giveImages(images: readonly NamedFile[]): Promise<void> {
  if (images.length === 0) return;
  const inputs = inputInfos.value.filter((info) => imageLayouts(info).length > 0);
  const paths = formatNames(images.map(({ path }) => path));
  if (inputs.length === 0)
    throw new Error(`No input of this model has the shape of an image, so ${paths} has no place.`);
  if (images.length > inputs.length)
    throw new Error(`This model takes ${formatCount(inputs.length, 'image')} at a time, but was given ${paths}.`);
  const named = images.map(({ path }) => inputs.find(({ name }) => baseName(path) === name + extensionOf(path)));
  const free = inputs.filter((input) => !named.includes(input));
  for (const [index, image] of images.entries()) {
    const input = named[index] ?? free.shift();
    if (input) await giveInput(input.name, () => readGiven(input, image));
  }
}

/** A refusal stays with the inputs, so that the next run does not use the older values unnoticed. */
async function applyInputs(files: readonly NamedFile[]): Promise<void> {
  try {
    const sets = findDataSets(files);
    if (sets.length) {
      dataSets.value = sets;
      await applyDataSet(sets[0]);
      return;
    }
    await giveImages(files.filter(isImageFile));
    await giveFiles(withExtension(files, ...VALUE_EXTENSIONS, TRACE_EXTENSION));
  } catch (error) {
    fileInputError(FILES, error);
  }
}

async function openModelAmong(model: NamedFile, files: NamedFile[], task: Task): Promise<void> {
  try {
    await openModel(modelFrom(model, files), task);
  } catch (error) {
    if (!(error instanceof OnnxLensError && error.code === 'io')) throw error;
    incomplete = files;
    throw new Error(
      `${explain(error).replace(/: pass it in .*/, '')}. Drop or open that file now, or open the model's whole folder.`,
      { cause: error },
    );
  }
  // A model's folder holds all sorts of files, so only those that are plainly tensors are taken as its inputs.
  const isFolder = model.path.includes('/');
  await applyInputs(
    isFolder ? withExtension(files, '.pb') : files.filter((file) => !withExtension([file], '.json', '.txt').length),
  );
}

export function openFiles(chosen: Promise<NamedFile[]> | NamedFile[]): void {
  startTask('Opening', async (task) => {
    const fresh = (await Promise.all((await chosen).map(unzipped))).flat();
    if (fresh.length === 0) return;
    const areInputs = fresh.every((file) => isImageFile(file) || withExtension([file], ...VALUE_EXTENSIONS).length);
    const trace = withExtension(fresh, TRACE_EXTENSION).at(0);
    const files = findModel(fresh) || areInputs || trace ? fresh : [...incomplete, ...fresh];
    incomplete = [];
    const model = findModel(files);
    if (model) await openModelAmong(model, files, task);
    else if (trace) await openSavedTrace(trace.blob);
    else if (files.length === 1 && !areInputs) await openModelAmong(files[0], files, task);
    else if (!areInputs && findDataSets(files).length === 0)
      throw new Error('There is no .onnx model among these files.');
    else if (opened.value?.model) await applyInputs(files);
    else throw new Error('Open a model first, then give it these inputs.');
  });
}

async function referenceFrom(files: NamedFile[], task: Task): Promise<Reference> {
  const modelFile = findModel(files);
  const trace = withExtension(files, TRACE_EXTENSION).at(0);
  if (trace) return { name: baseName(trace.path), values: await openTrace(trace.blob) };
  if (!modelFile)
    return tensorReference(files.length > 1 ? `${String(files.length)} files` : baseName(files[0].path), files);
  const model = await loadModel(modelFrom(modelFile, files), task);
  try {
    return { name: baseName(modelFile.path), program: await model.convert() };
  } finally {
    model.dispose();
  }
}

export function compareWithFiles(files: NamedFile[]): void {
  startTask('Opening', async (task) => {
    setReference(await referenceFrom(files, task));
    resultsTab.value = 'compare';
    await (results.value && !staleness.value ? compareResults(task) : traceModel(task));
    if (!message.value) colouring.value = 'error';
  });
}
