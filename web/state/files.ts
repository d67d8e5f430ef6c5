// Decides what dropped or picked files are for, by their content.
import { OnnxLensError } from 'onnxlens';
import {
  baseName,
  externalDataFor,
  filesOfKind,
  findDataSets,
  findModel,
  formatNames,
  identifyFile,
  inputsOfReference,
  openReference,
  unpackFiles,
  type NamedFile,
} from 'onnxlens/inspect';
import { companionsAmong, companionsAt } from './companions.ts';
import { compareResults, comparison, giveReferenceInputs, reference, setReference } from './comparison.ts';
import { applyInputs } from './input-files.ts';
import { dataSets, inputInfos } from './inputs.ts';
import { dialect, opened, program } from './model.ts';
import { openModel, openSavedTrace } from './open.ts';
import { results } from './results.ts';
import { staleness, traceModel } from './run.ts';
import { downloadProgress, noteUnused, startTask, type Task } from './tasks.ts';
import { colouring, resultsTab } from './view.ts';

/** The last model that has external data. It is opened again when one of those files comes, or a better copy of it. */
let withData: { model: NamedFile; files: NamedFile[]; locations: string[]; missing?: string } | null = null;

function isAt(locations: readonly string[], { path }: NamedFile): boolean {
  return locations.some((location) => baseName(location) === baseName(path));
}

function askForData(model: NamedFile, location: string): string {
  return `${baseName(model.path)} needs its external data "${location}". Drop or open that file now, or open the model's whole folder.`;
}

/** Files that can only be meant as values. */
function plainlyInputs(files: readonly NamedFile[]): Promise<NamedFile[]> {
  return filesOfKind(files, 'npy', 'npz', 'proto', 'trace', 'picture', 'sound');
}

/** A model's folder holds all sorts of files, so of those only its data sets are taken. */
async function applyCompanions(model: NamedFile, others: NamedFile[]): Promise<void> {
  const inSets = findDataSets(others).flatMap(({ inputs, outputs }) => [...inputs, ...outputs]);
  const isFolder = model.path.includes('/');
  const settings = await companionsAmong(others);
  const tables = isFolder ? [] : others.filter(({ path }) => /\.[ct]sv$/i.test(path));
  const values = [...(await plainlyInputs(others)), ...tables];
  const rules = others.filter(({ path }) => baseName(path) === 'data.json');
  const taken = inSets.length ? [...inSets, ...rules] : isFolder ? [] : values;
  noteUnused(
    (isFolder ? values : others)
      .filter((file) => !taken.includes(file) && !settings.includes(file))
      .map(({ path }) => path),
  );
  await applyInputs(taken);
}

async function openModelAmong(model: NamedFile, files: NamedFile[], task: Task): Promise<void> {
  const before = withData?.model === model ? withData.locations : [];
  withData = null;
  await openModel(
    {
      name: baseName(model.path),
      source: model.blob,
      externalData: externalDataFor(model, files),
      companions: companionsAt(files, model.path),
      onLoad: ({ externalFiles }) => {
        if (externalFiles.length) withData = { model, files, locations: externalFiles };
        return applyCompanions(
          model,
          files.filter((file) => file !== model && !isAt(externalFiles, file)),
        );
      },
    },
    task,
  ).catch((error: unknown) => {
    const missing = error instanceof OnnxLensError ? error.missingFile : undefined;
    if (missing === undefined) throw error;
    withData = { model, files, locations: [...before, missing], missing };
    throw new Error(askForData(model, missing), { cause: error });
  });
}

async function refusalOf(files: NamedFile[]): Promise<Error> {
  const what =
    files.length === 1
      ? `${files[0].path} is ${(await identifyFile(files[0])).what}, not an ONNX model.`
      : `There is no ONNX model among ${formatNames(files.map(({ path }) => path))}.`;
  if (withData?.missing !== undefined) return new Error(`${what} ${askForData(withData.model, withData.missing)}`);
  return new Error((await plainlyInputs(files)).length ? `${what} Open a model first, then give it inputs.` : what);
}

export async function takeFiles(chosen: readonly NamedFile[], task: Task): Promise<void> {
  const files = await unpackFiles(chosen);
  if (files.length === 0) return;
  const models = await filesOfKind(files, 'model');
  // A repository's folder holds one model in several precisions.
  if (models.length > 1 && models.every(({ path }) => /(^|\/)onnx\/[^/]+$/.test(path)))
    return (await import('../hub/variants.ts')).openAmong(files, task);
  const model = await findModel(files);
  if (model) return openModelAmong(model, files, task);
  const waiting = withData;
  if (waiting && files.some((file) => isAt(waiting.locations, file))) {
    const kept = waiting.files.filter(
      (file) => file === waiting.model || !files.some(({ path }) => isAt([path], file)),
    );
    return openModelAmong(waiting.model, [...kept, ...files], task);
  }
  const traces = await filesOfKind(files, 'trace');
  if (traces.length) {
    withData = null;
    await openSavedTrace(traces[0]);
    noteUnused(files.filter((file) => file !== traces[0]).map(({ path }) => path));
    return;
  }
  // While data is awaited, a file of no known form is more likely the wrong data than an input.
  const strangers = await filesOfKind(
    files,
    'foreign',
    ...(waiting?.missing === undefined ? [] : (['unknown', 'json'] as const)),
  );
  const areInputs = strangers.length === 0 || (await plainlyInputs(files)).length === files.length;
  if (!opened.value?.model || !areInputs) throw await refusalOf(files);
  await applyInputs(files);
}

export function openFiles(chosen: Promise<NamedFile[]> | NamedFile[]): void {
  startTask('Opening', async (task) => takeFiles(await chosen, task));
}

/** The model is run first, unless the run on screen already has the inputs that the comparison needs. */
async function compareWithReference(task: Task): Promise<void> {
  const other = reference.value;
  const inputs = other && program.value && (await inputsOfReference(other, inputInfos.value));
  if (other?.kind === 'case' && program.value) dataSets.value = other.testCase.dataSets;
  if (inputs) await giveReferenceInputs(inputs, other.kind === 'case' ? other.testCase.dataSets[0].name : other.name);
  await (results.value && !staleness.value ? compareResults(task) : traceModel(task));
  if (comparison.value) colouring.value = comparison.value.nodes.length ? 'harm' : 'error';
}

export function compareAgain(): void {
  startTask('Comparing', compareWithReference);
}

export function compareWithFiles(files: NamedFile[]): void {
  startTask('Opening', async (task) => {
    if (!program.value && !results.value) throw new Error('There is nothing to compare until a model can be run.');
    const onProgress = downloadProgress(task, 'Opening the reference');
    setReference(await openReference(files, { signal: task.signal, onProgress, convert: { dialect: dialect.value } }));
    resultsTab.value = 'compare';
    await compareWithReference(task);
  });
}
