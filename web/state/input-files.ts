// Turns files into the inputs of the open model.
import type { ValueInfo } from 'onnxlens';
import {
  baseName,
  findDataSets,
  findTestCase,
  formatCount,
  formatNames,
  readInput,
  readInputs,
  stemOf,
  type DataSet,
  type NamedFile,
} from 'onnxlens/inspect';
import { defaultImageOptions, imageLayouts, isImageFile } from '../inputs/image.ts';
import { giveReferenceInputs, reference, setReference } from './comparison.ts';
import { dataSets, fileInputError, FILES, given, giveInput, inputInfos, type Given } from './inputs.ts';
import { noteUnused, startTask } from './tasks.ts';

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

/** A picture goes to the input that it is named after, and the others to the remaining inputs in order. */
async function giveImages(images: readonly NamedFile[]): Promise<void> {
  if (images.length === 0) return;
  const inputs = inputInfos.value.filter((info) => imageLayouts(info).length > 0);
  const paths = formatNames(images.map(({ path }) => path));
  if (inputs.length === 0)
    throw new Error(`No input of this model has the shape of an image, so ${paths} has no place.`);
  if (images.length > inputs.length)
    throw new Error(`This model takes ${formatCount(inputs.length, 'image')} at a time, but was given ${paths}.`);
  const named = images.map(({ path }) => inputs.find(({ name }) => stemOf(path) === name));
  const free = inputs.filter((input) => !named.includes(input));
  for (const [index, image] of images.entries()) {
    const input = named[index] ?? free.shift();
    if (input) await giveInput(input.name, () => readGiven(input, image));
  }
}

async function giveValueFiles(files: readonly NamedFile[]): Promise<void> {
  const origin = files.map(({ path }) => baseName(path)).join(', ');
  const values = await readInputs(inputInfos.value, files, { onUnused: noteUnused });
  for (const [name, value] of Object.entries(values)) await giveInput(name, () => ({ value, origin }));
}

async function giveDataSet({ name: origin, inputs }: DataSet): Promise<void> {
  const values = await readInputs(inputInfos.value, inputs);
  if (reference.value?.kind === 'case') return giveReferenceInputs(values, origin);
  for (const [name, value] of Object.entries(values)) await giveInput(name, () => ({ value, origin }));
}

/** A refusal stays with the inputs, so that the next run does not use the older values unnoticed. */
function fileRefusal(error: unknown): void {
  fileInputError(FILES, error);
}

export function chooseDataSet(set: DataSet): void {
  startTask(`Reading ${set.name}`, () => giveDataSet(set).catch(fileRefusal));
}

async function giveAll(files: readonly NamedFile[]): Promise<void> {
  const testCase = await findTestCase(files);
  const sets = testCase?.dataSets ?? findDataSets(files);
  if (sets.length === 0) {
    await giveImages(files.filter(isImageFile));
    return giveValueFiles(files.filter((file) => !isImageFile(file)));
  }
  dataSets.value = sets;
  if (testCase) setReference({ kind: 'case', name: 'the expected outputs', testCase });
  else if (reference.value?.kind === 'case') setReference(null);
  await giveDataSet(sets[0]);
}

/** The expected outputs of a backend-test folder become the reference. */
export function applyInputs(files: readonly NamedFile[]): Promise<void> {
  return giveAll(files).catch(fileRefusal);
}
