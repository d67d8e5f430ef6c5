// Numbers as spreadsheets write them, with either decimal mark.
import { badInput } from '../errors.ts';

export type DecimalMark = '.' | ',';

export interface Cell {
  text: string;
  line: number;
  column: string;
}

const FORMS = {
  '.': /^[+-]?((\d+|[1-9]\d{0,2}([, ']\d{3})+)(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i,
  ',': /^[+-]?((\d+|[1-9]\d{0,2}([. ']\d{3})+)(,\d*)?|,\d+)(e[+-]?\d+)?$/i,
};
const WORDS = new Map([
  ['true', '1'],
  ['false', '0'],
  ...['inf', 'infinity'].flatMap((word) => ['', '+', '-'].map((sign) => [sign + word, `${sign}Infinity`] as const)),
]);

/** Only full-width forms, spaces and dashes change: normalising everything would read 10² as 102. */
function plain(text: string): string {
  return text
    .replace(/[\uff01-\uff5e\u00a0\u2000-\u200a\u202f]+/g, (run) => run.normalize('NFKC'))
    .replace(/^[\u2212\u2013]/, '-')
    .replaceAll('’', "'");
}

export function isMissing(text: string): boolean {
  return /^(|#?n\/?a|<na>|-?nan|null|none)$/i.test(text);
}

export function looksNumeric(text: string): boolean {
  return /^[-+($€£ ]*[.,]?\d[\d.,' ]*(e[+-]?\d+)?[%$€£) ]*$/i.test(plain(text)) || WORDS.has(text.toLowerCase());
}

export function cellError({ text, line, column }: Cell, cause: string) {
  return badInput(
    `line ${String(line)}, ${column}: ${text ? JSON.stringify(text.slice(0, 40)) : 'an empty cell'} ${cause}`,
  );
}

/** Any cell that can be read in only one way settles it for the whole table. */
export function decimalMarkOf(cells: Iterable<Cell>, delimiter: string): DecimalMark {
  const proof: Partial<Record<DecimalMark, Cell>> = {};
  let doubtful: Cell | undefined;
  for (const cell of cells) {
    const text = plain(cell.text);
    if (!/[.,]/.test(text)) continue;
    const [asPoint, asComma] = [FORMS['.'].test(text), FORMS[','].test(text)];
    if (asPoint !== asComma) proof[asPoint ? '.' : ','] ??= cell;
    // Semicolons come from places where 1.234 is over a thousand.
    else if (asPoint && (text.includes(',') || delimiter === ';')) doubtful ??= cell;
  }
  if (proof['.'] && proof[','])
    throw cellError(
      proof[','],
      `has a decimal comma, but "${proof['.'].text}" in line ${String(proof['.'].line)} has a point`,
    );
  if (doubtful && !proof['.'] && !proof[','])
    throw cellError(
      doubtful,
      'could have a decimal mark or a thousands separator; say which mark is the decimal one (--decimal)',
    );
  return proof[','] ? ',' : '.';
}

/** As JavaScript spells it, so that a long integer can be read exactly. */
export function numeral(cell: Cell, mark: DecimalMark): string {
  const text = plain(cell.text);
  if (FORMS[mark].test(text)) {
    const spelled = mark === '.' ? text.replace(/[, ']/g, '') : text.replace(/[. ']/g, '').replace(',', '.');
    if (Number.isFinite(Number(spelled))) return spelled;
    throw cellError(cell, 'is too large for any type');
  }
  const word = WORDS.get(text.toLowerCase());
  if (word === undefined) throw cellError(cell, `is not a number${/[%$€£]/.test(text) ? '; leave out its unit' : ''}`);
  return word;
}
