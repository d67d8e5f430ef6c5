// What the start of a PNG or JPEG says, so that an oversized picture is refused before it is decoded.
import { formatCount } from 'onnxlens/inspect';
import { tooLarge } from '../errors.ts';

export const MAX_PIXELS = 2 ** 26;

export interface Header {
  format: 'png' | 'jpeg';
  width: number;
  height: number;
  /** EXIF's, from 1 to 8. */
  orientation: number;
}

export function checkPixelCount(what: string, width: number, height: number): void {
  if (width * height > MAX_PIXELS)
    throw tooLarge(
      `${what} is ${String(width)}×${String(height)}; a picture may have ${formatCount(MAX_PIXELS, 'pixel')}`,
    );
}

const EXIF_SIGNATURE = 0x45786966;
const ORIENTATION_TAG = 0x0112;

function orientationIn(view: DataView, tiff: number, end: number): number {
  if (tiff + 8 > end) return 1;
  const isLittleEndian = view.getUint16(tiff) === 0x4949;
  const directory = tiff + view.getUint32(tiff + 4, isLittleEndian);
  const count = directory + 2 <= end ? view.getUint16(directory, isLittleEndian) : 0;
  for (let entry = 0, at = directory + 2; entry < count && at + 12 <= end; entry++, at += 12)
    if (view.getUint16(at, isLittleEndian) === ORIENTATION_TAG) return view.getUint16(at + 8, isLittleEndian);
  return 1;
}

function jpegHeader(view: DataView): Header {
  let orientation = 1;
  for (let at = 2; at + 10 <= view.byteLength && view.getUint8(at) === 0xff;) {
    const marker = view.getUint8(at + 1);
    const end = marker === 0xff ? at + 1 : at + 2 + view.getUint16(at + 2);
    if (marker === 0xe1 && view.getUint32(at + 4) === EXIF_SIGNATURE)
      orientation = orientationIn(view, at + 10, Math.min(end, view.byteLength));
    const startsFrame = marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker);
    if (startsFrame)
      return { format: 'jpeg', height: view.getUint16(at + 5), width: view.getUint16(at + 7), orientation };
    at = end;
  }
  return { format: 'jpeg', width: 0, height: 0, orientation };
}

/** Undefined for any other format. */
export function headerOf(bytes: Uint8Array): Header | undefined {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  if (bytes.length < 24) return undefined;
  if (view.getUint16(0) === 0xffd8) return jpegHeader(view);
  if (view.getUint32(0) !== 0x89504e47) return undefined;
  return { format: 'png', width: view.getUint32(16), height: view.getUint32(20), orientation: 1 };
}
