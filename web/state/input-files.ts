// Turns files into the inputs of the open model.
import type { ValueInfo } from 'onnxlens';
import {
  baseName,
  filesOfKind,
  findDataSets,
  findTestCase,
  pictureLayouts,
  readInput,
  readInputs,
  stemOf,
  type DataSet,
  type NamedFile,
} from 'onnxlens/inspect';
import { addCompanions, companionsAmong } from './companions.ts';
import { giveReferenceInputs, reference, setReference } from './comparison.ts';
import {
  changeReading,
  dataSets,
  fileInputError,
  FILES,
  giveInput,
  giveItems,
  inputInfos,
  sizeCache,
} from './inputs.ts';
import { modelSignal } from './per-model.ts';
import { noteUnused, startTask } from './tasks.ts';

const namesOf = (files: readonly NamedFile[]) => files.map(({ path }) => baseName(path)).join(', ');

/** Those that go through the readers of pictures, sound, tables and text. */
async function rawFilesAmong(files: readonly NamedFile[]): Promise<NamedFile[]> {
  const raw = await filesOfKind(files, 'picture', 'sound', 'text', 'json');
  return files.filter((file) => raw.includes(file) || /\.(png|jpe?g|wav|csv|xlsx?)$/i.test(file.path));
}

/** The last table, kept so that it can be read again once the user has said what was in doubt. */
export const lastTable = modelSignal<{ place: string; again: () => Promise<void> } | null>(null);

async function giveRaw(place: string, files: readonly NamedFile[], inputOf: (file: NamedFile) => string | undefined) {
  const again = () =>
    giveItems(
      place,
      namesOf(files),
      files.map((file) => ({ file, input: inputOf(file) })),
    );
  lastTable.value = files.some(({ path }) => /\.[ct]sv$/i.test(path)) ? { place, again } : null;
  await again();
}

export async function giveFileTo(input: ValueInfo, file: NamedFile): Promise<void> {
  if ((await rawFilesAmong([file])).length > 0) return giveRaw(input.name, [file], () => input.name);
  return giveInput(input.name, async () => ({ origin: baseName(file.path), value: await readInput(input, file) }));
}

/**
 * Pictures are a batch, unless the model has several inputs for them. Then each goes to the input that it is named
 * after, and the others to the remaining inputs in order.
 */
async function giveRawFiles(files: readonly NamedFile[]): Promise<void> {
  const inputs = inputInfos.value.filter((info) => pictureLayouts(info).length > 0).map(({ name }) => name);
  const pictures = inputs.length > 1 ? await filesOfKind(files, 'picture') : [];
  const free = inputs.filter((name) => !pictures.some(({ path }) => stemOf(path) === name));
  const places = new Map(
    pictures.map((file) => [file, inputs.find((name) => name === stemOf(file.path)) ?? free.shift()]),
  );
  if (files.length > 0) await giveRaw(FILES, files, (file) => places.get(file));
}

async function giveValueFiles(files: readonly NamedFile[]): Promise<void> {
  const origin = namesOf(files);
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
    const settings = await companionsAmong(files);
    if (settings.length > 0) {
      await addCompanions(settings);
      await sizeCache();
      await changeReading(FILES);
    }
    const others = files.filter((file) => !settings.includes(file));
    const raw = await rawFilesAmong(others);
    await giveValueFiles(others.filter((file) => !raw.includes(file)));
    return giveRawFiles(raw);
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
