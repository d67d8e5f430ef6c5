// The nodes that have an error of their own, the most harmful first.
import { formatNumber, type NodeError } from 'onnxlens/inspect';
import { useMemo } from 'preact/hooks';
import { nodeName } from '../state/model.ts';
import { inspected, selectSources } from '../state/selection.ts';
import { longest, type Column } from '../ui/columns.ts';
import { Meter } from '../ui/controls.tsx';
import { DataTable } from '../ui/DataTable.tsx';
import { nameColumn, operatorColumn, WIDEST_FIGURE } from './cells.tsx';

type Row = NodeError & { rank: number };

function remarkOn({ reference, suspects, mismatch }: NodeError): string {
  return [reference && `against ${reference}`, suspects > 1 && `with ${String(suspects - 1)} more`, mismatch]
    .filter(Boolean)
    .join('; ');
}

function columnsFor(rows: Row[]): Column<Row>[] {
  const most = rows.reduce((found, { harm }) => Math.max(found, Number.isFinite(harm) ? (harm ?? 0) : 0), 0);
  const remarks: Column<Row> = {
    title: 'Remark',
    widest: `  ${longest(rows.map(remarkOn), 48)}`,
    key: remarkOn,
    cell: (row) => <span title={[remarkOn(row), ...row.sources].join('\n')}>{remarkOn(row)}</span>,
  };
  return [
    { title: 'Rank', widest: String(rows.length), isNumeric: true, key: ({ rank }) => rank, cell: ({ rank }) => rank },
    operatorColumn(rows),
    nameColumn('Node', rows, ({ name }) => nodeName(name)),
    {
      title: 'Harm',
      hint: 'How far this node’s own error moves the outputs, as a relative RMS error. ~ marks an estimate.',
      widest: 'MMMMMM ~0.00888',
      isNumeric: true,
      key: ({ harm }) => harm,
      cell: ({ harm, estimated }) => (
        <span class="share">
          <Meter fraction={Math.min(1, (harm ?? 0) / most)} />
          {(estimated && harm !== null ? '~' : '') + formatNumber(harm, 3)}
        </span>
      ),
    },
    {
      title: 'Own error',
      hint: 'The relative RMS error of its result when its inputs are the reference’s',
      widest: WIDEST_FIGURE,
      isNumeric: true,
      key: ({ ownError }) => ownError,
      cell: ({ ownError }) => formatNumber(ownError, 3),
    },
    ...(rows.some(remarkOn) ? [remarks] : []),
  ];
}

export function Ranking({ nodes }: { nodes: readonly NodeError[] }) {
  const rows = useMemo(() => nodes.map((node, index) => ({ ...node, rank: index + 1 })), [nodes]);
  const columns = useMemo(() => columnsFor(rows), [rows]);
  const shown = inspected.value;
  return (
    <DataTable
      label="Nodes by harm"
      columns={columns}
      rows={rows}
      isSelected={({ value, graph = '' }) => value === shown?.name && graph === (shown.graph ?? '')}
      onSelect={({ name, value, graph }) => {
        selectSources([name], { name: value, graph });
      }}
    />
  );
}
