// The samples that --samples names, as the feeds of one run each.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { OnnxLensError } from 'onnxlens';
import { readSampleFiles, type Feeds } from 'onnxlens/edit';
import type { OpenedModel, TableOptions } from 'onnxlens/read';
import { fileAt, isFolder } from '../inspector/files.ts';
import { note } from '../terminal.ts';

function pathsUnder(path: string): string[] {
  if (!isFolder(path)) return [path];
  const names = readdirSync(path).filter((name) => !name.startsWith('.'));
  return names.flatMap((name) => pathsUnder(join(path, name)));
}

export async function readSamplesAt(
  opened: OpenedModel,
  paths: string[],
  { columns, decimal }: TableOptions,
): Promise<Feeds[]> {
  const files = await Promise.all(paths.flatMap(pathsUnder).map(fileAt));
  if (paths.length > 0 && files.length === 0)
    throw new OnnxLensError('invalid-input', `there are no samples in ${paths.join(', ')}`);
  const { samples, notes } = await readSampleFiles(opened, files, { columns, decimal });
  for (const line of notes) note(line);
  return samples;
}
