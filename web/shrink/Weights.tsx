// The bits that each weight was given, and which ones are pinned to float.
import type { WeightReport } from 'onnxlens/edit';
import { formatBytes } from 'onnxlens/inspect';
import { useMemo } from 'preact/hooks';
import { nameColumn } from '../results/cells.tsx';
import { selectedSources, selectSources } from '../state/selection.ts';
import type { Column } from '../ui/columns.ts';
import { DataTable } from '../ui/DataTable.tsx';
import { pin, pinned, readersOf } from './state.ts';

type Row = WeightReport & { op: string; rank: number };

function Pin({ name }: { name: string }) {
  return (
    <input
      type="checkbox"
      aria-label={`Keep ${name} in float`}
      checked={pinned.value.includes(name)}
      onChange={({ currentTarget }) => {
        pin(name, currentTarget.checked);
      }}
    />
  );
}

function columnsFor(rows: Row[]): Column<Row>[] {
  return [
    { title: '#', widest: String(rows.length), isNumeric: true, key: ({ rank }) => rank, cell: ({ rank }) => rank },
    nameColumn('Weight', rows, ({ name }) => name),
    { title: 'Bits', widest: '32', isNumeric: true, key: ({ bits }) => bits, cell: ({ bits }) => bits },
    {
      title: 'Size',
      widest: '888.8 MB',
      isNumeric: true,
      key: ({ bytes }) => bytes,
      cell: ({ bytes }) => formatBytes(bytes),
    },
    {
      title: 'Pin',
      hint: 'Keep this weight in float',
      widest: 'MM',
      key: ({ name }) => Number(!pinned.peek().includes(name)),
      cell: ({ name }) => <Pin name={name} />,
    },
  ];
}

export function Weights({ weights }: { weights: readonly WeightReport[] }) {
  const rows = useMemo(() => weights.map((weight, index) => ({ ...weight, op: '', rank: index + 1 })), [weights]);
  const columns = useMemo(() => columnsFor(rows), [rows]);
  const selected = new Set(selectedSources());
  return (
    <DataTable
      label="Weights"
      columns={columns}
      rows={rows}
      isSelected={(row) => readersOf(row).some((id) => selected.has(id))}
      onSelect={(row) => {
        selectSources(readersOf(row));
      }}
    />
  );
}
