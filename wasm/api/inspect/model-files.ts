// Finds a model and its external data among the files that a user gave.
import { invalidInput } from '../errors.ts';
import { load } from '../loading/load.ts';
import type { Model } from '../model.ts';
import type { LoadOptions } from '../types.ts';
import { filesOfKind, identifyFile } from './file-kinds.ts';
import { formatNames } from './format.ts';
import { baseName, bytesOfFile, extensionOf, folderOf, type NamedFile } from './named-file.ts';
import { readZip } from './zip.ts';

/** Puts the contents of each ZIP archive in its place. An .npz stays whole. */
export async function unpackFiles(files: readonly NamedFile[]): Promise<NamedFile[]> {
  const unpacked: NamedFile[][] = [];
  for (const file of files) {
    if ((await identifyFile(file)).kind !== 'zip') unpacked.push([file]);
    else {
      const entries = Object.entries(readZip(await bytesOfFile(file), file.path));
      unpacked.push(entries.map(([path, bytes]) => ({ path, blob: new Blob([bytes as Uint8Array<ArrayBuffer>]) })));
    }
  }
  return unpacked.flat();
}

/** The model nearest the top folder. Failing any, a file that is named as one, so that `load` says what is wrong. */
export async function findModel(files: readonly NamedFile[]): Promise<NamedFile | undefined> {
  const sound = await filesOfKind(files, 'model');
  const unreadable = await filesOfKind(files, 'unknown', 'text', 'json', 'foreign');
  const models = sound.length ? sound : unreadable.filter(({ path }) => ['.onnx', '.ort'].includes(extensionOf(path)));
  const depthOf = ({ path }: NamedFile) => path.split('/').length;
  const least = models.reduce((depth, model) => Math.min(depth, depthOf(model)), Infinity);
  const nearest = models.filter((model) => depthOf(model) === least);
  if (nearest.length > 1) {
    throw invalidInput(
      `There are several models here: ${formatNames(nearest.map(({ path }) => path))}. Open one at a time.`,
    );
  }
  return nearest.at(0);
}

/**
 * Every other file may be external data, under its path from the model's folder or under its bare name. Of two files
 * with one name, the later is taken.
 */
export function externalDataFor(model: NamedFile, files: readonly NamedFile[]): Record<string, Blob> {
  const folder = folderOf(model.path);
  const others = files.filter((file) => file !== model);
  return Object.fromEntries([
    ...others.map(({ path, blob }) => [baseName(path), blob] as const),
    ...others
      .filter(({ path }) => path.startsWith(folder))
      .map(({ path, blob }) => [path.slice(folder.length), blob] as const),
  ]);
}

export function loadFromFiles(model: NamedFile, files: readonly NamedFile[], options?: LoadOptions): Promise<Model> {
  return load(model.blob, { ...options, externalData: externalDataFor(model, files) });
}
