// clang-tidy spends its time in the standard headers, so it is given many sources at once, as one file of #includes.
import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { compile } from './cmake.ts';
import { buildRoot, projectRoot } from './paths.ts';
import { capture, SetupError } from './shell.ts';
import { clangTools, compilerEnvironment } from './tools.ts';

const batchSize = 40;
// Every family of converters has a table of this name, so each is given its own by a macro.
const tableName = 'kConverters';

/** Every include path and definition of the wasm build, whose layers are kept apart by the compiler already. */
function compilerFlags(): string[] {
  // Building this target writes the protobuf header.
  const database = join(compile(['onnxlens_protobuf']), 'compile_commands.json');
  const entries = JSON.parse(readFileSync(database, 'utf8')) as { file: string; command: string }[];
  const ours = entries.filter(({ file }) => file.startsWith(projectRoot) && !file.startsWith(buildRoot));
  const used = new Set(ours.flatMap(({ command }) => command.match(/(?<= )(-I|-D|-isystem )\S+/g) ?? []));
  const target = capture('em++', ['--cflags', '-fwasm-exceptions', '-msimd128'], { env: compilerEnvironment() });
  // The intrinsics' headers come with the compiler.
  const resources = capture('em++', ['-print-resource-dir'], { env: compilerEnvironment() });
  return [
    target,
    `-resource-dir=${resources}`,
    ...used,
    '-std=c++20 -mrelaxed-simd -matomics -mbulk-memory -w',
  ].flatMap((flags) => flags.trim().split(/\s+/));
}

/** The names that a file declares at the top level. Two files that share one cannot be compiled together. */
function declaredNames(file: string): string[] {
  const source = readFileSync(join(projectRoot, file), 'utf8');
  const declarations = /^(?:(?:struct|class|enum class|enum|using|concept) (\w+)|[\w[][^=({\n]*[ *&](\w+)\s*[=([;{])/gm;
  const names = Array.from(source.matchAll(declarations), (match) => match.at(1) ?? match[2]);
  return names.filter((name) => !['onnxlens', 'namespace', 'enum', tableName].includes(name));
}

function batchesOf(files: string[]): string[][] {
  const batches: { folder: string; files: string[]; names: Set<string> }[] = [];
  for (const file of files) {
    const [folder, names] = [dirname(file), declaredNames(file)];
    let batch = batches.find(
      (each) => each.folder === folder && each.files.length < batchSize && !names.some((name) => each.names.has(name)),
    );
    if (!batch) batches.push((batch = { folder, files: [], names: new Set() }));
    batch.files.push(file);
    for (const name of names) batch.names.add(name);
  }
  return batches.map((batch) => batch.files).sort((a, b) => b.length - a.length);
}

export async function tidy(files: string[]): Promise<void> {
  const flags = compilerFlags();
  const folder = join(buildRoot, 'tidy');
  mkdirSync(folder, { recursive: true });
  const queue = batchesOf(files);
  const findings = new Set<string>();

  const check = (batch: string[]) =>
    new Promise<string | undefined>((resolve) => {
      const unit = join(folder, batch[0].replaceAll('/', '_'));
      writeFileSync(
        unit,
        batch
          .map(
            (file, index) =>
              `#define ${tableName} ${tableName}${String(index)}\n#include "${join(projectRoot, file)}"\n#undef ${tableName}\n`,
          )
          .join(''),
      );
      execFile(
        join(clangTools(), 'clang-tidy'),
        ['--quiet', unit, '--', ...flags],
        { maxBuffer: Infinity },
        (error, stdout, stderr) => {
          resolve(error ? stdout || stderr : undefined);
        },
      );
    });
  await Promise.all(
    Array.from({ length: availableParallelism() }, async () => {
      for (let batch = queue.shift(); batch; batch = queue.shift()) {
        const report = await check(batch);
        const half = Math.ceil(batch.length / 2);
        // Sources that clash in a way that their names did not show are tried apart.
        if (report?.includes('[clang-diagnostic-error]') && batch.length > 1)
          queue.push(batch.slice(0, half), batch.slice(half));
        else for (const finding of report?.split(/^(?=\S+: error: )/m) ?? []) findings.add(finding);
      }
    }),
  );
  if (findings.size > 0) throw new SetupError([...findings].join(''));
}
