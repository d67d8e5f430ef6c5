import { unzipSync, zipSync, type UnzipFileInfo } from 'fflate';
import { invalidInput, OnnxLensError } from '../errors.ts';

const MAX_UNPACKED_BYTES = 2 ** 31;

/** The files in a ZIP archive, by path. */
export function readZip(file: Uint8Array, label: string): Record<string, Uint8Array> {
  const damaged = invalidInput(`${label} is not a ZIP archive, or is damaged`);
  const unzip = (filter: (entry: UnzipFileInfo) => boolean) => {
    try {
      return unzipSync(file, { filter });
    } catch {
      throw damaged;
    }
  };
  // The directory is read alone first, so that a bomb is refused before any of it is unpacked.
  const sizes = new Map<string, number>();
  let [packed, unpacked] = [0, 0];
  unzip(({ name, size, originalSize }) => {
    sizes.set(name, originalSize);
    packed += size;
    unpacked += originalSize;
    return false;
  });
  if (packed > file.length) throw damaged;
  if (unpacked > MAX_UNPACKED_BYTES)
    throw new OnnxLensError('limit', `${label} unpacks to more than 2 GiB; unpack it first`);
  const files = unzip(({ name }) => !name.endsWith('/') && !name.startsWith('__MACOSX/'));
  if (Object.entries(files).some(([name, bytes]) => bytes.length !== sizes.get(name))) throw damaged;
  return files;
}

/** Stored, not compressed: floats hardly shrink. */
export function zipFolder(name: string, files: Record<string, Uint8Array>): Uint8Array {
  return zipSync({ [name]: files }, { level: 0 });
}
