import { formatCount, formatNumber, type Comparison, type ValueComparison } from 'onnxlens/inspect';
import { useMemo } from 'preact/hooks';
import { comparison, reference, setReference, tolerance } from '../state/comparison.ts';
import { compareWithFiles } from '../state/files.ts';
import { inspected, selectSources } from '../state/selection.ts';
import { FileButton, IconButton, NumberField } from '../ui/controls.tsx';
import type { Column } from '../ui/columns.ts';
import { DataTable } from '../ui/DataTable.tsx';
import { Plot, themedAxis, type PlotSpec } from '../ui/Plot.tsx';
import { palette, type Palette } from '../ui/theme.ts';
import { nameColumn, operatorColumn, stepColumn } from './cells.tsx';

type Row = ValueComparison & { step: number };

function select({ sources, name, iteration }: ValueComparison): void {
  selectSources(sources, name, iteration);
}

function columnsFor(rows: Row[], limit: number): Column<Row>[] {
  return [
    stepColumn(rows),
    operatorColumn(rows),
    {
      title: 'Largest error',
      widest: '-0.00888',
      isNumeric: true,
      key: (row) => row.maxError,
      cell: (row) => <span title={row.mismatch}>{row.mismatch ?? formatNumber(row.maxError, 3)}</span>,
    },
    {
      title: 'Relative',
      widest: '-0.00888',
      isNumeric: true,
      key: (row) => row.relativeError,
      cell: (row) => <span class={row.relativeError > limit ? 'error' : ''}>{formatNumber(row.relativeError, 3)}</span>,
    },
    {
      title: 'Cosine',
      widest: '-0.888888',
      isNumeric: true,
      key: (row) => row.cosine,
      cell: (row) => row.cosine?.toFixed(6) ?? '–',
    },
    nameColumn('Value', rows, ({ name }) => name),
  ];
}

/** Errors are plotted by their exponent. Values that agree exactly, such as shapes, are passed over once an error has appeared. */
function plotOf({ values, tolerance: limit }: Comparison, colours: Palette): PlotSpec {
  const exponents = values.map(({ relativeError }) => Math.log10(relativeError));
  const finite = [...exponents, Math.log10(limit)].filter(Number.isFinite).sort((a, b) => a - b);
  const ceiling = Math.floor(finite.at(-1) ?? 0) + 1;
  const floor = Math.max(ceiling - 10, Math.floor(finite.at(0) ?? 0) - 1);
  const clamp = (exponent: number) => Math.max(floor, Math.min(ceiling, exponent));
  const start = values.findIndex(({ relativeError }) => relativeError > 0);
  const series = (figures: (number | null)[]) =>
    figures.map((figure, i) => (start >= 0 && i > start && values[i].relativeError === 0 ? null : figure));
  return {
    data: [
      values.map((_, i) => i + 1),
      series(exponents.map(clamp)),
      series(values.map(({ cosine }) => cosine)),
      values.map(() => clamp(Math.log10(limit))),
    ],
    onPick: (index) => {
      select(values[index]);
    },
    options: {
      scales: {
        x: { time: false, range: [0.5, values.length + 0.5] },
        y: { range: [floor, ceiling] },
        cosine: { range: (_, min) => [Math.min(min, 0.999), 1] },
      },
      series: [
        {},
        { stroke: colours.heat, width: 1.5, spanGaps: true },
        {
          stroke: colours.accent,
          scale: 'cosine',
          paths: () => null,
          points: { show: true, size: values.length > 50 ? 3 : 6, width: 0, fill: colours.accent },
        },
        { stroke: colours.muted, dash: [4, 4], points: { show: false } },
      ],
      axes: [
        themedAxis(colours, {
          size: 22,
          grid: { show: false },
          incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 1e5],
        }),
        themedAxis(colours, {
          size: 42,
          space: 22,
          incrs: [1, 2, 4, 8],
          values: (_, ticks) => ticks.map((tick) => `1e${String(tick)}`),
        }),
        themedAxis(colours, {
          size: 52,
          side: 1,
          scale: 'cosine',
          grid: { show: false },
          values: (_, ticks) => ticks.map((tick) => formatNumber(tick, 5)),
        }),
      ],
    },
  };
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

function Findings({ of }: { of: Comparison }) {
  const { values, first, worst, leastSimilar } = of;
  const colours = palette.value;
  const spec = useMemo(() => plotOf(of, colours), [of, colours]);
  const rows = useMemo(() => values.map((value, index) => ({ ...value, step: index })), [values]);
  const columns = useMemo(() => columnsFor(rows, of.tolerance), [rows, of.tolerance]);
  const { name, iteration = 0 } = inspected.value ?? {};
  return (
    <div class="comparison">
      <div class="findings">
        {first ? (
          <Finding title="First past tolerance" value={first} />
        ) : (
          <p class="good">All {formatCount(values.length, 'value')} within the tolerance.</p>
        )}
        {worst && <Finding title="Departs most" value={worst} />}
        {leastSimilar && <Finding title="Lowest cosine" value={leastSimilar} figure={leastSimilar.cosine} />}
        <Plot label="Relative error and cosine similarity of each value, along the graph" spec={spec} />
        <p class="plot-key">
          <i class="heat" />
          relative error <i class="accent" />
          cosine <i class="dashed" />
          tolerance
        </p>
      </div>
      <DataTable
        label="Compared values"
        columns={columns}
        rows={rows}
        isSelected={(row) => row.name === name && (row.iteration ?? 0) === iteration}
        onSelect={select}
      />
    </div>
  );
}

function ChooseReference({ children }: { children: string }) {
  return (
    <FileButton label="Choose what to compare with" onFiles={compareWithFiles}>
      {children}
    </FileButton>
  );
}

export function CompareControls() {
  if (!reference.value) return null;
  return (
    <>
      <span class="muted clip grow">
        {comparison.value && `${formatCount(comparison.value.values.length, 'value')} `}against {reference.value.name}
      </span>
      <NumberField label="Tolerance" step="any" value={tolerance.value} onChange={(next) => (tolerance.value = next)} />
      <ChooseReference>Change…</ChooseReference>
      <IconButton
        icon="close"
        label="Stop comparing"
        onClick={() => {
          setReference(null);
        }}
      />
    </>
  );
}

export function Compare() {
  if (comparison.value) return <Findings of={comparison.value} />;
  if (reference.value) return <p class="empty">The next run is compared with {reference.value.name}.</p>;
  return (
    <div class="empty">
      <p>
        Find where this model departs from another on the same inputs, such as its quantised copy, or from reference
        tensors (.npz, .npy, .pb or a saved trace).
      </p>
      <ChooseReference>Choose a model or tensors…</ChooseReference>
    </div>
  );
}
