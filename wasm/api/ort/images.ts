// Between pictures and tensors. Where onnxruntime gives a usable result, this gives the same one, oddities included.
// Where it throws or scrambles the channels, this does what the options say.
import { checkChoice, checkInteger, refuse, tagOf } from '../checks.ts';
import { invalidInput, messageOf, OnnxLensError } from '../errors.ts';
import { fetchOk } from '../loading/requests.ts';
import { locateAddress } from '../loading/sources.ts';
import { toFloat32 } from '../tensors.ts';
import type { Tensor } from '../types.ts';
import { warnOnce } from '../warn-once.ts';
import type {
  ImageFormat,
  ImageSource,
  OptionsNormalizationParameters,
  Pixels,
  TensorFromUrlOptions,
  TensorToImageDataOptions,
} from './tensor-types.ts';

const formats: ImageFormat[] = ['RGB', 'RGBA', 'BGR', 'RBG'];

/** For each channel of a tensor, which of a pixel's four bytes it is. */
const bytesOfFormat = (what: string, format: unknown) =>
  Array.from(checkChoice(what, format, formats), (letter) => 'RGBA'.indexOf(letter));

const isPlanar = (layout: unknown) => checkChoice('tensorLayout', layout ?? 'NCHW', ['NCHW', 'NHWC']) === 'NCHW';

/** A mean and a bias for each of a pixel's four bytes. */
function normalisation({ norm }: OptionsNormalizationParameters): { means: number[]; biases: number[] } {
  const perByte = (what: string, given: unknown, usual: number): number[] => {
    if (typeof given === 'number') return [given, given, given, given];
    const list = Array.from(Object(given) as ArrayLike<unknown>);
    if ([3, 4].includes(list.length) && list.every((item) => typeof item === 'number')) return [...list, usual];
    return refuse(what, 'a number, or a list of three or four', given);
  };
  return { means: perByte('norm.mean', norm?.mean ?? 255, 255), biases: perByte('norm.bias', norm?.bias ?? 0, 0) };
}

function needsBrowser(what: string): OnnxLensError {
  return new OnnxLensError('unsupported', `${what} needs a canvas, which this host does not have`);
}

function canvasOf(width: number, height: number): CanvasRenderingContext2D {
  const canvas = 'document' in globalThis ? document.createElement('canvas') : new OffscreenCanvas(width, height);
  const context = Object.assign(canvas as HTMLCanvasElement, { width, height }).getContext('2d');
  if (!context) throw needsBrowser('reading or writing a picture');
  return context;
}

function pixelsOfDrawing(image: HTMLImageElement | ImageBitmap): Pixels {
  const { width, height } = image;
  if (width === 0 || height === 0) throw invalidInput('the image is empty, or has not loaded yet');
  const context = canvasOf(width, height);
  context.drawImage(image, 0, 0);
  return context.getImageData(0, 0, width, height);
}

async function pixelsAt(address: string): Promise<Pixels> {
  const located = locateAddress(address);
  if (!('createImageBitmap' in globalThis && 'url' in located)) throw needsBrowser('Tensor.fromImage with a URL');
  try {
    if (!('document' in globalThis))
      return pixelsOfDrawing(await createImageBitmap(await (await fetchOk(located.url)).blob()));
    // An element reads SVG too, and a page's policy may allow it addresses that it does not allow fetch.
    const element = Object.assign(new Image(), { crossOrigin: 'anonymous', src: address });
    await element.decode();
    return pixelsOfDrawing(element);
  } catch (cause) {
    throw new OnnxLensError('io', `cannot read the picture: ${messageOf(cause)}`, { cause });
  }
}

function checkPixels(image: unknown): Pixels {
  const { width, height, data } = Object(image) as Partial<Pixels>;
  if (!data) refuse('the image', 'ImageData, an image element, an ImageBitmap or a URL', image);
  const length = checkInteger('width', width) * checkInteger('height', height) * 4;
  if (data.length !== length) refuse('the length of RGBA data', String(length), data.length);
  return image as Pixels;
}

function sizeOfTensor(pixels: Pixels, canResize: boolean, options: TensorFromUrlOptions): [number, number] {
  const { resizedWidth = pixels.width, resizedHeight = pixels.height } = options;
  if (resizedWidth === pixels.width && resizedHeight === pixels.height) return [pixels.width, pixels.height];
  const resizes = canResize && options.resizedWidth !== undefined && options.resizedHeight !== undefined;
  const effect = resizes ? 'crop or pad the picture' : 'have no effect on a bitmap or a URL, or without each other';
  warnOnce(`as in onnxruntime, resizedWidth and resizedHeight ${effect}. To scale a picture, draw it on a canvas.`);
  if (!resizes) return [pixels.width, pixels.height];
  return [checkInteger('resizedWidth', resizedWidth, 1), checkInteger('resizedHeight', resizedHeight, 1)];
}

export async function tensorOfImage(image: ImageSource, options: TensorFromUrlOptions = {}): Promise<Tensor> {
  const [isElement, isBitmap] = [tagOf(image) === 'HTMLImageElement', tagOf(image) === 'ImageBitmap'];
  const isAddress = typeof image === 'string';
  const bytes = bytesOfFormat('tensorFormat', options.tensorFormat ?? (isElement ? 'RGBA' : 'RGB'));
  const planar = isPlanar(options.tensorLayout);
  const { means, biases } = normalisation(options);
  if (checkChoice('dataType', options.dataType ?? 'float32', ['float32', 'uint8']) === 'uint8')
    warnOnce('as in onnxruntime, Tensor.fromImage gives float32 whatever dataType says.');

  let pixels: Pixels;
  if (isAddress) pixels = await pixelsAt(image);
  else pixels = isElement || isBitmap ? pixelsOfDrawing(image as ImageBitmap) : checkPixels(image);
  const [width, height] = sizeOfTensor(pixels, !isAddress && !isBitmap, options);

  const source = pixels.data;
  const data = new Float32Array(width * height * bytes.length);
  const [channelStride, pixelStride] = planar ? [width * height, 1] : [1, bytes.length];
  bytes.forEach((byte, channel) => {
    for (let row = 0, at = channel * channelStride; row < height; row++) {
      for (let column = 0; column < width; column++, at += pixelStride) {
        const inside = row < pixels.height && column < pixels.width;
        data[at] = ((inside ? source[(row * pixels.width + column) * 4 + byte] : 0) + biases[byte]) / means[byte];
      }
    }
  });
  return { type: 'float32', dims: planar ? [1, bytes.length, height, width] : [1, height, width, bytes.length], data };
}

/** The first picture of a batch. A byte is `(element - bias) * mean`. A host without ImageData gets its fields. */
export function imageDataOf(tensor: Tensor, options: TensorToImageDataOptions = {}): ImageData {
  const { type, dims } = tensor;
  if (dims.length !== 4 || /string|int64/.test(type))
    throw invalidInput(`a picture is a tensor of numbers with four axes, not ${type}[${dims.join(', ')}]`);
  const planar = isPlanar(options.tensorLayout);
  const [channels, height, width] = planar ? dims.slice(1) : [dims[3], dims[1], dims[2]];
  const bytes = bytesOfFormat('format', options.format ?? 'RGB');
  if (options.format && channels >= 3 && channels !== bytes.length)
    throw invalidInput(`format ${options.format} does not fit a tensor with ${String(channels)} channels`);
  const { means, biases } = normalisation(options);

  const elements = type.endsWith('float16') ? toFloat32(tensor) : (tensor.data as Float32Array);
  const data = new Uint8ClampedArray(width * height * 4).map((_, index) => (index % 4 === 3 ? 255 : 0));
  const [channelStride, pixelStride] = planar ? [width * height, 1] : [1, channels];
  bytes.slice(0, channels).forEach((byte, channel) => {
    for (let pixel = 0; pixel < width * height; pixel++)
      data[pixel * 4 + byte] = (elements[channel * channelStride + pixel * pixelStride] - biases[byte]) * means[byte];
  });
  return 'ImageData' in globalThis ? new ImageData(data, width, height) : { data, width, height, colorSpace: 'srgb' };
}

export function dataUrlOf(tensor: Tensor, options?: TensorToImageDataOptions): string {
  const image = imageDataOf(tensor, options);
  // An OffscreenCanvas encodes only asynchronously.
  if (!('document' in globalThis)) throw needsBrowser('toDataURL');
  const context = canvasOf(image.width, image.height);
  context.putImageData(image, 0, 0);
  return context.canvas.toDataURL();
}
