import { decode as decodeJpeg } from 'jpeg-js';
import { PNG } from 'pngjs';
import type { Pixels } from '../types.ts';
import { headerOf, MAX_PIXELS } from './header.ts';

/** Turns a photograph the way that its camera was held, as a browser does. */
function upright(stored: Pixels, orientation: number): Pixels {
  if (orientation < 2 || orientation > 8) return stored;
  const isTransposed = orientation > 4;
  const [flipsX, flipsY] = [[2, 3, 7, 8].includes(orientation), [3, 4, 6, 7].includes(orientation)];
  const [width, height] = isTransposed ? [stored.height, stored.width] : [stored.width, stored.height];
  const data = new Uint8ClampedArray(stored.data.length);
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const column = isTransposed ? y : x;
      const row = isTransposed ? x : y;
      const from =
        (flipsY ? stored.height - 1 - row : row) * stored.width + (flipsX ? stored.width - 1 - column : column);
      for (let channel = 0; channel < 4; channel++) data[to++] = stored.data[4 * from + channel];
    }
  }
  return { width, height, data };
}

export function decodePixels(bytes: Uint8Array): Promise<Pixels> {
  const header = headerOf(bytes);
  if (!header) throw new Error('Node reads PNG and JPEG only');
  const { width, height, data } =
    header.format === 'png'
      ? PNG.sync.read(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length))
      : decodeJpeg(bytes, { useTArray: true, maxResolutionInMP: MAX_PIXELS / 1e6, maxMemoryUsageInMB: 2048 });
  const levels = new Uint8ClampedArray(data.buffer as ArrayBuffer, data.byteOffset, data.length);
  return Promise.resolve(upright({ width, height, data: levels }, header.orientation));
}

export function encodePng({ width, height, data }: Pixels): Promise<Blob> {
  const png = Object.assign(new PNG(), { width, height, data: Buffer.from(data) });
  return Promise.resolve(new Blob([new Uint8Array(PNG.sync.write(png))], { type: 'image/png' }));
}
