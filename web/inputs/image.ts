// Pictures as input tensors.
import { tensorFromImage, type Tensor, type ValueInfo } from 'onnxlens';
import { elementCount, extensionOf, formatDims, isFloat, type NamedFile } from 'onnxlens/inspect';

type ImageLayout = 'nchw' | 'nhwc';

export interface ImageOptions {
  resize: 'crop' | 'stretch' | 'pad';
  layout: ImageLayout;
  order: 'rgb' | 'bgr';
  /** What shows through transparent pixels. */
  background: 'white' | 'black';
  /** What a full byte becomes before the mean is taken off. */
  peak: 1 | 255;
  /** For each channel of the tensor, in the units of `peak`. One number stands for all. */
  mean: number[];
  deviation: number[];
}

export const NORMALISATIONS = {
  ImageNet: { peak: 1, mean: [0.485, 0.456, 0.406], deviation: [0.229, 0.224, 0.225] },
  '0 to 1': { peak: 1, mean: [0], deviation: [1] },
  '−1 to 1': { peak: 1, mean: [0.5], deviation: [0.5] },
  '0 to 255': { peak: 255, mean: [0], deviation: [1] },
} satisfies Record<string, Partial<ImageOptions>>;

export function isImageFile({ path, blob }: NamedFile): boolean {
  return (
    blob.type.startsWith('image/') ||
    ['.png', '.jpg', '.jpeg', '.webp', '.gif', '.bmp', '.avif'].includes(extensionOf(path))
  );
}

/** The layouts in which an input could be a picture, the likelier first. */
export function imageLayouts({ type, dims }: ValueInfo): ImageLayout[] {
  if (!dims || dims.length < 3 || dims.length > 4 || !(isFloat(type) || type.endsWith('int8') || type === 'int32'))
    return [];
  const channels = { nchw: dims.at(-3), nhwc: dims.at(-1) };
  const layouts = ['nchw', 'nhwc'] as const;
  const certain = [3, 1].flatMap((count) => layouts.filter((layout) => channels[layout] === count));
  return [...certain, ...layouts.filter((layout) => dims.length === 4 && typeof channels[layout] !== 'number')];
}

export function defaultImageOptions(input: ValueInfo): ImageOptions {
  const [layout] = imageLayouts(input);
  const channels = input.dims?.at(layout === 'nchw' ? -3 : -1);
  const preset = !isFloat(input.type) ? '0 to 255' : channels === 1 ? '0 to 1' : 'ImageNet';
  const signed = input.type === 'int8' && { mean: [128] };
  return { resize: 'crop', layout, order: 'rgb', background: 'white', ...NORMALISATIONS[preset], ...signed };
}

export function resized(
  image: ImageBitmap,
  width: number,
  height: number,
  { resize, background }: ImageOptions,
): ImageData {
  const context = new OffscreenCanvas(width, height).getContext('2d');
  if (!context) throw new Error('This browser cannot resize images.');
  const scale = (resize === 'crop' ? Math.max : Math.min)(width / image.width, height / image.height);
  const [drawnWidth, drawnHeight] =
    resize === 'stretch' ? [width, height] : [image.width * scale, image.height * scale];
  context.imageSmoothingQuality = 'high';
  const place = [(width - drawnWidth) / 2, (height - drawnHeight) / 2, drawnWidth, drawnHeight] as const;
  context.fillRect(0, 0, width, height);
  context.fillStyle = background;
  context.fillRect(...place);
  context.drawImage(image, ...place);
  return context.getImageData(0, 0, width, height);
}

export function imageSize(dims: readonly number[], layout: ImageLayout) {
  const [a, b, c] = dims.slice(-3);
  return layout === 'nchw' ? { channels: a, height: b, width: c } : { channels: c, height: a, width: b };
}

/** In float32, rounded for an integer input. Every item of a batch gets the same picture. */
export function imageToTensor(image: ImageBitmap, input: ValueInfo, dims: number[], options: ImageOptions): Tensor {
  const { layout, order, peak, mean, deviation } = options;
  const { channels, height, width } = imageSize(dims, layout);
  if (![1, 3].includes(channels) || width * height === 0) {
    throw new Error(
      `Input "${input.name}": ${formatDims(dims)} is not an image of 1 or 3 channels in the layout ${layout.toUpperCase()}.`,
    );
  }
  if (![mean, deviation].every(({ length }) => length === 1 || length === channels) || deviation.includes(0)) {
    throw new Error(
      `Input "${input.name}": give one mean and one deviation, or one for each channel. No deviation may be 0.`,
    );
  }
  const { data: item } = tensorFromImage(resized(image, width, height, options), {
    layout,
    scale: peak / 255,
    channels: channels === 1 ? 'gray' : order,
    mean: mean.length === 1 ? mean[0] : mean,
    std: deviation.length === 1 ? deviation[0] : deviation,
  }) as { data: Float32Array };
  const data = new Float32Array(elementCount(dims));
  for (let at = 0; at < data.length; at += item.length) data.set(item, at);
  return { type: 'float32', dims, data: isFloat(input.type) ? data : data.map(Math.round) };
}
