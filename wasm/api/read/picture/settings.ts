// How a model wants its pictures: as its files say, or else as most do.
import type { ValueInfo } from 'onnxlens';
import { isFloat, pictureLayouts } from 'onnxlens/inspect';
import type { ModelFiles } from '../opening/model-files.ts';
import { numbersIn, objectIn, positiveIn, type JsonObject } from '../text-files.ts';
import type { PictureOptions } from '../types.ts';

export const NORMALISATIONS = {
  ImageNet: { peak: 1, mean: [0.485, 0.456, 0.406], deviation: [0.229, 0.224, 0.225] },
  '0 to 1': { peak: 1, mean: [0], deviation: [1] },
  '−1 to 1': { peak: 1, mean: [0.5], deviation: [0.5] },
  '0 to 255': { peak: 255, mean: [0], deviation: [1] },
};

/** The name of the normalisation that these options have, if it has one. */
export function normalisationOf({ peak, mean, deviation }: PictureOptions): string | undefined {
  const same = (a: number[], b: number[]) =>
    [0, 1, 2].every((channel) => a[channel % a.length] === b[channel % b.length]);
  return Object.entries(NORMALISATIONS).find(
    ([, each]) => each.peak === peak && same(each.mean, mean) && same(each.deviation, deviation),
  )?.[0];
}

/** By Pillow's number. */
const PILLOW_FILTERS = ['nearest', 'lanczos', 'bilinear', 'bicubic'] as const;
/** From this size on, ConvNeXt's processor stretches and does not crop. */
const CONVNEXT_STRETCH_SIZE = 384;

function usualOptions(input: ValueInfo): PictureOptions {
  const [layout] = pictureLayouts(input);
  const channels = input.dims?.at(layout === 'nchw' ? -3 : -1);
  const preset = !isFloat(input.type) ? '0 to 255' : channels === 1 ? '0 to 1' : 'ImageNet';
  const signed = input.type === 'int8' && { mean: [128] };
  const geometry = { resize: 'crop', filter: 'bicubic', width: 224, height: 224, cropShare: 1, padLevel: 0 } as const;
  return { ...geometry, layout, order: 'rgb', background: 'white', ...NORMALISATIONS[preset], ...signed };
}

function sizeIn(value: unknown): { width: number; height: number } | undefined {
  const [width, height] = [objectIn(value).width, objectIn(value).height].map((side) => positiveIn(side ?? value));
  return width && height ? { width, height } : undefined;
}

function geometryOfProcessor(config: JsonObject): Partial<PictureOptions> {
  const processor = String(config.image_processor_type ?? config.feature_extractor_type);
  const crop = config.do_center_crop === false ? undefined : sizeIn(config.crop_size);
  if (config.do_resize === false || config.size === undefined) return { resize: 'fit' };
  // A bare number is the shortest edge for these, and both sides for the others.
  const meansEdge =
    Boolean(config.crop_pct ?? config.max_size) || /CLIP|Detr|Yolos|MobileNet|MobileViT|Bit/.test(processor);
  const shortestEdge = positiveIn(objectIn(config.size).shortest_edge ?? (meansEdge ? config.size : undefined));
  const longestEdge = positiveIn(objectIn(config.size).longest_edge ?? config.max_size);
  const cropShare = positiveIn(config.crop_pct);
  if (shortestEdge && cropShare) {
    const square = { width: shortestEdge, height: shortestEdge };
    return shortestEdge < CONVNEXT_STRETCH_SIZE ? { ...square, cropShare } : { ...square, resize: 'stretch' };
  }
  if (shortestEdge && crop) return { ...crop, cropShare: Math.min(crop.width, crop.height) / shortestEdge };
  if (shortestEdge ?? longestEdge) return { resize: 'fit', shortestEdge, longestEdge };
  const size = sizeIn(config.size);
  const isCropped = size && crop && config.do_center_crop === true;
  return { resize: 'stretch', ...size, ...(isCropped && { ...crop, cropShare: crop.width / size.width }) };
}

/** From the `preprocessor_config.json` of transformers. */
function optionsOfProcessor(config: JsonObject): Partial<PictureOptions> {
  const factor = config.do_rescale === false ? 1 : (positiveIn(config.rescale_factor) ?? 1 / 255);
  const stated = (key: string, none: number) =>
    (config.do_normalize === false ? undefined : numbersIn(config[key])) ?? [none];
  return {
    ...geometryOfProcessor(config),
    filter: PILLOW_FILTERS.at(Number(config.resample ?? 2)) ?? 'bilinear',
    order: config.do_flip_channel_order === true ? 'bgr' : 'rgb',
    peak: 255 * factor,
    mean: stated('image_mean', 0),
    deviation: stated('image_std', 1),
  };
}

/** From the `pretrained_cfg` in timm's `config.json`. */
function optionsOfTimm(config: JsonObject): Partial<PictureOptions> {
  const [, height = 224, width = 224] = numbersIn(config.input_size) ?? [];
  return {
    width,
    height,
    resize: config.crop_mode === 'squash' ? 'stretch' : 'crop',
    filter: config.interpolation === 'bilinear' ? 'bilinear' : 'bicubic',
    cropShare: positiveIn(config.crop_pct) ?? 1,
    peak: 1,
    mean: numbersIn(config.mean) ?? NORMALISATIONS.ImageNet.mean,
    deviation: numbersIn(config.std) ?? NORMALISATIONS.ImageNet.deviation,
  };
}

/** From the metadata that Ultralytics writes into a YOLO model. */
function optionsOfUltralytics({ imgsz = '', task }: ModelFiles['properties']): Partial<PictureOptions> {
  const [height = 640, width = height] = imgsz.match(/\d+/g)?.map(Number) ?? [];
  const resize = task === 'classify' ? 'crop' : 'pad';
  return { width, height, resize, filter: 'bilinear', padLevel: 114, ...NORMALISATIONS['0 to 1'] };
}

/** `source` names what they were taken from, and is undefined for a guess. */
export async function pictureOptionsOf(
  input: ValueInfo,
  files: ModelFiles,
): Promise<{ options: PictureOptions; source?: string }> {
  // A model that takes bytes does its own scaling, whatever its files say.
  const scalingOf = ({ peak, mean, deviation }: PictureOptions) => ({ peak, mean, deviation });
  const from = (source: string, stated: Partial<PictureOptions>) => ({
    source,
    options: { ...usualOptions(input), ...stated, ...(!isFloat(input.type) && scalingOf(usualOptions(input))) },
  });
  const processor = await files.json('preprocessor_config.json');
  if (['size', 'image_mean', 'do_rescale'].some((key) => key in processor))
    return from('preprocessor_config.json', optionsOfProcessor(processor));
  const { pretrained_cfg: timm } = await files.json('config.json');
  if (timm) return from('config.json', optionsOfTimm(objectIn(timm)));
  if (files.properties.imgsz ?? files.properties.stride)
    return from("the model's metadata", optionsOfUltralytics(files.properties));
  return { options: usualOptions(input) };
}
