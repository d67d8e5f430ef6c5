// Finds the header and the rows in a table as spreadsheets and pandas save it.
import { formatCount } from 'onnxlens/inspect';
import Papa from 'papaparse';
import { badInput, tooLarge } from '../errors.ts';
import { isMissing, looksNumeric } from './numbers.ts';

const MAX_CELLS = 2 ** 22;
/** How many rows are looked at to find the delimiter and the header. */
const SAMPLED_ROWS = 100;
/** Where two fit alike the earlier wins, since a comma may be a decimal mark. */
const DELIMITERS = ['\t', ';', '|', ','];

export interface Row {
  line: number;
  cells: string[];
}

export interface Grid {
  delimiter: string;
  header?: Row;
  rows: Row[];
  notes: string[];
}

/** Names match whatever their case, spacing and punctuation, which converters also change. */
export function nameKey(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

function commonest(counts: number[]): number {
  const tally = (count: number) => counts.filter((each) => each === count).length;
  return counts.reduce((best, count) => ((tally(count) - tally(best) || count - best) > 0 ? count : best), 0);
}

function delimiterOf(text: string): string {
  const scores = DELIMITERS.map((delimiter) => {
    const { data } = Papa.parse<string[]>(text, {
      delimiter,
      newline: '\n',
      preview: SAMPLED_ROWS,
      skipEmptyLines: true,
    });
    const widths = data.map(({ length }) => length).filter((width) => width > 1);
    const usual = commonest(widths);
    return widths.filter((width) => width === usual).length;
  });
  return Math.max(...scores) === 0 ? ',' : DELIMITERS[scores.indexOf(Math.max(...scores))];
}

function rowsOf(text: string, delimiter: string): Row[] {
  let separators = 0;
  for (let at = 0; at < text.length; at++) if (text[at] === delimiter || text[at] === '\n') separators++;
  if (separators > MAX_CELLS) throw tooLarge(`the table has more than ${formatCount(MAX_CELLS, 'cell')}`);
  const rows: Row[] = [];
  let [line, start] = [1, 0];
  Papa.parse<string[]>(text, {
    delimiter,
    newline: '\n',
    step({ data, errors, meta }) {
      if (errors.length > 0) throw badInput(`line ${String(line)}: a quotation mark is not closed where its cell ends`);
      const written = text.slice(start, meta.cursor);
      const cells = data.map((cell) => cell.replace(/[\u200b\ufeff]/g, '').trim());
      // In a table of one column, pandas writes a missing value as a pair of quotation marks.
      if (cells.some(Boolean) || written.trim() === '""') rows.push({ line, cells });
      line += written.split('\n').length - 1;
      start = meta.cursor;
    },
  });
  return rows;
}

const filled = ({ cells }: Row) => cells.filter(Boolean).length;
const countsUp = (cells: string[]) => cells.every((cell, index) => cell === String(index));
/** pandas numbers the columns that have no names, after an empty cell above the index. */
const isNumberedHeader = ({ cells }: Row) => cells.length > 1 && cells[0] === '' && countsUp(cells.slice(1));

/** A spreadsheet's last row of sums. */
function isTotal({ cells }: Row): boolean {
  const [title = '', ...sums] = cells.filter(Boolean);
  return /^((grand )?totals?|sum|average):?$/i.test(title) && sums.length > 0 && sums.every(looksNumeric);
}

/** The place of the header, or -1, and that of the first row of data. Whatever lies above them is a title. */
function findStart(rows: Row[], names: readonly string[]): [header: number, data: number] {
  const sampled = rows.slice(0, SAMPLED_ROWS);
  const keys = new Set(names.map(nameKey));
  // One such name among numbers is a value that happens to be spelt like an input.
  const matches = sampled.map(({ cells }) => {
    const count = cells.filter((cell) => cell && keys.has(nameKey(cell))).length;
    return count === 1 && cells.some(looksNumeric) ? 0 : count;
  });
  const named = matches.indexOf(Math.max(1, ...matches));
  if (named >= 0) return [named, named + 1];

  const width = commonest(sampled.map(({ cells }) => cells.length));
  const numbersIn = ({ cells }: Row) => cells.filter(looksNumeric).length;
  const wordsIn = ({ cells }: Row) => cells.filter((cell) => !isMissing(cell) && !looksNumeric(cell)).length;
  const isWide = (row: Row) => filled(row) > 1 || filled(row) * 2 >= width;
  const data = sampled.filter((row) => numbersIn(row) > 0);
  if (data.length === 0) {
    const first = Math.max(0, sampled.findIndex(isWide));
    return [first, first + 1];
  }
  const [usualNumbers, usualWords] = [commonest(data.map(numbersIn)), commonest(data.map(wordsIn))];
  const isData = (row: Row) => numbersIn(row) * 2 > usualNumbers || (numbersIn(row) > 0 && wordsIn(row) <= usualWords);
  const first = sampled.findIndex(isData);
  if (isNumberedHeader(rows[first]) && rows.at(first + 1)?.cells[0]) return [first, first + 1];
  return [first > 0 && isWide(rows[first - 1]) ? first - 1 : -1, first];
}

/** `names` are those that the header is expected to have. */
export function parseGrid(written: string, names: readonly string[]): Grid {
  // Excel takes its delimiter from such a first line.
  const stated = /^"?sep=(.)"?\n/.exec(written);
  const text = stated ? written.slice(stated[0].length - 1) : written;
  const delimiter = stated?.[1] ?? delimiterOf(text);
  const all = rowsOf(text, delimiter);
  if (all.length === 0) throw badInput('the table is empty');
  const [headerAt, dataAt] = findStart(all, names);
  const header = headerAt < 0 ? undefined : all[headerAt];
  const rows = all.slice(dataAt);
  if (rows.length === 0) throw badInput(`line ${String(header?.line)} is a header, and no rows follow it`);

  const notes: string[] = [];
  if (rows.length > 1 && isTotal(rows[rows.length - 1]))
    notes.push(`line ${String(rows.pop()?.line)} was left out as a total`);
  const top = header ?? rows[0];
  if (top !== all[0]) notes.push(`what lies above line ${String(top.line)} was taken for a title`);
  if (!header && rows.length > 1 && top.cells.length > 1 && countsUp(top.cells))
    notes.push(`line ${String(top.line)} was read as data; if it is pandas' numbering of the columns, delete it`);
  // R leaves out the cell above its row names.
  if (
    header &&
    rows.every(({ cells }, index) => cells.length === header.cells.length + 1 && cells[0] === String(index + 1))
  )
    header.cells.unshift('');

  const usedWidth = ({ cells }: Row) => cells.findLastIndex(Boolean) + 1;
  const hasTrailingDelimiter = [top, ...rows].every(({ cells }) => cells.at(-1) === '');
  const width = header
    ? usedWidth(header)
    : hasTrailingDelimiter
      ? rows.reduce((most, row) => Math.max(most, usedWidth(row)), 1)
      : top.cells.length;
  for (const row of [top, ...rows]) {
    if (row.cells.length < width || usedWidth(row) > width) {
      const advice =
        delimiter === ',' && usedWidth(row) > width ? '; a cell with a comma in it needs quotation marks' : '';
      const counts = `${formatCount(row.cells.length, 'cell')}, but line ${String(top.line)} has ${String(width)}`;
      throw badInput(`line ${String(row.line)} has ${counts}${advice}`);
    }
    row.cells.length = width;
  }
  return { delimiter, header, rows, notes };
}
