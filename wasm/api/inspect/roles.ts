// What an input could be given, judged by its name, type and shape alone.
import type { ValueInfo } from '../types.ts';
import { isFloat } from './values.ts';

export type PictureLayout = 'nchw' | 'nhwc';

/** The layouts in which an input could be a picture, the likelier first. */
export function pictureLayouts({ name, type, dims }: ValueInfo): PictureLayout[] {
  if (!dims || dims.length < 3 || dims.length > 4 || /^past|cache/i.test(name)) return [];
  if (!(isFloat(type) || type.endsWith('int8') || type === 'int32')) return [];
  const channels = { nchw: dims.at(-3), nhwc: dims.at(-1) };
  const layouts = ['nchw', 'nhwc'] as const;
  const certain = [3, 1].flatMap((count) => layouts.filter((layout) => channels[layout] === count));
  return [...certain, ...layouts.filter((layout) => dims.length === 4 && typeof channels[layout] !== 'number')];
}

/** The input that takes the ids of a text's tokens. */
export function tokenInput(inputs: readonly ValueInfo[]): ValueInfo | undefined {
  const candidates = inputs.filter(({ type, dims }) => /^int(32|64)$/.test(type) && (!dims || dims.length > 0));
  return (
    candidates.find(({ name }) => /^(input|token|text|word)_?(word_)?ids\b/i.test(name)) ??
    candidates.find(({ name }) => /^(input\d*|ids|tokens|text|x)\b/i.test(name))
  );
}

/** The input that takes a waveform, or features made from one. Those named like sound come first. */
export function soundInput(inputs: readonly ValueInfo[]): ValueInfo | undefined {
  const candidates = inputs.filter(
    ({ name, type, dims }) => isFloat(type) && (dims?.length ?? 1) <= 3 && dims?.length !== 0 && !isState(name),
  );
  return candidates.find(({ name }) => isNamedLikeSound(name)) ?? candidates.at(0);
}

export function isNamedLikeSound(name: string): boolean {
  return /audio|wav|speech|pcm|signal|^mel|input_(values|features)/i.test(name);
}

export function isSampleRate(name: string): boolean {
  return /^sr$|sampl\w*_rate/i.test(name);
}

/** A recurrent state, which one run hands to the next. */
export function isState(name: string): boolean {
  return /^(state|[hc]0?)$/i.test(name);
}
