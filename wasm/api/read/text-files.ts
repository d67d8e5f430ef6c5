import { bytesOfFile, type NamedFile } from 'onnxlens/inspect';
import { badInput, checkFileSize, reasonOf } from './errors.ts';

const MAX_TEXT_BYTES = 2 ** 25;

/** With `\n` for every line break. */
export async function textOf(file: NamedFile, limit = MAX_TEXT_BYTES): Promise<string> {
  checkFileSize(file, limit, 'such a file');
  const text = new TextDecoder().decode(await bytesOfFile(file));
  // A tokenizer's vocabulary may hold the replacement character itself, so JSON is left to its parser.
  if (/\0/.test(text) || (text.includes('\ufffd') && !/^\s*\{/.test(text)))
    throw badInput(`${file.path} is not text in UTF-8; save it as UTF-8`);
  return text.replace(/\r\n?/g, '\n');
}

export function parseJson(text: string, path: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw badInput(`${path} is not valid JSON: ${reasonOf(error)}`, error);
  }
}

export type JsonObject = Partial<Record<string, unknown>>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Settings come from other people's files, so a field of the wrong type counts as missing. */
export function objectIn(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function positiveIn(value: unknown): number | undefined {
  return typeof value === 'number' && value > 0 && Number.isFinite(value) ? value : undefined;
}

export function numbersIn(value: unknown): number[] | undefined {
  const list: unknown[] = [value].flat();
  return list.length > 0 && list.every((item) => typeof item === 'number') ? list : undefined;
}
