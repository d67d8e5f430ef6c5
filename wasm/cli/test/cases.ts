// Folders in the layout of ONNX's backend tests: model.onnx, and test_data_set_N/ with input_K.pb and output_K.pb.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { invalidInput, messageOf } from '../../api/errors.ts';
import { type ConvertOptions, decodeValue, load, type Program, type Value, type ValueInfo } from '../../api/index.ts';
import { findMismatch, type Tolerance } from './mismatch.ts';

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

function toleranceOf(folder: string): Tolerance {
  const path = join(folder, 'data.json');
  const { rtol = 1e-3, atol = 1e-7 } = (existsSync(path) ? JSON.parse(readText(path)) : {}) as Partial<Tolerance>;
  if (!Number.isFinite(rtol) || !Number.isFinite(atol))
    throw invalidInput('rtol and atol in data.json must be numbers');
  return { rtol, atol };
}

async function readValues(folder: string, role: 'input' | 'output', infos: ValueInfo[]): Promise<Value[]> {
  const count = readdirSync(folder).filter((name) => new RegExp(`^${role}_\\d+\\.pb$`).test(name)).length;
  if (count !== infos.length)
    throw invalidInput(`there are ${String(count)} ${role} files for ${String(infos.length)} ${role}s`);
  const values = [];
  for (const [index, { type }] of infos.entries()) {
    const name = `${role}_${String(index)}.pb`;
    values.push(
      await decodeValue<Value>(readFileSync(join(folder, name)), type).catch((error: unknown) => {
        throw invalidInput(`${name}: ${messageOf(error)}`);
      }),
    );
  }
  return values;
}

async function checkDataSet(
  program: Program,
  declared: Pick<Program, 'inputs' | 'outputs'>,
  folder: string,
  tolerance: Tolerance,
) {
  const expected = await readValues(folder, 'output', declared.outputs);
  const actual = await program.run<Value>(await readValues(folder, 'input', declared.inputs));
  for (const [index, { name }] of declared.outputs.entries()) {
    const mismatch = await findMismatch(actual[name], expected[index], tolerance);
    if (mismatch) throw new Error(`output ${JSON.stringify(name)}: ${mismatch}`);
  }
}

/** Resolves to the first thing that is wrong, or to undefined if every data set passes. */
export async function runCase(folder: string, options: ConvertOptions): Promise<string | undefined> {
  const owned: { dispose(): void }[] = [];
  let place = '';
  try {
    const sets = readdirSync(folder).filter((name) => /^test_data_set_\d+$/.test(name));
    if (sets.length === 0) return 'there is no test_data_set_N folder';
    const tolerance = toleranceOf(folder);
    const model = await load(join(folder, 'model.onnx'));
    owned.push(model);
    const program = await model.convert(options);
    owned.push(program);
    for (const set of sets.sort((a, b) => a.length - b.length || (a < b ? -1 : 1))) {
      place = `${set}: `;
      await checkDataSet(program, model, join(folder, set), tolerance);
    }
    return undefined;
  } catch (error) {
    return place + (error instanceof WebAssembly.RuntimeError ? String(error.stack) : messageOf(error));
  } finally {
    for (const object of owned) object.dispose();
  }
}
