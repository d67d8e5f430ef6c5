// Resizes as Pillow does, which is what most models were trained on: one axis at a time, with a filter that widens
// when it shrinks, and rounding to bytes after each axis.
import { pace } from 'onnxlens/inspect';
import type { PictureOptions, Pixels, Placement } from '../types.ts';

const sinc = (x: number) => (x === 0 ? 1 : Math.sin(Math.PI * x) / (Math.PI * x));

/** Keys' cubic with a = -0.5. */
function cubic(distance: number): number {
  return distance < 1
    ? (1.5 * distance - 2.5) * distance ** 2 + 1
    : ((-0.5 * distance + 2.5) * distance - 4) * distance + 2;
}

const FILTERS = {
  bilinear: { radius: 1, weight: (distance: number) => 1 - distance },
  bicubic: { radius: 2, weight: cubic },
  lanczos: { radius: 3, weight: (distance: number) => sinc(distance) * sinc(distance / 3) },
};

/** The source pixels behind one resized pixel. */
interface Taps {
  first: number;
  weights: number[];
}

function tapsAt(position: number, sourceSize: number, size: number, filter: PictureOptions['filter']): Taps {
  const centre = ((position + 0.5) * sourceSize) / size;
  if (filter === 'nearest') return { first: Math.floor(centre), weights: [1] };
  const { radius, weight } = FILTERS[filter];
  const widening = Math.max(1, sourceSize / size);
  const first = Math.max(0, Math.round(centre - radius * widening));
  const end = Math.min(sourceSize, Math.round(centre + radius * widening));
  const weights = Array.from({ length: end - first }, (_, tap) =>
    weight(Math.min(radius, Math.abs(first + tap + 0.5 - centre) / widening)),
  );
  const total = weights.reduce((sum, each) => sum + each, 0);
  return { first, weights: weights.map((each) => each / total) };
}

/** Resizes every row and writes it as a column, so that two calls do both axes. Pixels with no taps get `padLevel`. */
async function resizeRows(source: Pixels, columns: (Taps | undefined)[], padLevel: number): Promise<Pixels> {
  const data = new Uint8ClampedArray(4 * columns.length * source.height).fill(255);
  for (let y = 0; y < source.height; y++) {
    for (const [x, taps] of columns.entries()) {
      const to = 4 * (x * source.height + y);
      if (!taps) {
        data.fill(padLevel, to, to + 3);
        continue;
      }
      let [red, green, blue] = [0.5, 0.5, 0.5];
      let from = 4 * (y * source.width + taps.first);
      for (const weight of taps.weights) {
        red += weight * source.data[from];
        green += weight * source.data[from + 1];
        blue += weight * source.data[from + 2];
        from += 4;
      }
      data[to] = Math.floor(red);
      data[to + 1] = Math.floor(green);
      data[to + 2] = Math.floor(blue);
    }
    await pace();
  }
  return { width: source.height, height: columns.length, data };
}

/** A picture of this size, with the opaque `source` drawn at `placement`. */
export async function resample(
  source: Pixels,
  { width, height }: { width: number; height: number },
  placement: Placement,
  { filter, padLevel }: Pick<PictureOptions, 'filter' | 'padLevel'>,
): Promise<Pixels> {
  const axis = (length: number, start: number, size: number, sourceSize: number) =>
    Array.from({ length }, (_, at) =>
      at < start || at >= start + size ? undefined : tapsAt(at - start, sourceSize, size, filter),
    );
  const narrowed = await resizeRows(source, axis(width, placement.left, placement.width, source.width), padLevel);
  return resizeRows(narrowed, axis(height, placement.top, placement.height, source.height), padLevel);
}
