// Values as people type or paste them: separated by commas, spaces or lines, or printed by Python.
import { checkText } from '../checks.ts';
import { invalidInput, OnnxLensError } from '../errors.ts';
import type { Tensor } from '../types.ts';
import { elementCount, sameDims } from './values.ts';

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
/** Each number costs the heap far more than its digits, and a full heap ends the process. */
const MAX_TEXT_LENGTH = 2 ** 25;
const MAX_PIECES = 2 ** 22;
const MAX_DEPTH = 64;
const WORDS = new Map([
  ['nan', NaN],
  ['inf', Infinity],
  ['infinity', Infinity],
  ['∞', Infinity],
  ['true', 1],
  ['false', 0],
]);

function tooMuchText(what: string): OnnxLensError {
  return new OnnxLensError(
    'limit',
    `${what} is longer than 32 MiB, or 4 million numbers, lines and lists; save the values as .npy`,
  );
}

export function checkTextSize(what: string, length: number): void {
  if (length > MAX_TEXT_LENGTH) throw tooMuchText(what);
}

function checkPieceCount(text: string): void {
  const piece = /\r\n?|[\n[(]|[^\s,;[\]()"']+/g;
  for (let count = 0; piece.test(text);) if (++count > MAX_PIECES) throw tooMuchText('the text');
}

/** Leaves the list of `array([1, 2], dtype=float32)` or `tensor([1., 2.])`. */
function withoutPythonWrapper(text: string): string {
  const inside = /^[\w.]*(?:array|tensor)\(([^]*)\)$/i.exec(text.trim())?.[1];
  return inside === undefined || /(array|tensor)\(/i.test(inside) ? text : inside.split(/,\s*\w+=/, 1)[0];
}

interface Row {
  line: string;
  tokens: string[];
  /** Starts a message about this row. */
  where: string;
}

/** Digits around a comma that may be a decimal mark or a thousands separator. */
function doubtfulNumber(list: string, isOddRow: boolean): string | undefined {
  const quoted = /"(-?\d[\d.]*,\d+(?:,\d{3}){0,9}(?:\.\d+)?)"/.exec(list)?.[1];
  if (quoted) return quoted;
  const hasOtherSeparator = /[;\t]/.test(list.trim()) || /[^\s,] +[^\s,]/.test(list);
  const decimal = /(?<![\d.,])\d[\d.]*,\d+(?!,?[\d.])/.exec(list)?.[0];
  if (decimal && hasOtherSeparator) return decimal;
  const grouped = /(?<![\d.])\d{1,3}(,\d{3}){1,9}(?!\d)(\.\d+)?/.exec(list)?.[0];
  return grouped && (hasOtherSeparator || isOddRow || /,\s/.test(list) || /,0/.test(grouped)) ? grouped : undefined;
}

function rejectAmbiguousCommas(rows: Row[]): void {
  const usual = rows.slice(0, -1).reduce((least, { tokens }) => Math.min(least, tokens.length), Infinity);
  for (const { line, tokens, where } of rows) {
    const isOddRow = tokens.length > usual && !line.endsWith(',');
    const number = line
      .split(/[[\]()]/)
      .map((list) => doubtfulNumber(list, isOddRow))
      .find(Boolean);
    if (!number) continue;
    throw invalidInput(
      `${where}"${number.slice(0, 40)}" could be one number or several. Write decimals with a point, leave out thousands ` +
        'separators, and put a space after a comma that separates numbers',
    );
  }
}

function rowsOf(text: string): Row[] {
  const lines = text.split(/\r\n|\r|\n/);
  return lines.flatMap((written, index) => {
    const where = lines.length > 1 ? `line ${String(index + 1)}: ` : '';
    const tokens = written.split(/[\s,;[\]()"']+/).filter(Boolean);
    if (/[,;]\s*[,;]\s*[^\s,;]|^\s*[,;]\s*[^\s,;]/.test(written))
      throw invalidInput(`${where}a value is missing before a separator`);
    return tokens.length ? [{ line: written.trim(), tokens, where }] : [];
  });
}

function parseNumber(token: string, where: string): number {
  if (DECIMAL.test(token)) {
    if (!Number.isFinite(Number(token)))
      throw invalidInput(`${where}"${token.slice(0, 40)}" is too large for any type`);
    return Number(token);
  }
  const word = WORDS.get(token.replace(/^[+-]/, '').toLowerCase());
  if (word !== undefined) return token.startsWith('-') ? -word : word;
  if (token === '...' || token === '…')
    throw invalidInput(`${where}"..." stands for values that were left out; print the whole array`);
  throw invalidInput(`${where}"${token.slice(0, 40)}" is not a number`);
}

/** The shape that nested brackets spell out. */
function bracketShape(text: string): number[] {
  const open: number[][][] = [[]];
  for (const [token] of text.matchAll(/[[\]()]|[^\s,;[\]()"']+/g)) {
    if ('[('.includes(token)) {
      if (open.push([]) > MAX_DEPTH) throw invalidInput('the brackets are nested too deeply');
      continue;
    }
    const items = '])'.includes(token) ? open.pop() : undefined;
    if (open.length === 0) throw invalidInput('a bracket is closed that was never opened');
    if (items?.some((item) => !sameDims(item, items[0]))) throw invalidInput('the lists in brackets differ in length');
    open[open.length - 1].push(items ? [items.length, ...(items[0] ?? [])] : []);
  }
  if (open.length > 1) throw invalidInput('a bracket is opened and never closed');
  const [lists] = open;
  if (lists.some((item) => !sameDims(item, lists[0]))) throw invalidInput('the lists in brackets differ in length');
  return lists.length === 1 ? lists[0] : [lists.length, ...lists[0]];
}

/**
 * Gives int64 or uint64 if every value is written as a whole number, so that none is rounded, and otherwise float64.
 * The shape is that of the brackets, or rows by columns, or flat. The expected count, if it is met, settles what the
 * commas mean.
 */
export function parseNumbers(written: string, expectedCount?: number): Tensor {
  checkTextSize('the text', checkText('the text', written).length);
  // Only full-width forms and spaces: normalising everything would read 10² as 102.
  const plain = written
    .replace(/[\uff01-\uff5e\u00a0\u2000-\u200a\u202f\u3000]+/g, (run) => run.normalize('NFKC'))
    .replace(/[\u2212\u2013]/g, '-')
    .replace(/[\u200b\ufeff]|(# |\/\/|```).*/g, '');
  const text = withoutPythonWrapper(plain);
  checkPieceCount(text);
  const rows = rowsOf(text);
  const tokens = rows.flatMap((row) => row.tokens);
  if (tokens.length !== expectedCount) rejectAmbiguousCommas(rows);
  const numbers = rows.flatMap((row) => row.tokens.map((token) => parseNumber(token, row.where)));
  const isTable =
    rows.length > 1 && rows.every((row) => row.tokens.length === rows[0].tokens.length && row.tokens.length > 1);
  let dims = isTable ? [rows.length, rows[0].tokens.length] : [tokens.length];
  if (/[[\]()]/.test(text)) dims = bracketShape(text);
  else if (tokens.length === 0) throw invalidInput('there are no numbers');
  if (elementCount(dims) !== tokens.length) throw invalidInput('the lists in brackets differ in length');

  if (tokens.every((token) => /^[+-]?\d+$/.test(token) && !/^-0+$/.test(token))) {
    const integers = tokens.map(BigInt);
    if (integers.every((n) => BigInt.asIntN(64, n) === n))
      return { type: 'int64', dims, data: BigInt64Array.from(integers) };
    if (integers.every((n) => BigInt.asUintN(64, n) === n))
      return { type: 'uint64', dims, data: BigUint64Array.from(integers) };
  }
  return { type: 'float64', dims, data: Float64Array.from(numbers) };
}

/** One string a line. */
export function parseStrings(text: string): Tensor {
  const data = text.replace(/(\r\n|\r|\n)$/, '').split(/\r\n|\r|\n/);
  return { type: 'string', dims: [data.length], data };
}
