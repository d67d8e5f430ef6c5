import type { TraceStep } from 'onnxlens';
import {
  elementCount,
  formatDims,
  formatNumber,
  formatShare,
  formatTime,
  formatType,
  stepStatistics,
  timeByOperator,
  totalTime,
  type Statistics,
} from 'onnxlens/inspect';
import { useMemo } from 'preact/hooks';
import { operatorColour } from '../graph/operator-colours.ts';
import { inspected, selectedSources, selectSources } from '../state/selection.ts';
import { Meter } from '../ui/controls.tsx';
import { DataTable, type Column } from '../ui/DataTable.tsx';
import { leadingColumns, nameColumn, Operator } from './cells.tsx';

type Row = TraceStep & { index: number; figures: Statistics };

function columnsFor(steps: readonly TraceStep[]): Column<Row>[] {
  const total = totalTime(steps);
  const slowest = steps.reduce((most, { ms }) => Math.max(most, ms), 0);
  const figure = (title: string, name: keyof Statistics, width: number): Column<Row> => ({
    title,
    width,
    isNumeric: true,
    key: ({ figures }) => figures[name],
    cell: ({ figures }) =>
      name === 'nan' && figures.nan ? <b class="error">{figures.nan}</b> : formatNumber(figures[name], 3),
  });
  return [
    ...leadingColumns<Row>(),
    { title: 'Time', width: 76, isNumeric: true, key: ({ ms }) => ms, cell: ({ ms }) => formatTime(ms) },
    {
      title: 'Share',
      width: 100,
      isNumeric: true,
      key: ({ ms }) => ms,
      cell: ({ ms }) => (
        <span class="share">
          <Meter fraction={ms / slowest} />
          {formatShare(ms, total)}
        </span>
      ),
    },
    nameColumn<Row>('Node', ({ sources }) => sources.join(', ')),
    {
      title: 'Shape',
      width: 124,
      key: ({ outputs }) => elementCount(outputs.at(0)?.dims ?? []),
      cell: ({ outputs }) => (
        <span title={outputs.map(formatType).join('\n')}>{outputs.map(({ dims }) => formatDims(dims)).join(', ')}</span>
      ),
    },
    figure('Min', 'min', 74),
    figure('Max', 'max', 74),
    figure('Mean', 'mean', 74),
    figure('NaN', 'nan', 62),
    figure('Inf', 'inf', 56),
    figure('Zeros', 'zeros', 72),
  ];
}

export function selectStep({ sources, outputs, iteration }: TraceStep): void {
  selectSources(sources, (outputs.find(({ nan }) => nan > 0) ?? outputs.at(0))?.name, iteration);
}

/** Where the time goes, by type of operator. */
export function TimeSplit({ steps }: { steps: readonly TraceStep[] }) {
  const [totals, total] = useMemo(() => [timeByOperator(steps), totalTime(steps)] as const, [steps]);
  return (
    <div class="time-split">
      <span class="bar">
        {totals.map(({ op, ms }) => (
          <span
            key={op}
            title={`${op}: ${formatTime(ms)}`}
            style={{ flexGrow: ms / total, background: operatorColour(op) }}
          />
        ))}
      </span>
      {totals.slice(0, 3).map(({ op, ms }) => (
        <span key={op}>
          <Operator op={op} /> {formatShare(ms, total)}
        </span>
      ))}
    </div>
  );
}

export function Operators({ steps }: { steps: readonly TraceStep[] }) {
  const rows = useMemo(() => steps.map((step, index) => ({ ...step, index, figures: stepStatistics(step) })), [steps]);
  const columns = useMemo(() => columnsFor(steps), [steps]);
  const selected = new Set(selectedSources());
  const iteration = inspected.value?.iteration ?? 0;
  const isSelected = (row: Row) =>
    (row.iteration ?? iteration) === iteration && row.sources.some((id) => selected.has(id));
  return <DataTable label="Operators" columns={columns} rows={rows} isSelected={isSelected} onSelect={selectStep} />;
}
