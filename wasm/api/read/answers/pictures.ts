// Outputs that are pictures, or that give a class to each pixel.
import { formatNumber, isFloat, toNumbers } from 'onnxlens/inspect';
import type { Pixels } from '../types.ts';
import { naming } from './scores.ts';
import type { Interpretation, Subject } from './types.ts';

const SMALLEST_SIDE = 4;
/** A smaller map is more likely a backbone's features than a result. */
const SMALLEST_LIKELY_SIDE = 32;

interface Planes {
  batch: number;
  channels: number;
  width: number;
  height: number;
  isChannelsLast: boolean;
}

function planesOf({ tensor: { dims }, sample }: Subject): Planes | undefined {
  if (dims.length < 3 || dims.length > 4 || dims.includes(0)) return undefined;
  const isChannelsLast =
    dims.length === 4 && dims[1] > 4 && (dims[3] <= 4 || sample.pictures?.options.layout === 'nhwc');
  const [height, width] = isChannelsLast ? dims.slice(1, 3) : dims.slice(-2);
  const channels = dims.length === 3 ? 1 : dims[isChannelsLast ? 3 : 1];
  return Math.min(width, height) < SMALLEST_SIDE
    ? undefined
    : { batch: dims[0], channels, width, height, isChannelsLast };
}

function hasShapeOfInput({ sample }: Subject, { width, height }: Planes): boolean {
  const seen = sample.pictures?.items[0].seen;
  const isLarge = Math.min(width, height) >= SMALLEST_LIKELY_SIDE || width === seen?.width;
  return seen !== undefined && isLarge && Math.abs(width / height / (seen.width / seen.height) - 1) < 0.05;
}

/** A picture for each item of the batch. `paint` gets the channels of one pixel. */
function painted(
  numbers: Float64Array,
  planes: Planes,
  paint: (levels: Float64Array, item: number) => ArrayLike<number>,
): Pixels[] {
  const { batch, channels, width, height, isChannelsLast } = planes;
  const area = width * height;
  const levels = new Float64Array(channels);
  return Array.from({ length: batch }, (_, item) => {
    const data = new Uint8ClampedArray(4 * area).fill(255);
    for (let pixel = 0; pixel < area; pixel++) {
      for (let channel = 0; channel < channels; channel++)
        levels[channel] =
          numbers[item * area * channels + (isChannelsLast ? pixel * channels + channel : channel * area + pixel)];
      data.set(paint(levels, item), 4 * pixel);
    }
    return { width, height, data };
  });
}

/** The usual range that the levels nearly fit, since a generator overshoots a little, or else their own. */
function rangeOf(numbers: Float64Array, channels: number): [number, number] {
  const finite = numbers.filter(Number.isFinite);
  const low = finite.reduce((least, level) => Math.min(least, level), Infinity);
  const high = finite.reduce((most, level) => Math.max(most, level), -Infinity);
  const slack = channels === 1 ? 0 : 0.3;
  const usual: [number, number][] =
    channels === 1
      ? [[0, 1]]
      : [
          [0, 1],
          [-1, 1],
          [0, 255],
        ];
  const fits = ([from, to]: [number, number]) =>
    low >= from - slack * (to - from) && high <= to * (1 + slack) && (to === 1 || high > 16);
  return usual.find(fits) ?? [low, high];
}

export const picture: Interpretation = {
  fit(subject) {
    const planes = planesOf(subject);
    if (!planes || ![1, 3].includes(planes.channels)) return undefined;
    const isLevels = isFloat(subject.tensor.type) || planes.channels === 3;
    const isMade = planes.channels === 3 && planes.width >= SMALLEST_LIKELY_SIDE && !subject.sample.text;
    return isLevels && (hasShapeOfInput(subject, planes) || isMade) ? 'likely' : 'possible';
  },
  read(subject) {
    const planes = planesOf(subject) as Planes;
    const numbers = toNumbers(subject.tensor);
    const [low, high] = rangeOf(numbers, planes.channels);
    const order =
      planes.channels === 1 ? [0, 0, 0] : subject.sample.pictures?.options.order === 'bgr' ? [2, 1, 0] : [0, 1, 2];
    const rows = painted(numbers, planes, (levels) =>
      order.map((channel) => (255 * (levels[channel] - low)) / (high - low)),
    );
    return {
      kind: 'picture',
      rows,
      how: `a picture, with black at ${formatNumber(low)} and white at ${formatNumber(high)}`,
    };
  },
};

/** Steps of the golden angle around the hues keep neighbouring classes apart. Class 0, the usual background, is black. */
function colourOf(index: number): number[] {
  const level = (phase: number) => Math.round(140 + 115 * Math.cos(2.39996 * index + (2 * Math.PI * phase) / 3));
  return index === 0 ? [0, 0, 0] : [0, 1, 2].map(level);
}

export const mask: Interpretation = {
  fit(subject) {
    const planes = planesOf(subject);
    if (!planes) return undefined;
    const { channels } = planes;
    const isNamed = /logit|mask|seg|^out$/i.test(subject.name) && channels !== 3;
    const isClasses =
      channels === 1 ? !isFloat(subject.tensor.type) : isNamed || channels === 2 || subject.labels?.length === channels;
    return isClasses && hasShapeOfInput(subject, planes) ? 'likely' : 'possible';
  },
  read(subject) {
    const planes = planesOf(subject) as Planes;
    const numbers = toNumbers(subject.tensor);
    const holdsIndices = planes.channels === 1 && !isFloat(subject.tensor.type);
    const cut = subject.threshold ?? (numbers.every((level) => level >= 0 && level <= 1) ? 0.5 : 0);
    const counts = Array.from({ length: planes.batch }, () => new Map<number, number>());
    const pictures = painted(numbers, planes, (levels, item) => {
      let index = holdsIndices ? levels[0] : Number(planes.channels === 1 && levels[0] > cut);
      for (let channel = 1; channel < levels.length; channel++) if (levels[channel] > levels[index]) index = channel;
      counts[item].set(index, (counts[item].get(index) ?? 0) + 1);
      return colourOf(index);
    });
    const { labelOf, caveat } = naming(
      subject.labels,
      holdsIndices ? (subject.labels?.length ?? 0) : Math.max(2, planes.channels),
    );
    const rows = pictures.map((pixels, item) => ({
      pixels,
      classes: [...counts[item]]
        .sort((a, b) => b[1] - a[1])
        .slice(0, 256)
        .map(([index, count]) => ({
          index,
          label: labelOf(index),
          share: count / (planes.width * planes.height),
          colour: colourOf(index),
        })),
    }));
    const rule = holdsIndices
      ? 'the class'
      : planes.channels === 1
        ? `whether above ${String(cut)},`
        : 'the likeliest class';
    return { kind: 'mask', rows, how: `${rule} at each pixel${caveat}` };
  },
};
