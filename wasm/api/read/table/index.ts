// `onnxlens/table`: a CSV or TSV table, or JSON, as the inputs of a model.
import { OnnxLensError, tensor, type Tensor, type Value, type ValueInfo } from 'onnxlens';
import {
  baseName,
  extensionOf,
  fitToInput,
  formatCount,
  formatNames,
  isElementType,
  isFloat,
  readInput,
  withFile,
  type NamedFile,
} from 'onnxlens/inspect';
import { badInput, noInputTakes } from '../errors.ts';
import { isObject, parseJson, textOf } from '../text-files.ts';
import type { Reading, TableOptions } from '../types.ts';
import { assignColumns, widthOf, type Assignment } from './columns.ts';
import { nameKey, parseGrid, type Grid } from './grid.ts';
import { readObject } from './json.ts';
import { cellError, decimalMarkOf, isMissing, numeral, type Cell, type DecimalMark } from './numbers.ts';

function* cellsOf({ header, rows }: Grid, columns: number[]): Generator<Cell> {
  const titles = columns.map(
    (column) => `column ${header?.cells[column] ? JSON.stringify(header.cells[column]) : String(column + 1)}`,
  );
  for (const { line, cells } of rows)
    for (const [index, column] of columns.entries()) yield { text: cells[column], line, column: titles[index] };
}

function integerIn(cell: Cell, mark: DecimalMark, { name, type }: ValueInfo): bigint {
  const text = isMissing(cell.text) ? 'NaN' : numeral(cell, mark);
  const integer =
    /^[+-]?\d+$/.test(text) || Number.isSafeInteger(Number(text))
      ? BigInt(/[.e]/i.test(text) ? Number(text) : text)
      : undefined;
  if (integer !== undefined && BigInt.asIntN(64, integer) === integer) return integer;
  throw cellError(cell, `does not fit the input "${name}", which takes ${type}`);
}

function tensorOf(grid: Grid, { input, columns }: Assignment, mark: DecimalMark, missing: Cell[]): Tensor {
  const cells = cellsOf(grid, columns);
  const floatIn = (cell: Cell) => {
    if (!isMissing(cell.text)) return Number(numeral(cell, mark));
    missing.push(cell);
    return NaN;
  };
  const flat =
    input.type === 'string'
      ? tensor(Array.from(cells, ({ text }) => text))
      : isFloat(input.type)
        ? tensor(Float64Array.from(cells, floatIn))
        : tensor(BigInt64Array.from(cells, (cell) => integerIn(cell, mark, input)));
  const [declaredRows, ...row] = input.dims ?? [null, null];
  const count = grid.rows.length;
  if (typeof declaredRows === 'number' && declaredRows !== count && row.length > 0)
    throw badInput(
      `the input "${input.name}" takes ${formatCount(declaredRows, 'row')} at a time, not ${String(count)}`,
    );
  const isFixed = row.length > 0 && row.every((dim) => typeof dim === 'number');
  return { ...flat, dims: [count, ...(isFixed ? row : [columns.length])] };
}

async function feedsOf(grid: Grid, inputs: readonly ValueInfo[], options: TableOptions): Promise<Reading> {
  const assignments = assignColumns(grid, inputs, options.columns);
  const numeric = assignments.flatMap(({ input, columns }) => (input.type === 'string' ? [] : columns));
  const mark = options.decimal ?? decimalMarkOf(cellsOf(grid, numeric), grid.delimiter);
  const missing: Cell[] = [];
  const feeds: [string, Value][] = [];
  for (const assignment of assignments)
    feeds.push([assignment.input.name, await fitToInput(assignment.input, tensorOf(grid, assignment, mark, missing))]);

  const notes = [...grid.notes];
  const titles = grid.header?.cells ?? [];
  const used = assignments.flatMap(({ columns }) => columns);
  const isByName = assignments.every(({ input, columns }) => nameKey(titles[columns[0]] ?? '') === nameKey(input.name));
  if (grid.header && !isByName && !options.columns)
    notes.push(`the columns ${formatNames(used.map((column) => titles[column]))} were taken in order`);
  const isUsed = new Set(used);
  const unused = titles.filter((title, column) => title && !isUsed.has(column));
  if (unused.length > 0 && !options.columns) notes.push(`${formatNames(unused)} went to no input`);
  if (missing.length > 0)
    notes.push(
      `${formatCount(missing.length, 'empty cell')} became NaN, the first in line ${String(missing[0].line)}, ${missing[0].column}`,
    );
  return {
    feeds: Object.fromEntries(feeds),
    notes,
    table: { header: grid.header?.cells, rows: grid.rows.map(({ cells }) => cells) },
  };
}

/** A list of objects, as pandas writes with `orient="records"`. A row's line is its place in the list. */
function gridOfRecords(records: unknown[]): Grid {
  const cells = Object.keys(records[0] as object);
  const rows = records.map((record, index) => {
    if (!isObject(record)) throw badInput(`item ${String(index + 1)} is not an object`);
    const textIn = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value ?? undefined) || '');
    return { line: index + 1, cells: cells.map((key) => textIn(record[key])) };
  });
  return { delimiter: ',', header: { line: 1, cells }, rows, notes: [] };
}

/** Whether a file holds just the values of this one input, as they would be typed, and not records. */
function isPlainList(grid: Grid, input: ValueInfo, file: NamedFile): boolean {
  const width = grid.rows[0].cells.length;
  if (input.type !== 'string')
    return !grid.header && !(input.dims?.length === 2 && width > 1 && widthOf(input) === width);
  if (grid.header?.cells.some((cell) => nameKey(cell) === nameKey(input.name))) return false;
  return !['.csv', '.tsv'].includes(extensionOf(file.path)) || (widthOf(input) ?? 1) === 1;
}

async function readRecords(text: string, file: NamedFile, inputs: readonly ValueInfo[], options: TableOptions) {
  const only = inputs.length === 1 && !options.columns ? inputs[0] : undefined;
  const asList = async (input: ValueInfo, notes: string[] = []): Promise<Reading> => ({
    feeds: { [input.name]: await readInput(input, file) },
    notes,
  });
  const isLines = only?.type === 'string' && extensionOf(file.path) !== '.json';
  if (/^\s*(\[\s*)?\{/.test(text) && !isLines) {
    const json = parseJson(text, file.path);
    return isObject(json) ? readObject(inputs, json) : feedsOf(gridOfRecords(json as unknown[]), inputs, options);
  }
  let grid: Grid | undefined;
  try {
    grid = parseGrid(text, options.columns ?? inputs.map(({ name }) => name));
    if (!only || !isPlainList(grid, only, file)) return await feedsOf(grid, inputs, options);
  } catch (error) {
    if (!only || !(error instanceof OnnxLensError) || (grid?.header && only.type === 'string')) throw error;
    // Typed numbers may be laid out in ways that no table is. Where both fail, a table's error names the line.
    const isBracketed = /^[^\n]*[[(]\s*[-\d.[]/.test(text.trimStart()) && extensionOf(file.path) !== '.csv';
    return asList(only).catch((other: unknown) => Promise.reject((isBracketed ? other : error) as Error));
  }
  const isCsvOfTexts = only.type === 'string' && extensionOf(file.path) === '.csv';
  const notes = isCsvOfTexts
    ? [`no column is called "${only.name}", so each line is one text; choose a column by name (--columns)`]
    : [];
  const table = grid;
  return asList(only, notes).catch((error: unknown) =>
    feedsOf(table, inputs, options).catch(() => Promise.reject(error as Error)),
  );
}

/** Each row is an item of the batch. Columns go to `inputs` by name, or else in order. */
export function readTable(inputs: readonly ValueInfo[], file: NamedFile, options: TableOptions = {}): Promise<Reading> {
  return withFile(file.path, 'input', async () => {
    const text = await textOf(file);
    if (!inputs.some(({ type }) => isElementType(type)) && !text.trimStart().startsWith('{'))
      throw noInputTakes('a table', inputs);
    const reading = await readRecords(text, file, inputs, options);
    return { ...reading, notes: reading.notes.map((note) => `${baseName(file.path)}: ${note}`) };
  });
}
