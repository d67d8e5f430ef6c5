// `onnxlens/picture`: pictures as input tensors.
import { OnnxLensError, tensorFromImage, type ValueInfo } from 'onnxlens';
import {
  baseName,
  bytesOfFile,
  fitToInput,
  formatCount,
  formatDims,
  isFloat,
  pictureLayouts,
  type NamedFile,
} from 'onnxlens/inspect';
import { badInput, checkFileSize, noInputTakes, reasonOf } from '../errors.ts';
import type {
  OpenedModel,
  PictureOptions,
  Pixels,
  Placement,
  PreparedPicture,
  Reading,
  SampleOptions,
} from '../types.ts';
import { decodePixels } from './codec.browser.ts';
import { checkPixelCount, headerOf } from './header.ts';
import { resample } from './resample.ts';
import { normalisationOf, pictureOptionsOf } from './settings.ts';

export { encodePng } from './codec.browser.ts';
export { normalisationOf, NORMALISATIONS, pictureOptionsOf } from './settings.ts';

const MAX_FILE_BYTES = 2 ** 27;

type Size = Pick<Pixels, 'width' | 'height'>;

function makeOpaque({ data }: Pixels, ground: number): void {
  for (let at = 0; at < data.length; at += 4) {
    const opacity = data[at + 3] / 255;
    if (opacity === 1) continue;
    for (let i = at; i < at + 3; i++) data[i] = data[i] * opacity + ground * (1 - opacity);
    data[at + 3] = 255;
  }
}

/** Upright and opaque. Node reads PNG and JPEG, and a browser whatever it can show. */
export async function decodePicture(
  file: NamedFile,
  background: PictureOptions['background'] = 'white',
): Promise<Pixels> {
  checkFileSize(file, MAX_FILE_BYTES, 'a picture');
  const bytes = await bytesOfFile(file);
  const header = headerOf(bytes);
  if (header) checkPixelCount(file.path, header.width, header.height);
  try {
    const pixels = await decodePixels(bytes);
    if (pixels.data.length === 0) throw new Error('it has no pixels');
    makeOpaque(pixels, background === 'white' ? 255 : 0);
    return pixels;
  } catch (error) {
    throw error instanceof OnnxLensError
      ? error
      : badInput(`${file.path} cannot be read as a picture: ${reasonOf(error)}`, error);
  }
}

/** Rounded as transformers rounds it. The small addition keeps a whole number from being rounded down. */
function scaled({ width, height }: Size, scale: number): Size {
  const side = (length: number) => Math.max(1, Math.floor(length * scale + 1e-9));
  return { width: side(width), height: side(height) };
}

function fittedSize(picture: Size, { shortestEdge, longestEdge }: PictureOptions): Size {
  const [short, long] = [Math.min(picture.width, picture.height), Math.max(picture.width, picture.height)];
  const scale = Math.min((shortestEdge ?? Infinity) / short, (longestEdge ?? Infinity) / long);
  if (scale === Infinity) return picture;
  const { width, height } = scaled(picture, scale);
  const rounded = Math.max(1, Math.round(short * scale));
  return picture.width < picture.height ? { width: rounded, height } : { width, height: rounded };
}

function placementOf(picture: Size, tensor: Size, { resize, cropShare }: PictureOptions): Placement {
  const frame = scaled(tensor, 1 / cropShare);
  const ratios = [frame.width / picture.width, frame.height / picture.height];
  const { width, height } =
    resize === 'crop'
      ? scaled(picture, Math.max(...ratios))
      : resize === 'pad'
        ? scaled(picture, Math.min(...ratios))
        : frame;
  const start = (outer: number, inner: number) => Math.trunc((outer - inner) / 2) || 0;
  return { left: start(tensor.width, width), top: start(tensor.height, height), width, height };
}

/** Each size is the model's own, else the one asked for, else that of the options. */
function shapeOf(input: ValueInfo, first: Size, count: number, options: PictureOptions, asked: Record<string, number>) {
  const dims = input.dims ?? [];
  const sizeAt = (fromEnd: number): number | undefined => {
    const dim = dims.at(fromEnd);
    return typeof dim === 'number' ? dim : asked[dim ?? `${input.name}[${String(dims.length + fromEnd)}]`];
  };
  const [channelAxis, heightAxis, widthAxis] = options.layout === 'nchw' ? [-3, -2, -1] : [-1, -3, -2];
  const free = options.resize === 'fit' ? fittedSize(first, options) : options;
  return {
    batch: dims.length === 3 ? 1 : (sizeAt(-4) ?? count),
    channels: sizeAt(channelAxis) ?? 3,
    width: sizeAt(widthAxis) ?? free.width,
    height: sizeAt(heightAxis) ?? free.height,
  };
}

function checkShape(input: ValueInfo, shape: ReturnType<typeof shapeOf>, count: number, options: PictureOptions): void {
  const refuse = (cause: string) => badInput(`Input "${input.name}": ${cause}`);
  const { batch, channels, width, height } = shape;
  if (![1, 3].includes(channels) || ![width, height].every((side) => Number.isInteger(side) && side > 0)) {
    const layout = options.layout.toUpperCase();
    throw refuse(`${formatDims(input.dims ?? [])} is not an image of 1 or 3 channels in the layout ${layout}`);
  }
  const { mean, deviation } = options;
  if (![mean, deviation].every(({ length }) => length === 1 || length === channels) || deviation.includes(0))
    throw refuse('give one mean and one deviation, or one for each channel. No deviation may be 0');
  if (count > 1 && batch !== count)
    throw refuse(`it takes ${formatCount(batch, 'picture')} at a time, not ${String(count)}`);
  checkPixelCount(`the batch for "${input.name}"`, width, height * batch);
}

function describe(options: PictureOptions, { width, height }: Size): string {
  const verb = { crop: 'cropped', stretch: 'stretched', pad: 'padded', fit: 'resized' }[options.resize];
  return `${verb} to ${String(width)}×${String(height)}, with ${normalisationOf(options) ?? 'custom'} scaling`;
}

/** A page prepares one picture again for each change of its options. */
const decoded = { white: new WeakMap<Blob, Pixels>(), black: new WeakMap<Blob, Pixels>() };

/** Several pictures are a batch. One picture fills every place of a larger batch. */
export async function readPictures(
  { model, files }: OpenedModel,
  pictures: readonly NamedFile[],
  { picture: chosen = {}, dims = {} }: SampleOptions = {},
  named?: ValueInfo,
): Promise<Reading> {
  const candidates = (named ? [named] : model.inputs).filter((each) => pictureLayouts(each).length > 0);
  const input = candidates.find((each) => each.dims?.length === 4) ?? candidates.at(0);
  if (!input) throw noInputTakes('a picture', named ? [named] : model.inputs);
  const stated = await pictureOptionsOf(input, files);
  const options = { ...stated.options, ...chosen };
  const originals: Pixels[] = [];
  for (const file of pictures) {
    originals.push(decoded[options.background].get(file.blob) ?? (await decodePicture(file, options.background)));
    decoded[options.background].set(file.blob, originals[originals.length - 1]);
  }
  const shape = shapeOf(input, originals[0], pictures.length, options, dims);
  checkShape(input, shape, pictures.length, options);

  const { batch, channels, width, height } = shape;
  const data = new Float32Array(batch * channels * width * height);
  const items: PreparedPicture[] = [];
  for (const [index, original] of originals.entries()) {
    const placement = placementOf(original, shape, options);
    const seen = await resample(original, shape, placement, options);
    items.push({ name: baseName(pictures[index].path), original, seen, placement });
    const levels = tensorFromImage(seen, {
      layout: options.layout,
      scale: options.peak / 255,
      channels: channels === 1 ? 'gray' : options.order,
      mean: options.mean.length === 1 ? options.mean[0] : options.mean,
      std: options.deviation.length === 1 ? options.deviation[0] : options.deviation,
    }).data as Float32Array;
    for (let place = index; place < batch; place += originals.length) data.set(levels, place * levels.length);
  }
  const value = await fitToInput(input, {
    type: 'float32',
    dims: options.layout === 'nchw' ? [batch, channels, height, width] : [batch, height, width, channels],
    data: isFloat(input.type) ? data : data.map(Math.round),
  });
  const isGuess = !stated.source && Object.keys(chosen).length === 0;
  return {
    feeds: { [input.name]: value },
    notes: isGuess
      ? [`The model's files do not say how to prepare a picture, so it was ${describe(options, shape)}`]
      : [],
    pictures: { input: input.name, options, items },
  };
}
