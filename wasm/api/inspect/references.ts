// What a model is compared with: another model, a saved trace, a backend-test folder or files of values.
import { invalidInput } from '../errors.ts';
import type { Program } from '../program.ts';
import type { ConvertOptions, LoadOptions, Value, ValueInfo } from '../types.ts';
import { filesOfKind } from './file-kinds.ts';
import { fitToInput, sameInputs } from './fit.ts';
import { formatNames } from './format.ts';
import { findModel, loadFromFiles, unpackFiles } from './model-files.ts';
import { baseName, type NamedFile, withFile } from './named-file.ts';
import { openTrace, type SavedTrace } from './trace-file.ts';
import { readInputs, readReferences } from './value-files.ts';
import { findDataSets, findTestCase, type TestCase } from './verdict.ts';

export type ReferenceContent =
  | { kind: 'model'; program: Program }
  | { kind: 'trace'; trace: SavedTrace }
  | { kind: 'case'; testCase: TestCase }
  | { kind: 'values'; files: NamedFile[] };

export type Reference = ReferenceContent & {
  name: string;
  /** Files of values that came with a model or a case, and are no part of it. */
  unusedFiles?: string[];
};

/** `dispose` frees a model's program. A backend-test folder stands for its expected outputs, not for its model. */
export async function openReference(
  given: readonly NamedFile[],
  options: Pick<LoadOptions, 'signal' | 'onProgress'> & { convert?: ConvertOptions } = {},
): Promise<Reference & { dispose(): void }> {
  if (given.length === 0) throw invalidInput('The reference has no model, saved trace or file of values');
  const name = given.length > 1 ? `${String(given.length)} files` : baseName(given[0].path);
  const files = await withFile(given.length > 1 ? name : given[0].path, 'reference', () => unpackFiles(given));
  const dispose = () => undefined;

  const valueFiles = await filesOfKind(files, 'npy', 'npz', 'proto', 'trace');
  const besides = (used: NamedFile[]) => valueFiles.filter((file) => !used.includes(file)).map(({ path }) => path);

  const testCase = await findTestCase(files);
  if (testCase) {
    const { dataSets } = testCase;
    const unusedFiles = besides(dataSets.flatMap(({ inputs, outputs }) => [...inputs, ...outputs]));
    return {
      kind: 'case',
      name: `the outputs of ${formatNames(dataSets.map((set) => set.name))}`,
      testCase,
      unusedFiles,
      dispose,
    };
  }
  const modelFile = await findModel(files);
  if (modelFile) {
    const { signal, onProgress, convert } = options;
    const program = await withFile(modelFile.path, 'reference', async () => {
      const model = await loadFromFiles(modelFile, files, { signal, onProgress });
      return model.convert(convert).finally(() => {
        model.dispose();
      });
    });
    const unusedFiles = besides([]);
    return {
      kind: 'model',
      name: baseName(modelFile.path),
      program,
      unusedFiles,
      dispose: () => {
        program.dispose();
      },
    };
  }
  if (files.length === 1 && (await filesOfKind(files, 'trace')).length === 1) {
    const trace = await withFile(files[0].path, 'reference', () => openTrace(files[0].blob));
    return { kind: 'trace', name, trace, dispose };
  }
  return { kind: 'values', name, files, dispose };
}

/**
 * The inputs that the reference's values came from, if it knows them: those of a saved trace, of a folder's first data
 * set, or arrays that are named after every input.
 */
export async function inputsOfReference(
  reference: Reference,
  inputs: readonly ValueInfo[],
): Promise<Record<string, Value> | null> {
  if (reference.kind === 'model') return null;
  if (reference.kind === 'trace')
    return withFile(reference.name, 'reference', () => sameInputs(inputs, reference.trace.inputs));
  if (reference.kind === 'case') {
    const files = reference.testCase.dataSets[0].inputs;
    return files.length ? readInputs(inputs, files) : null;
  }
  const numbered = findDataSets(reference.files).flatMap((set) => set.inputs);
  if (numbered.length) return readInputs(inputs, numbered);
  const names = new Set(inputs.map(({ name }) => name));
  const values = await readReferences([], names, await filesOfKind(reference.files, 'npz', 'npy'));
  if (!inputs.every(({ name }) => Object.hasOwn(values, name))) return null;
  const fitted = inputs.map(async (input) => [input.name, await fitToInput(input, values[input.name])] as const);
  return withFile(reference.name, 'reference', async () => Object.fromEntries(await Promise.all(fitted)));
}
