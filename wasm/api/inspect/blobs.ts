import { messageOf, OnnxLensError } from '../errors.ts';

/** Fails where the file behind a Blob has changed or is too large for one array. `label` names it. */
export async function bytesOfBlob(blob: Blob, label: string): Promise<Uint8Array<ArrayBuffer>> {
  try {
    return new Uint8Array(await blob.arrayBuffer());
  } catch (cause) {
    throw new OnnxLensError('io', `cannot read ${label}: ${messageOf(cause)}`, { cause });
  }
}
