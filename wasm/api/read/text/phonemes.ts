// Piper's voices take phonemes, numbered by a table in the voice's settings.
import { badInput } from '../errors.ts';
import { isObject, numbersIn, objectIn, type JsonObject } from '../text-files.ts';
import type { Token } from '../types.ts';
import type { ModelTokenizer } from './tokenizer.ts';

export function phonemeTokenizer({ phoneme_id_map: table }: JsonObject): ModelTokenizer | undefined {
  if (!isObject(table)) return undefined;
  const tokensOf = (symbol: string, part: Token['part']): Token[] => {
    const ids = numbersIn(table[symbol] ?? table[symbol.toLowerCase()]);
    if (!ids) throw badInput(`this voice has no phoneme "${symbol}"`);
    return ids.map((id) => ({ id, token: symbol, part, isPadding: false }));
  };
  const gap = tokensOf('_', null);
  const symbols = new Map(Object.entries(table).map(([symbol, ids]) => [numbersIn(ids)?.[0], symbol]));
  return {
    size: symbols.size,
    padding: { ...gap[0], isPadding: true },
    maxLength: Infinity,
    decode: (ids) => ids.map((id) => symbols.get(id)).join(''),
    encode({ text }) {
      const phonemes = Array.from(text.trim().replace(/\s+/g, ' ').normalize('NFD'));
      const spoken = phonemes.flatMap((symbol) => [...tokensOf(symbol, 0), ...gap]);
      return { tokens: [...tokensOf('^', null), ...gap, ...spoken, ...tokensOf('$', null)], types: [], dropped: 0 };
    },
  };
}

/** The noise, the length of a phoneme and the noise in that length. */
export function voiceScales(settings: JsonObject): number[] {
  const { noise_scale: noise = 0.667, length_scale: length = 1, noise_w: width = 0.8 } = objectIn(settings.inference);
  return [noise, length, width].map(Number);
}
