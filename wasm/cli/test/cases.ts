// Folders in the layout of ONNX's backend tests: model.onnx, and test_data_set_N/ with input_K.pb and output_K.pb.
import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../api/errors.ts';
import { type ConvertOptions, load } from '../../api/index.ts';
import { judgeTestCase } from '../../api/inspect/index.ts';
import { testCaseAt } from '../inspector/files.ts';

export function findCases(folder: string, seen = new Set<string>()): string[] {
  const real = realpathSync(folder);
  if (seen.has(real)) return [];
  seen.add(real);
  const names = readdirSync(folder).sort();
  if (names.includes('model.onnx') || names.includes('test_data_set_0')) return [folder];
  return names
    .map((name) => join(folder, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory())
    .flatMap((path) => findCases(path, seen));
}

/** Without the byte order mark that some editors write. */
export function readText(path: string): string {
  return new TextDecoder().decode(readFileSync(path));
}

/** Resolves to the first thing that is wrong, or to undefined if every data set passes. */
export async function runCase(folder: string, options: ConvertOptions): Promise<string | undefined> {
  const owned: { dispose(): void }[] = [];
  try {
    const testCase = await testCaseAt(folder);
    if (!testCase) return 'there is no test_data_set_N folder';
    const model = await load(join(folder, 'model.onnx'));
    owned.push(model);
    const program = await model.convert(options);
    owned.push(program);
    return (await judgeTestCase(program, testCase)).reason;
  } catch (error) {
    return error instanceof WebAssembly.RuntimeError ? String(error.stack) : messageOf(error);
  } finally {
    for (const object of owned) object.dispose();
  }
}
