// Which columns of a table go to which input.
import type { ValueInfo } from 'onnxlens';
import { elementCount, formatCount, formatNames } from 'onnxlens/inspect';
import { badInput } from '../errors.ts';
import { nameKey, type Grid } from './grid.ts';
import { looksNumeric } from './numbers.ts';

export interface Assignment {
  input: ValueInfo;
  columns: number[];
}

/** How many values of each row an input takes. Undefined if it takes any number. */
export function widthOf({ dims }: ValueInfo): number | undefined {
  const row = dims?.length === 1 && typeof dims[0] === 'number' ? dims : dims?.slice(1);
  return row?.every((dim) => typeof dim === 'number') ? elementCount(row) : undefined;
}

function findColumn({ header }: Grid, name: string): number | undefined {
  const where = (test: (cell: string) => boolean) =>
    header?.cells.flatMap((cell, index) => (test(cell) ? [index] : [])) ?? [];
  const exact = where((cell) => cell === name);
  const found = exact.length > 0 ? exact : where((cell) => nameKey(cell) !== '' && nameKey(cell) === nameKey(name));
  if (found.length < 2) return found.at(0);
  const places = found.map((index) => String(index + 1)).join(' and ');
  throw badInput(`line ${String(header?.line)}: columns ${places} are both called "${name}"`);
}

function noSuchColumn({ header }: Grid, names: string[]) {
  if (!header) return badInput(`there is no header to find ${formatNames(names)} in`);
  return badInput(
    `line ${String(header.line)} has no column ${formatNames(names)}; it has ${formatNames(header.cells)}`,
  );
}

/** Without the columns that are wholly empty, and without an index. */
function dataColumns({ header, rows }: Grid, needed: number | undefined): number[] {
  const all = [...rows[0].cells.keys()];
  if (all.length === needed && header?.cells[0] !== '') return all;
  const columns = all.filter((column) => header?.cells[column] || rows.some(({ cells }) => cells[column]));
  const title = header?.cells[columns[0]];
  const isIndex = title === '' || /^unnamed: 0$/i.test(title ?? '');
  const isSpareKey = /^(id|index|row|no\.?|#)$/i.test(title ?? '') && columns.length - 1 === needed;
  return isIndex || isSpareKey ? columns.slice(1) : columns;
}

function inOrder(grid: Grid, inputs: readonly ValueInfo[], chosen?: number[]): Assignment[] {
  const widths = inputs.map(widthOf);
  const open = widths.filter((width) => width === undefined).length;
  const fixed = widths.reduce<number>((sum, width) => sum + (width ?? 0), 0);
  const all = chosen ?? dataColumns(grid, open ? undefined : fixed);
  // Columns of words, such as names or the true class, are spare if the numbers alone are just what the model takes.
  const numeric = all.filter((column) => grid.rows.some(({ cells }) => looksNumeric(cells[column])));
  const takesNumbersAlone = !chosen && !open && grid.header && inputs.every(({ type }) => type !== 'string');
  const columns = takesNumbersAlone && numeric.length === fixed ? numeric : all;
  const spare = columns.length - fixed;
  if (open > 1) throw badInput(`name the columns after the inputs, ${formatNames(inputs.map(({ name }) => name))}`);
  if (open ? spare < 1 : spare !== 0) {
    const { header, rows } = grid;
    const names = header ? ` (${formatNames(columns.map((column) => header.cells[column]))})` : '';
    const advice = spare > 0 && header ? '; choose some by name (--columns)' : '';
    const has = `line ${String((header ?? rows[0]).line)} has ${formatCount(columns.length, 'column')}${names}`;
    throw badInput(`${has}, but the model takes ${String(fixed + open)}${advice}`);
  }
  const left = [...columns];
  return inputs.map((input, index) => ({ input, columns: left.splice(0, widths[index] ?? spare) }));
}

/** By the inputs' names if the header has any of them, and otherwise in order. */
export function assignColumns(grid: Grid, inputs: readonly ValueInfo[], wanted?: readonly string[]): Assignment[] {
  const names = wanted ?? inputs.map(({ name }) => name);
  // A column called "x" is not the whole of an input X that takes several.
  const takesOne = (index: number) => wanted ?? (widthOf(inputs[index]) ?? 1) === 1;
  const found = names.map((name, index) => (takesOne(index) ? findColumn(grid, name) : undefined));
  const columns = found.filter((column) => column !== undefined);
  if (!wanted && columns.length === 0) return inOrder(grid, inputs);
  const missing = names.filter((_, index) => found[index] === undefined);
  if (missing.length > 0) throw noSuchColumn(grid, missing);
  return wanted ? inOrder(grid, inputs, columns) : inputs.map((input, index) => ({ input, columns: [columns[index]] }));
}
