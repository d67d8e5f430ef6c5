// Columns that the tables of steps and of compared values share.
import { operatorColour } from '../graph/operator-colours.ts';
import { longest, type Column } from '../ui/columns.ts';
import { nameShortener } from '../ui/short-names.ts';

/** Of what `formatNumber` gives with three digits. */
export const WIDEST_FIGURE = '-8.8e+88';

export function Operator({ op }: { op: string }) {
  return (
    <span class="operator" title={op}>
      <i style={{ background: operatorColour(op) }} />
      {op}
    </span>
  );
}

/** A step is numbered by its place in `trace.steps`, as in the CSV. */
export function stepColumn<Row extends { step: number | null }>(rows: readonly Row[]): Column<Row> {
  return {
    title: 'Step',
    widest: longest(rows.map(({ step }) => String(step ?? ''))),
    isNumeric: true,
    key: ({ step }) => step,
    cell: ({ step }) => step ?? '–',
  };
}

export function operatorColumn<Row extends { op: string }>(rows: readonly Row[]): Column<Row> {
  return {
    title: 'Operator',
    // The two letters stand for the swatch.
    widest: `MM${longest(rows.map(({ op }) => op))}`,
    key: ({ op }) => op,
    cell: ({ op }) => <Operator op={op} />,
  };
}

export function nameColumn<Row extends { op: string; graph?: string; iteration?: number }>(
  title: string,
  rows: readonly Row[],
  nameOf: (row: Row) => string,
): Column<Row> {
  const fullName = (row: Row) => (row.graph ? `${row.graph}/` : '') + nameOf(row);
  const shorten = nameShortener(rows.map(fullName));
  const repeated = new Set(rows.filter(({ iteration }) => iteration).map(({ graph }) => graph));
  return {
    title,
    key: fullName,
    cell: (row, fits) => {
      const name = fullName(row);
      const suffix = row.iteration === undefined || !repeated.has(row.graph) ? '' : ` #${String(row.iteration)}`;
      const short = shorten(name, (text) => fits(text + suffix));
      return (
        <span class="tail" title={name + suffix}>
          <bdi aria-hidden={short !== name}>{short + suffix}</bdi>
          {short !== name && <span class="visually-hidden">{name + suffix}</span>}
        </span>
      );
    },
  };
}
