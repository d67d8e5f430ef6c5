// The error that each value has gathered, along the graph.
import { formatNumber, type Comparison, type ValueComparison } from 'onnxlens/inspect';
import { useMemo } from 'preact/hooks';
import { inspected, selectSources } from '../state/selection.ts';
import { longest, type Column } from '../ui/columns.ts';
import { DataTable } from '../ui/DataTable.tsx';
import { Plot } from '../ui/Plot.tsx';
import { Splitter } from '../ui/Splitter.tsx';
import { palette } from '../ui/theme.ts';
import { nameColumn, operatorColumn, stepColumn, WIDEST_FIGURE } from './cells.tsx';
import { errorPlot } from './error-plot.ts';

function select({ sources, name, graph, iteration }: ValueComparison): void {
  selectSources(sources, { name, graph, iteration });
}

function remarksOn({ mismatch, reference, through, dataSet }: ValueComparison): string {
  return [mismatch, reference && `against ${reference}`, through && `through ${through}`, dataSet && `on ${dataSet}`]
    .filter(Boolean)
    .join(', ');
}

function columnsFor(rows: ValueComparison[]): Column<ValueComparison>[] {
  return [
    stepColumn(rows),
    nameColumn('Value', rows, ({ name }) => name),
    {
      title: 'Relative',
      hint: 'The largest error over the largest magnitude in the reference',
      widest: WIDEST_FIGURE,
      isNumeric: true,
      key: (row) => row.relativeError,
      cell: (row) => (
        <span class={row.past ? 'error' : ''} title={remarksOn(row)}>
          {formatNumber(row.relativeError, 3)}
        </span>
      ),
    },
    {
      title: 'Cosine',
      widest: '-0.888888',
      isNumeric: true,
      key: (row) => row.cosine,
      cell: (row) => row.cosine?.toFixed(6) ?? '–',
    },
    {
      title: 'Largest error',
      widest: WIDEST_FIGURE,
      isNumeric: true,
      key: (row) => row.maxError,
      cell: (row) => formatNumber(row.maxError, 3),
    },
    operatorColumn(rows),
    ...(rows.some(remarksOn)
      ? [{ title: 'Remark', widest: `  ${longest(rows.map(remarksOn), 80)}`, key: remarksOn, cell: remarksOn }]
      : []),
  ];
}

function Finding({
  title,
  value,
  figure = value.relativeError,
}: {
  title: string;
  value: ValueComparison;
  figure?: number | null;
}) {
  return (
    <button
      type="button"
      class="finding"
      title={value.name}
      onClick={() => {
        select(value);
      }}
    >
      <b>{title}</b>{' '}
      <span class="tail">
        <bdi>{value.name}</bdi>
      </span>{' '}
      <span>{formatNumber(figure)}</span>
    </button>
  );
}

export function ComparedValues({ of }: { of: Comparison }) {
  const { values, first, worst, leastSimilar } = of;
  const colours = palette.value;
  const spec = useMemo(() => errorPlot(of, colours, select), [of, colours]);
  const columns = useMemo(() => columnsFor(values), [values]);
  const { name, graph = '', iteration = 0 } = inspected.value ?? {};
  return (
    <>
      <div class="findings">
        {first && <Finding title="First past tolerance" value={first} />}
        {worst && <Finding title="Departs most" value={worst} />}
        {leastSimilar && <Finding title="Lowest cosine" value={leastSimilar} figure={leastSimilar.cosine} />}
        <Plot label="Relative error and cosine similarity of each value, along the graph" spec={spec} />
        <p class="plot-key">
          <i class="heat" />
          relative error <i class="accent" />
          cosine <i class="dashed" />
          tolerance
        </p>
        <Splitter name="findings" label="the plot" edge="right" />
      </div>
      <DataTable
        label="Compared values"
        columns={columns}
        rows={values}
        isSelected={(row) => row.name === name && (row.graph ?? '') === graph && (row.iteration ?? 0) === iteration}
        onSelect={select}
      />
    </>
  );
}
