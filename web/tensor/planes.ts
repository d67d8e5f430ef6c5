// Two-dimensional slices of a tensor as pictures.
import type { Tensor } from 'onnxlens';
import { elementCount, toNumbers } from 'onnxlens/inspect';

type Colour = [number, number, number];

/** Dark to light for magnitudes; blue through near-black to orange where there are both signs. */
export const RAMPS: Record<'unsigned' | 'signed', Colour[]> = {
  unsigned: [[13, 14, 33], [67, 40, 130], [176, 58, 122], [245, 133, 63], [253, 244, 178]],
  signed: [[190, 228, 255], [52, 120, 214], [16, 17, 28], [219, 96, 42], [255, 226, 170]],
};
const NOT_FINITE: Colour = [0, 255, 120];

export interface Planes {
  count: number;
  height: number;
  width: number;
  /** Between neighbours in a row. */
  stride: number;
  start: (plane: number) => number;
}

export function planesOf({ dims }: Tensor, channelsLast: boolean): Planes {
  if (channelsLast) {
    const [height, width, channels] = dims.slice(-3);
    const start = (plane: number) => Math.floor(plane / channels) * height * width * channels + (plane % channels);
    return { count: elementCount(dims.slice(0, -3)) * channels, height, width, stride: channels, start };
  }
  // Pointwise weights and pooled maps end in ones; their picture is the matrix before those.
  const shape = [1, 1, ...dims.slice(0, dims.findLastIndex((dim) => dim !== 1) + 1)];
  const [height, width] = shape.slice(-2);
  return { count: elementCount(shape.slice(0, -2)), height, width, stride: 1, start: (plane) => plane * height * width };
}

/** At most `limit` pixels each way, sampled. Without a range, the plane's own is used. */
export function planeImage(tensor: Tensor, planes: Planes, plane: number, limit: number, isSigned: boolean, range?: [number, number]): ImageData {
  const image = new ImageData(Math.min(limit, planes.width), Math.min(limit, planes.height));
  const values = new Float64Array(image.width * image.height);
  for (let y = 0; y < image.height; y++) {
    const first = planes.start(plane) + Math.floor((y * planes.height) / image.height) * planes.width * planes.stride;
    const row = toNumbers(tensor, first, first + (planes.width - 1) * planes.stride + 1);
    for (let x = 0; x < image.width; x++) values[y * image.width + x] = row[Math.floor((x * planes.width) / image.width) * planes.stride];
  }
  const finite = values.filter(Number.isFinite);
  const [min, max] = range ?? [finite.reduce((a, b) => Math.min(a, b), Infinity), finite.reduce((a, b) => Math.max(a, b), -Infinity)];
  const [low, high] = isSigned ? [Math.min(min, -max), Math.max(max, -min)] : [min, max];
  const ramp = RAMPS[isSigned ? 'signed' : 'unsigned'];
  image.data.fill(255);
  values.forEach((value, i) => {
    const position = (high > low ? (value - low) / (high - low) : Number(isSigned) / 2) * (ramp.length - 1);
    const stop = Math.max(0, Math.min(ramp.length - 2, Math.floor(position)));
    for (let part = 0; part < 3; part++) {
      image.data[4 * i + part] = Number.isFinite(value) && Number.isFinite(position)
        ? ramp[stop][part] + (ramp[stop + 1][part] - ramp[stop][part]) * (position - stop)
        : NOT_FINITE[part];
    }
  });
  return image;
}
