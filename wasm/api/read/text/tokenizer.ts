// A model's tokenizer, with the truncation that transformers applies.
import { Tokenizer } from '@huggingface/tokenizers';
import { badInput, reasonOf } from '../errors.ts';
import type { ModelFiles } from '../opening/model-files.ts';
import { objectIn, parseJson, positiveIn, type JsonObject } from '../text-files.ts';
import type { Text, Token, Vocabulary } from '../types.ts';

/** The part of the library's class that is used here. Its own declarations do not resolve under every setting. */
interface Library {
  tokenize(text: string): string[];
  post_processor: ((first: string[], second: string[] | null, addSpecial: boolean) => Joined) | null;
  model: { vocab: string[]; unk_token_id?: number };
  token_to_id(token: string): number | undefined;
  decode(ids: number[], options: object): string;
}

interface Joined {
  tokens: string[];
  tokens_pair?: string[] | null;
  token_type_ids?: number[];
}

export interface Encoding {
  tokens: Token[];
  types: number[];
  /** How many tokens did not fit. */
  dropped: number;
}

export interface ModelTokenizer extends Vocabulary {
  padding: Token;
  maxLength: number;
  encode(text: Text, maxLength: number): Encoding;
}

/** What `tokenizer.json` would say for a BERT that was published with only `vocab.txt`. */
function wordPieceDefinition(vocabulary: string, settings: JsonObject): object {
  const words = vocabulary.replace(/\n$/, '').split('\n');
  const special = ['[PAD]', '[UNK]', '[CLS]', '[SEP]', '[MASK]'].filter((word) => words.includes(word));
  return {
    added_tokens: special.map((content) => ({ id: words.indexOf(content), content, special: true, normalized: false })),
    normalizer: {
      type: 'BertNormalizer',
      clean_text: true,
      handle_chinese_chars: settings.tokenize_chinese_chars ?? true,
      strip_accents: settings.strip_accents ?? null,
      lowercase: settings.do_lower_case ?? true,
    },
    pre_tokenizer: { type: 'BertPreTokenizer' },
    post_processor: { type: 'BertProcessing', cls: ['[CLS]', 0], sep: ['[SEP]', 0] },
    decoder: { type: 'WordPiece', prefix: '##', cleanup: true },
    model: {
      type: 'WordPiece',
      unk_token: '[UNK]',
      continuing_subword_prefix: '##',
      max_input_chars_per_word: 100,
      vocab: Object.fromEntries(words.map((word, id) => [word, id])),
    },
  };
}

/** The longer text loses its end first. */
function truncatedLengths(first: number, second: number, room: number): [number, number] {
  if (first + second <= room) return [first, second];
  const shorter = Math.min(first, second, Math.floor(room / 2));
  return first > second ? [room - shorter, shorter] : [shorter, room - shorter];
}

function encode(library: Library, { text, pair }: Text, maxLength: number): Encoding {
  const join = (first: string[], second: string[] | null): Joined => {
    const joined = library.post_processor?.(first, second, true) ?? { tokens: first, tokens_pair: second };
    // A processor that adds no tokens, as GPT-2's, hands the second text back apart.
    const rest = joined.tokens_pair ?? [];
    const types = joined.token_type_ids ?? [...joined.tokens.map(() => 0), ...rest.map(() => 1)];
    return { tokens: [...joined.tokens, ...rest], token_type_ids: types };
  };
  const [first, second] = [library.tokenize(text), pair ? library.tokenize(pair) : null];
  const room = Math.max(0, maxLength - join([], second && []).tokens.length);
  const lengths = truncatedLengths(first.length, second?.length ?? 0, room);
  const joined = join(first.slice(0, lengths[0]), second?.slice(0, lengths[1]) ?? null);
  // Joining stand-ins shows which text each place came from.
  const standIns = lengths.map((length, part) => new Array<string>(length).fill(`\0${String(part)}`));
  const parts = join(standIns[0], second && standIns[1]).tokens;
  return {
    tokens: joined.tokens.map((token, index) => ({
      id: library.token_to_id(token) ?? library.model.unk_token_id ?? 0,
      token,
      part: parts[index] === '\x000' ? 0 : parts[index] === '\x001' ? 1 : null,
      isPadding: false,
    })),
    types: joined.token_type_ids ?? [],
    dropped: first.length + (second?.length ?? 0) - lengths[0] - lengths[1],
  };
}

async function definitionIn(files: ModelFiles, settings: JsonObject): Promise<JsonObject | undefined> {
  const json = await files.text('tokenizer.json');
  if (json !== undefined) return objectIn(parseJson(json, 'tokenizer.json'));
  const vocabulary = await files.text('vocab.txt');
  return vocabulary?.includes('[CLS]') ? objectIn(wordPieceDefinition(vocabulary, settings)) : undefined;
}

async function loadTokenizer(files: ModelFiles): Promise<ModelTokenizer | undefined> {
  const [settings, config] = await Promise.all([files.json('tokenizer_config.json'), files.json('config.json')]);
  const definition = await definitionIn(files, settings);
  if (!definition) return undefined;
  let library: Library;
  try {
    library = new (Tokenizer as new (definition: object, settings: object) => unknown)(definition, settings) as Library;
  } catch (error) {
    throw badInput(`tokenizer.json cannot be used: ${reasonOf(error)}`, error);
  }
  const idOf = (key: string, ...usual: string[]) =>
    [objectIn(settings[key]).content ?? settings[key], ...usual]
      .map((token) => (typeof token === 'string' ? library.token_to_id(token) : undefined))
      .find((id) => id !== undefined);
  const paddingId = idOf('pad_token', '[PAD]', '<pad>') ?? idOf('eos_token') ?? 0;
  // RoBERTa's positions start at 2.
  const unusedPositions = /roberta|camembert|mpnet/.test(String(config.model_type)) ? 2 : 0;
  const positions = (positiveIn(config.max_position_embeddings ?? config.n_positions) ?? Infinity) - unusedPositions;
  return {
    size: library.model.vocab.length,
    maskId: idOf('mask_token', '[MASK]', '<mask>'),
    padding: { id: paddingId, token: library.model.vocab[paddingId] ?? '', part: null, isPadding: true },
    maxLength: Math.min(positiveIn(settings.model_max_length) ?? Infinity, positions),
    encode: (text, maxLength) => encode(library, text, maxLength),
    decode: (ids) => (ids.length ? library.decode(ids, { clean_up_tokenization_spaces: false }) : ''),
  };
}

/** From `tokenizer.json`, or BERT's `vocab.txt`. Undefined if the model came with neither. */
export function tokenizerOf(files: ModelFiles): Promise<ModelTokenizer | undefined> {
  return files.once('tokenizer', () => loadTokenizer(files));
}
