// `onnxlens/text`: texts as token ids, masks, types and positions.
import { tensor, type NestedArray, type Value, type ValueInfo } from 'onnxlens';
import { fitToInput, formatCount, tokenInput } from 'onnxlens/inspect';
import { badInput, noInputTakes, tooLarge } from '../errors.ts';
import type { OpenedModel, Reading, Text, Token } from '../types.ts';
import { phonemeTokenizer, voiceScales } from './phonemes.ts';
import { tokenizerOf, type Encoding } from './tokenizer.ts';

export { tokenizerOf, type ModelTokenizer } from './tokenizer.ts';

const MAX_CHARACTERS = 2 ** 20;
const MAX_TOKENS = 2 ** 22;

/** What an input beside the ids takes, by its name. */
function companionOf(name: string, rows: Token[][], encodings: Encoding[]): NestedArray | undefined {
  if (/^(decoder|encoder)_|pixel|image/i.test(name)) return undefined;
  if (/mask/i.test(name)) return rows.map((row) => row.map(({ isPadding }) => Number(!isPadding)));
  if (/type_ids|segment/i.test(name)) return rows.map((row, at) => row.map((_, i) => encodings[at].types[i] ?? 0));
  if (/^position/i.test(name)) return rows.map((row) => row.map((_, index) => index));
  if (/^cache_position/i.test(name)) return rows[0].map((_, index) => index);
  if (/length/i.test(name)) return encodings.map(({ tokens }) => tokens.length);
  if (name === 'sid') return rows.map(() => 0);
  return name === 'speed' ? [1] : undefined;
}

async function asStrings(input: ValueInfo, texts: readonly Text[]): Promise<Reading> {
  if (texts.some(({ pair }) => pair)) throw badInput(`Input "${input.name}" takes single texts, not pairs`);
  return { feeds: { [input.name]: await fitToInput(input, tensor(texts.map(({ text }) => text))) }, notes: [] };
}

/** Several texts are a batch, padded at their ends. */
export async function readTexts(
  { model, files }: OpenedModel,
  texts: readonly Text[],
  named?: ValueInfo,
): Promise<Reading> {
  if (texts.reduce((length, { text, pair = '' }) => length + text.length + pair.length, 0) > MAX_CHARACTERS)
    throw tooLarge(`the text is longer than ${formatCount(MAX_CHARACTERS, 'character')}`);
  const input = named ?? tokenInput(model.inputs) ?? model.inputs.find(({ type }) => type === 'string');
  if (!input) throw noInputTakes('text', model.inputs);
  if (input.type === 'string') return asStrings(input, texts);

  const ordinary = await tokenizerOf(files);
  const voice = ordinary ? undefined : await files.ownSettings();
  const tokenizer = ordinary ?? phonemeTokenizer(voice ?? {});
  if (!tokenizer) throw badInput('text needs a tokenizer.json, beside the model or one folder up');
  const [declaredRows, declaredLength] = [input.dims?.at(-2), input.dims?.at(-1)];
  if (typeof declaredRows === 'number' && declaredRows !== texts.length)
    throw badInput(
      `Input "${input.name}" takes ${formatCount(declaredRows, 'text')} at a time, not ${String(texts.length)}`,
    );
  const fixedLength = typeof declaredLength === 'number' ? declaredLength : undefined;
  const encodings = texts.map((text) => tokenizer.encode(text, fixedLength ?? tokenizer.maxLength));
  if (encodings.some(({ tokens }) => tokens.length === 0)) throw badInput('the text is empty');
  const length = fixedLength ?? encodings.reduce((most, { tokens }) => Math.max(most, tokens.length), 0);
  if (length * texts.length > MAX_TOKENS) throw tooLarge(`the batch has more than ${formatCount(MAX_TOKENS, 'token')}`);
  const rows = encodings.map(({ tokens }) =>
    Array.from({ length }, (_, index) => tokens.at(index) ?? tokenizer.padding),
  );

  const feeds: [string, Value][] = [];
  for (const each of model.inputs) {
    let values =
      each.name === input.name ? rows.map((row) => row.map(({ id }) => id)) : companionOf(each.name, rows, encodings);
    if (voice && each.name === 'scales') values = voiceScales(voice);
    if (each.name === 'decoder_input_ids') {
      const start = Number((await files.json('config.json')).decoder_start_token_id ?? tokenizer.padding.id);
      values = rows.map(() => [start]);
    }
    const type = each.type === 'int64' ? 'int64' : 'float64';
    if (values !== undefined) feeds.push([each.name, await fitToInput(each, tensor(values, { type }))]);
  }
  const notes = encodings.flatMap(({ tokens, dropped }, index) => {
    const which = texts.length > 1 ? `Text ${String(index + 1)}` : 'The text';
    return dropped
      ? [`${which} was cut to the model's ${formatCount(tokens.length, 'token')}; ${String(dropped)} were left out`]
      : [];
  });
  if (voice && voice.phoneme_type !== 'text' && texts.some(({ text }) => /^[ -~]*$/.test(text)))
    notes.push(
      'This voice takes phonemes, so the letters were read as IPA. `espeak-ng --ipa` spells a sentence that way',
    );
  return { feeds: Object.fromEntries(feeds), notes, text: { texts: [...texts], tokens: rows, vocabulary: tokenizer } };
}
