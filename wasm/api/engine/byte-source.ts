import { host } from '#host';
import { messageOf } from '../errors.ts';
import type { FileLocation, HostFile } from '../host/host.ts';
import type { NativeSource } from './bindings.ts';

/** A caller's buffer, the pieces of a download, or a file to read by ranges. */
export type Contents = { bytes: Uint8Array } | { chunks: Uint8Array<ArrayBuffer>[] } | { file: FileLocation };

/** Up to this size a source is copied, so that it holds no file open and does not mind later changes. */
export const smallSize = 1 << 20;

function chunkedFile(chunks: Uint8Array[]): HostFile {
  let size = 0;
  const ends = chunks.map((chunk) => (size += chunk.length));
  return {
    size,
    read(offset, destination) {
      let index = 0;
      for (let high = ends.length - 1; index < high;) {
        const middle = (index + high) >> 1;
        if (ends[middle] > offset) high = middle;
        else index = middle + 1;
      }
      for (let done = 0; done < destination.length; index++) {
        const start = index === 0 ? 0 : ends[index - 1];
        if (chunks[index].length !== ends[index] - start)
          throw new Error("the model's buffer was transferred or resized after load");
        const from = offset + done - start;
        const piece = chunks[index].subarray(from, from + destination.length - done);
        destination.set(piece, done);
        done += piece.length;
      }
    },
    close: () => undefined,
  };
}

function open(contents: Contents): HostFile {
  const file =
    'file' in contents
      ? host.openFile(contents.file)
      : chunkedFile('bytes' in contents ? [contents.bytes] : contents.chunks);
  if (file.size > smallSize) return file;
  const copy = new Uint8Array(file.size);
  try {
    file.read(0, copy);
  } finally {
    file.close();
  }
  return chunkedFile([copy]);
}

/** Lends `use` a source that stays open for as long as the engine retains it. */
export function withSource<Result>(contents: Contents, use: (source: NativeSource) => Result): Result {
  const file = open(contents);
  let owners = 1;
  const source: NativeSource = {
    size: file.size,
    read(offset, destination) {
      try {
        file.read(offset, destination);
        return undefined;
      } catch (error) {
        return messageOf(error);
      }
    },
    retain: () => owners++,
    release() {
      if (--owners === 0) file.close();
    },
  };
  try {
    return use(source);
  } finally {
    source.release();
  }
}
