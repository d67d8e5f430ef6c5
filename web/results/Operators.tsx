// The steps of a run as a table: their values, or what they cost.
import type { TraceCost, TraceStep, TraceTiming } from 'onnxlens';
import {
  elementCount,
  formatBytes,
  formatDims,
  formatLarge,
  formatNumber,
  formatShare,
  formatStepTime,
  formatTime,
  formatType,
  stepStatistics,
  timeByOperator,
  totalTime,
  type Statistics,
} from 'onnxlens/inspect';
import { useMemo } from 'preact/hooks';
import { operatorColour } from '../graph/operator-colours.ts';
import { nodeName } from '../state/model.ts';
import type { Results } from '../state/results.ts';
import { selectedIteration, selectedSources, selectSources } from '../state/selection.ts';
import { longest, type Column } from '../ui/columns.ts';
import { Meter } from '../ui/controls.tsx';
import { DataTable } from '../ui/DataTable.tsx';
import { nameColumn, Operator, operatorColumn, stepColumn, WIDEST_FIGURE } from './cells.tsx';

type Row = TraceStep & { step: number; figures: Statistics };

function shapesOf({ outputs }: TraceStep): string {
  return outputs.map(({ dims }) => formatDims(dims)).join(', ');
}

function leadingColumns(rows: readonly Row[], timing?: TraceTiming): Column<Row>[] {
  return [
    stepColumn(rows),
    operatorColumn(rows),
    nameColumn('Node', rows, ({ sources }) => sources.map(nodeName).join(', ')),
    {
      title: 'Time',
      widest: '< 888 µs',
      isNumeric: true,
      key: ({ ms }) => ms,
      cell: ({ ms }) => formatStepTime(ms, timing),
    },
  ];
}

function valueColumns(rows: readonly Row[]): Column<Row>[] {
  const figure = (title: string, name: 'min' | 'max' | 'mean'): Column<Row> => ({
    title,
    widest: WIDEST_FIGURE,
    isNumeric: true,
    key: ({ figures }) => figures[name],
    cell: ({ figures }) => {
      const value = figures[name];
      // Whole numbers are written in full elsewhere, which a narrow column would cut.
      return value !== null && Math.abs(value) >= 1e6 ? value.toExponential(1) : formatNumber(value, 3);
    },
  });
  const count = (title: string, name: 'nan' | 'inf' | 'zeros'): Column<Row> => ({
    title,
    widest: String(rows.reduce((most, { figures }) => Math.max(most, figures[name]), 0)),
    isNumeric: true,
    key: ({ figures }) => figures[name],
    cell: ({ figures }) => <span class={name === 'nan' && figures.nan ? 'error' : ''}>{figures[name]}</span>,
  });
  return [
    {
      title: 'Shape',
      widest: `  ${longest(rows.map(({ outputs }) => formatDims(outputs.at(0)?.dims ?? [])))}`,
      key: ({ outputs }) => elementCount(outputs.at(0)?.dims ?? []),
      cell: (row) => <span title={row.outputs.map(formatType).join('\n')}>{shapesOf(row)}</span>,
    },
    figure('Min', 'min'),
    figure('Max', 'max'),
    count('NaN', 'nan'),
    count('Inf', 'inf'),
    figure('Mean', 'mean'),
    count('Zeros', 'zeros'),
  ];
}

function costColumns(rows: readonly Row[]): Column<Row>[] {
  const total = totalTime(rows);
  const slowest = rows.reduce((most, { ms }) => Math.max(most, ms), 0);
  const cost = (title: string, name: keyof TraceCost, format: (count: number) => string): Column<Row> => ({
    title,
    widest: '888.8 MB',
    isNumeric: true,
    key: (row) => row[name] ?? null,
    cell: (row) => (row[name] ? format(row[name]) : ''),
  });
  const algorithmOf = ({ algorithm = '' }: Row) => algorithm;
  const algorithms = {
    title: 'Algorithm',
    widest: `  ${longest(rows.map(algorithmOf), 40)}`,
    key: algorithmOf,
    cell: algorithmOf,
  };
  return [
    {
      title: 'Share',
      widest: 'MMMMM 100.0%',
      isNumeric: true,
      key: ({ ms }) => ms,
      cell: ({ ms }) => (
        <span class="share">
          <Meter fraction={ms / slowest} />
          {formatShare(ms, total)}
        </span>
      ),
    },
    ...(rows.some(algorithmOf) ? [algorithms] : []),
    cost('Multiply-adds', 'multiplyAdds', formatLarge),
    cost('Weights', 'weightBytes', formatBytes),
    cost('Output', 'outputBytes', formatBytes),
  ];
}

export function selectStep({ sources, outputs, iteration }: TraceStep): void {
  const output = outputs.find(({ nan }) => nan > 0) ?? outputs.find(({ inf }) => inf > 0) ?? outputs.at(0);
  selectSources(sources, output && { name: output.name, graph: output.graph, iteration });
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

export function Operators({ of, showsCost }: { of: Results; showsCost: boolean }) {
  const { steps, timing } = of.trace;
  const rows = useMemo(
    () => steps.map((step) => ({ ...step, step: step.index, figures: stepStatistics(step) })),
    [steps],
  );
  const leading = useMemo(() => leadingColumns(rows, timing), [rows, timing]);
  const columns = useMemo(
    () => [...leading, ...(showsCost ? costColumns(rows) : valueColumns(rows))],
    [leading, rows, showsCost],
  );
  const selected = new Set(selectedSources());
  const iteration = selectedIteration.value;
  const isSelected = (row: Row) =>
    (row.iteration ?? iteration) === iteration && row.sources.some((id) => selected.has(id));
  return <DataTable label="Operators" columns={columns} rows={rows} isSelected={isSelected} onSelect={selectStep} />;
}
