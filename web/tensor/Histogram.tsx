import { useSignal } from '@preact/signals';
import type { Tensor } from 'onnxlens';
import { formatNumber, histogram, isFloat } from 'onnxlens/inspect';
import { useCallback } from 'preact/hooks';
import { Checkbox } from '../ui/controls.tsx';
import { loadPlotter, Plot, themedAxis, type PlotSpec } from '../ui/Plot.tsx';
import { palette } from '../ui/theme.ts';
import { useAsync } from '../ui/use-async.ts';

const BINS = 48;

function formatLevel(count: number): string {
  if (!Number.isInteger(count)) return '';
  return count >= 1e6 ? `${String(count / 1e6)}M` : count >= 1e3 ? `${String(count / 1e3)}k` : String(count);
}

/** With as many digits as it takes to place each within a tenth of their spacing. */
function distinctLabels(values: number[]): string[] {
  const slack = (Math.max(...values) / 2 - Math.min(...values) / 2) / 10;
  let digits = 3;
  while (digits < 17 && values.some((value) => Math.abs(Number(formatNumber(value, digits)) - value) > slack)) digits++;
  return values.map((value) => formatNumber(value, slack ? digits : 6));
}

export function Histogram({ tensor, min, max }: { tensor: Tensor; min: number; max: number }) {
  const logarithmic = useSignal(false);
  const [isLog, colours] = [logarithmic.value, palette.value];
  const { result: spec } = useAsync(
    useCallback(
      async (signal: AbortSignal): Promise<PlotSpec> => {
        // Integers get bins of a whole width, centred on them, or some bins would hold more of them than others.
        const whole = isFloat(tensor.type) && max > min ? 0 : Math.ceil((max - min + 1) / BINS);
        const bins = whole ? Math.ceil((max - min + 1) / whole) : BINS;
        const [low, high] = whole ? [min - 0.5, min - 0.5 + bins * whole] : [min, max];
        const counts = await histogram(tensor, low, high, bins, signal);
        const { paths } = (await loadPlotter()).default;
        // The plot's own axis counts bins, since it cannot place ticks near the ends of the float range.
        const valueAt = (bin: number) => low * (1 - bin / bins) + high * (bin / bins);
        const ticks = whole
          ? [...new Set([0, Math.floor(bins / 2), bins - 1])].map((bin) => bin + 0.5 / whole)
          : [0, bins / 2, bins];
        return {
          data: [counts.map((_, bin) => bin + 0.5), counts.map((count) => count || null)],
          options: {
            padding: [8, 32, 0, 0],
            cursor: { show: false },
            scales: {
              x: { time: false, range: [0, bins] },
              y: isLog ? { distr: 3, range: (_, __, top) => [0.5, top] } : { range: (_, __, top) => [0, top] },
            },
            series: [
              {},
              { fill: colours.accent, width: 0, points: { show: false }, paths: paths.bars?.({ size: [0.88] }) },
            ],
            axes: [
              themedAxis(colours, {
                size: 24,
                grid: { show: false },
                splits: ticks,
                values: distinctLabels(ticks.map(valueAt)),
              }),
              themedAxis(colours, {
                size: 42,
                grid: { show: !isLog, stroke: colours.border, width: 1 },
                values: (_, levels) => levels.map(formatLevel),
              }),
            ],
          },
        };
      },
      [tensor, min, max, isLog, colours],
    ),
  );
  return (
    <div class="histogram">
      {spec && <Plot label={`Histogram from ${formatNumber(min)} to ${formatNumber(max)}`} spec={spec} />}
      <Checkbox label="Logarithmic counts" state={logarithmic} />
    </div>
  );
}
