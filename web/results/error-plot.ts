import { formatNumber, type Comparison, type ValueComparison } from 'onnxlens/inspect';
import { themedAxis, type PlotSpec } from '../ui/Plot.tsx';
import type { Palette } from '../ui/theme.ts';

/** Errors are plotted by their exponent. Values that agree exactly, such as shapes, are passed over once an error has appeared. */
export function errorPlot(
  { values, tolerance: limit }: Comparison,
  colours: Palette,
  select: (value: ValueComparison) => void,
): PlotSpec {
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
          values: (_, ticks) => ticks.map((tick) => values.at(tick - 1)?.step ?? ''),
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
