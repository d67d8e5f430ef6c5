import { useEffect, useRef } from 'preact/hooks';
import type UPlot from 'uplot';
import type { Palette } from './theme.ts';
import { useAsync } from './use-async.ts';

export interface PlotSpec {
  options: Omit<UPlot.Options, 'width' | 'height'>;
  data: UPlot.AlignedData;
  /** Given the index of the point nearest to a click. */
  onPick?: (index: number) => void;
}

/** Only when a plot is first shown: starting it loads the browser's locale data, which would delay the page. */
export const loadPlotter = () => import('uplot');

export function themedAxis({ muted, border }: Palette, axis: UPlot.Axis): UPlot.Axis {
  return {
    stroke: muted,
    font: '11px system-ui, sans-serif',
    grid: { stroke: border, width: 1 },
    ticks: { show: false },
    ...axis,
  };
}

/** Fills its box. `spec` must be memoised. */
export function Plot({ label, spec }: { label: string; spec: PlotSpec }) {
  const box = useRef<HTMLDivElement>(null);
  const Plotter = useAsync(loadPlotter).result?.default;
  useEffect(() => {
    const element = box.current;
    if (!element || !Plotter) return undefined;
    const size = () => ({ width: element.clientWidth, height: element.clientHeight });
    const plot = new Plotter(
      { legend: { show: false }, cursor: { y: false, drag: { x: false } }, ...spec.options, ...size() },
      spec.data,
      element,
    );
    plot.over.addEventListener('click', () => {
      if (typeof plot.cursor.idx === 'number') spec.onPick?.(plot.cursor.idx);
    });
    const resizing = new ResizeObserver(() => {
      plot.setSize(size());
    });
    resizing.observe(element);
    return () => {
      resizing.disconnect();
      plot.destroy();
    };
  }, [spec, Plotter]);
  return <div class="plot" ref={box} role="img" aria-label={label} />;
}
