// Columns that the table of operators and the table of compared values share.
import { operatorColour } from '../graph/operator-colours.ts';
import type { Column } from '../ui/DataTable.tsx';

export function Operator({ op }: { op: string }) {
  return (
    <span class="operator" title={op}>
      <i style={{ background: operatorColour(op) }} />
      {op}
    </span>
  );
}

export function leadingColumns<Row extends { index: number; op: string }>(): Column<Row>[] {
  return [
    { title: 'Step', width: 62, isNumeric: true, key: ({ index }) => index, cell: ({ index }) => index + 1 },
    { title: 'Operator', width: 164, key: ({ op }) => op, cell: ({ op }) => <Operator op={op} /> },
  ];
}

export function nameColumn<Row extends { iteration?: number }>(
  title: string,
  nameOf: (row: Row) => string,
): Column<Row> {
  const name = (row: Row) => nameOf(row) + (row.iteration === undefined ? '' : ` #${String(row.iteration)}`);
  return {
    title,
    key: nameOf,
    cell: (row) => (
      <span class="tail" title={name(row)}>
        <bdi>{name(row)}</bdi>
      </span>
    ),
  };
}
