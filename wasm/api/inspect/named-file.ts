import { type FileRole, OnnxLensError } from '../errors.ts';
import { bytesOfBlob } from './blobs.ts';

/** A file from a disk, a drop or an archive. The path has forward slashes. */
export interface NamedFile {
  path: string;
  blob: Blob;
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** With its last slash; empty for a bare name. */
export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/') + 1);
}

/** In lower case, with its dot. */
export function extensionOf(path: string): string {
  return /\.[^./]*$/.exec(path)?.[0].toLowerCase() ?? '';
}

export function stemOf(path: string): string {
  return baseName(path).replace(/\.[^.]*$/, '');
}

export function bytesOfFile({ path, blob }: NamedFile): Promise<Uint8Array> {
  return bytesOfBlob(blob, path);
}

/** An ONNX name as the stem of a file's name. */
export function safeFileName(name: string): string {
  return (
    name
      .replace(/[^\p{L}\p{N}._-]+/gu, '_')
      .replace(/^[._]+/, '')
      .slice(-120) || 'value'
  );
}

/** Makes an error of `work` name the file and what it was given as, in its message and as `file` and `role`. */
export async function withFile<Result>(file: string, role: FileRole, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof OnnxLensError) || error.code === 'aborted' || error.role === role) throw error;
    const { code, message, node, cause, missingFile } = error;
    const named = message.startsWith(file) ? message : `${file}: ${message}`;
    const blamed = error.file === undefined ? { file, role } : { file: error.file, role: error.role };
    throw new OnnxLensError(code, `The ${role} ${named}`, {
      node,
      missingFile,
      ...blamed,
      ...(cause ? { cause } : {}),
    });
  }
}
