// Two-dimensional slices of a tensor as pictures.
import type { Tensor } from 'onnxlens';
import { elementCount, toNumbers } from 'onnxlens/inspect';

type Colour = [number, number, number];

/** Dark to light for magnitudes; blue through near-black to orange where there are both signs. */
export const RAMPS: Record<'unsigned' | 'signed', Colour[]> = {
  unsigned: [
    [13, 14, 33],
    [67, 40, 130],
    [176, 58, 122],
    [245, 133, 63],
    [253, 244, 178],
  ],
  signed: [
    [190, 228, 255],
    [52, 120, 214],
    [16, 17, 28],
    [219, 96, 42],
    [255, 226, 170],
  ],
};
const NOT_FINITE: Colour = [0, 255, 120];

export interface Planes {
  count: number;
  height: number;
  width: number;
  /** Between neighbours in a row. */
  stride: number;
  start: (plane: number) => number;
  planeOf: (element: number) => number;
}

export function planesOf({ dims }: Tensor, channelsLast: boolean): Planes {
  if (channelsLast) {
    const [height, width, channels] = dims.slice(-3);
    const start = (plane: number) => Math.floor(plane / channels) * height * width * channels + (plane % channels);
    const planeOf = (element: number) =>
      Math.floor(element / (height * width * channels)) * channels + (element % channels);
    return { count: elementCount(dims.slice(0, -3)) * channels, height, width, stride: channels, start, planeOf };
  }
  // Pointwise weights and pooled maps end in ones; their picture is the matrix before those.
  const shape = [1, 1, ...dims.slice(0, dims.findLastIndex((dim) => dim !== 1) + 1)];
  const [height, width] = shape.slice(-2);
  return {
    count: elementCount(shape.slice(0, -2)),
    height,
    width,
    stride: 1,
    start: (plane) => plane * height * width,
    planeOf: (element) => Math.floor(element / (height * width)),
  };
}

const SHADES = 256;

/** The ramp's shades as pixels, followed by the colour of what is not finite. */
function pixelsOf(ramp: Colour[]): Uint32Array {
  const shades = Array.from({ length: SHADES }, (_, shade) => {
    const position = (shade / SHADES) * (ramp.length - 1);
    const stop = Math.floor(position);
    return ramp[stop].map((level, part) => level + (ramp[stop + 1][part] - level) * (position - stop));
  });
  return new Uint32Array(Uint8ClampedArray.from([...shades, NOT_FINITE].flatMap((colour) => [...colour, 255])).buffer);
}

const PIXELS = { signed: pixelsOf(RAMPS.signed), unsigned: pixelsOf(RAMPS.unsigned) };

function rowOf(tensor: Tensor, { start, width, stride }: Planes, plane: number, y: number): Float64Array {
  const first = start(plane) + y * width * stride;
  return toNumbers(tensor, first, first + (width - 1) * stride + 1);
}

function sample(tensor: Tensor, planes: Planes, plane: number, { width, height }: ImageData): Float64Array {
  const values = new Float64Array(width * height);
  for (let y = 0; y < height; y++) {
    const row = rowOf(tensor, planes, plane, Math.floor((y * planes.height) / height));
    for (let x = 0; x < width; x++) values[y * width + x] = row[Math.floor((x * planes.width) / width) * planes.stride];
  }
  return values;
}

/** Sampling would pass over a lone NaN, so every element is looked at. */
function markNotFinite(values: Float64Array, tensor: Tensor, planes: Planes, plane: number, image: ImageData): void {
  // The last pixel that samples this element or one before it.
  const pixelOf = (at: number, length: number, pixels: number) => Math.ceil(((at + 1) * pixels) / length) - 1;
  for (let y = 0; y < planes.height; y++) {
    const row = rowOf(tensor, planes, plane, y);
    const line = pixelOf(y, planes.height, image.height) * image.width;
    for (let x = 0; x < planes.width; x++) {
      if (!Number.isFinite(row[x * planes.stride])) values[line + pixelOf(x, planes.width, image.width)] = NaN;
    }
  }
}

function finiteRange(values: Float64Array): [number, number] {
  let [min, max] = [Infinity, -Infinity];
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    min = Math.min(min, value);
    max = Math.max(max, value);
  }
  return [min, max];
}

interface PictureOptions {
  /** The most pixels each way; a larger plane is sampled. */
  limit: number;
  isSigned: boolean;
  /** Without it, the plane's own is used. */
  range?: [number, number];
  isAllFinite: boolean;
}

export function planeImage(
  tensor: Tensor,
  planes: Planes,
  plane: number,
  { limit, isSigned, range, isAllFinite }: PictureOptions,
): ImageData {
  const image = new ImageData(Math.min(limit, planes.width), Math.min(limit, planes.height));
  const values = sample(tensor, planes, plane, image);
  if (!isAllFinite) markNotFinite(values, tensor, planes, plane, image);
  const [min, max] = range ?? finiteRange(values);
  const extent = Math.max(max, -min) || 1;
  const [low, high] = isSigned ? [-extent, extent] : [min, max];
  const scale = high > low ? (SHADES - 1) / (high - low) : 0;
  const [pixels, shades] = [new Uint32Array(image.data.buffer), PIXELS[isSigned ? 'signed' : 'unsigned']];
  for (let i = 0; i < values.length; i++)
    pixels[i] = shades[Number.isFinite(values[i]) ? Math.round((values[i] - low) * scale) : SHADES];
  return image;
}
