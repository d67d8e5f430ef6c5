// A table's rows, with what the model says of each.
import type { Tensor, Value } from 'onnxlens';
import { elementCount, isFloat, isTensor, toCsv, toNumbers } from 'onnxlens/inspect';
import { mapsIn } from './classes.ts';
import type { Content, Interpretation } from './types.ts';

const MAX_COLUMNS = 1024;

type Cell = string | number;

/** With the fewest digits that give the same float32. */
function shortest(value: number): number {
  for (let digits = 6; digits < 9; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return rounded;
  }
  return Number(value.toPrecision(9));
}

function cellsOf(tensor: Tensor): Cell[] {
  if (Array.isArray(tensor.data)) return tensor.data;
  const { data } = tensor;
  return Array.from(toNumbers(tensor), (number, index) => {
    if (isFloat(tensor.type)) return tensor.type === 'float64' ? number : shortest(number);
    return Number.isSafeInteger(number) ? number : String(data[index]);
  });
}

/** Undefined for an output that does not have a short row for each row of the table. */
function columnsOf(name: string, value: Value, count: number, labels?: readonly string[]) {
  const maps = mapsIn(value);
  if (maps?.length === count) {
    const keys = [...maps[0].keys()];
    const titleOf = (key: string | bigint) =>
      (labels?.length === keys.length ? labels[Number(key)] : undefined) ?? String(key);
    return {
      titles: keys.map((key) => `${name}: ${titleOf(key)}`),
      row: (at: number) => keys.map((key) => shortest(Number(maps[at].get(key)))),
    };
  }
  const width = isTensor(value) && value.dims[0] === count ? elementCount(value.dims) / count : 0;
  if (!isTensor(value) || width === 0 || width > MAX_COLUMNS) return undefined;
  const isClass = /label/i.test(name) && value.type.includes('int');
  const cells = cellsOf(value).map((cell) => (isClass ? labels?.[Number(cell)] : undefined) ?? cell);
  const titleOf = (column: number) => `${name}: ${labels?.length === width ? labels[column] : String(column)}`;
  return {
    titles: width === 1 ? [name] : Array.from({ length: width }, (_, column) => titleOf(column)),
    row: (at: number) => cells.slice(at * width, (at + 1) * width),
  };
}

export const predictions: Interpretation = {
  fit({ name, value, sample: { table } }) {
    if (table) return columnsOf(name, value, table.rows.length) && 'likely';
    return isTensor(value) && value.dims.length <= 2 && columnsOf(name, value, value.dims[0]) ? 'possible' : undefined;
  },
  read({ name: own, value: ownValue, outputs, sample: { table }, labels }) {
    const given = table?.rows ?? Array.from({ length: (ownValue as Tensor).dims[0] }, (): string[] => []);
    const parts = Object.entries(outputs).flatMap(([name, value]) => {
      const columns = columnsOf(name, value, given.length, labels);
      return columns ? [{ name, ...columns }] : [];
    });
    const titles = table?.header ?? given[0].map((_, column) => `column ${String(column + 1)}`);
    return {
      kind: 'predictions',
      header: [...titles, ...parts.flatMap((part) => part.titles)],
      inputColumns: titles.length,
      rows: given.map((cells, at) => [...cells, ...parts.flatMap(({ row }) => row(at))]),
      partners: parts.map(({ name }) => name).filter((name) => name !== own),
      how: 'a prediction for each row',
    };
  },
};

/** A cell that a spreadsheet would take for a formula gets a leading `'`, unless it is a plain number. */
export function predictionsToCsv({ header, rows }: Extract<Content, { kind: 'predictions' }>): string {
  const isSigned = (cell: Cell) => typeof cell === 'string' && /^[+-][\d.]+(e[+-]?\d+)?$/i.test(cell);
  return toCsv([
    header,
    ...rows.map((row) => row.map((cell) => (isSigned(cell) && Number.isFinite(Number(cell)) ? Number(cell) : cell))),
  ]);
}
