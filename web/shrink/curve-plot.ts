import type { CurvePoint } from 'onnxlens/edit';
import { formatBytes, formatNumber } from 'onnxlens/inspect';
import { themedAxis, type PlotSpec } from '../ui/Plot.tsx';
import type { Palette } from '../ui/theme.ts';

/** Smaller errors are rounding noise, and are drawn at the foot of the plot. */
const LEAST_EXPONENT = -5;

export function formatError(error: number): string {
  return `${formatNumber(100 * error, 3)}%`;
}

/** Error, by its exponent, against size: the estimates as a line, and the measured file as a dot. */
export function curvePlot(
  curve: readonly CurvePoint[],
  measured: CurvePoint | undefined,
  colours: Palette,
  pick: (point: CurvePoint) => void,
): PlotSpec {
  const points = [...curve, ...(measured ? [measured] : [])].sort((a, b) => a.bytes - b.bytes);
  const exponents = points.map(({ error }) => Math.min(2, Math.max(LEAST_EXPONENT, Math.log10(error))));
  const series = (isMeasured: boolean) =>
    exponents.map((each, i) => ((points[i] === measured) === isMeasured ? each : null));
  const [low, high] = [Math.floor(Math.min(...exponents)), Math.floor(Math.max(...exponents)) + 1];
  const sizes = points.map(({ bytes }) => bytes);
  const margin = 0.03 * (Math.max(...sizes) - sizes[0]) + 1;
  return {
    data: [sizes, series(false), series(true)],
    onPick: (index) => {
      pick(points[index]);
    },
    options: {
      scales: {
        x: { time: false, range: [sizes[0] - margin, Math.max(...sizes) + margin] },
        y: { range: [low, high] },
      },
      series: [
        {},
        { stroke: colours.accent, width: 1.5, spanGaps: true, points: { show: true, size: 3, fill: colours.accent } },
        { stroke: colours.heat, paths: () => null, points: { show: true, size: 10, fill: colours.heat } },
      ],
      axes: [
        themedAxis(colours, { size: 22, space: 64, values: (_, ticks) => ticks.map(formatBytes) }),
        themedAxis(colours, {
          size: 52,
          space: 18,
          incrs: [1, 2, 4],
          values: (_, ticks) => ticks.map((tick) => `${String(Number((10 ** (tick + 2)).toPrecision(1)))}%`),
        }),
      ],
    },
  };
}
