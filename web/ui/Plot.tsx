import { useEffect, useRef } from 'preact/hooks';
import UPlot from 'uplot';
import type { Palette } from './theme.ts';

export interface PlotSpec {
  options: Omit<UPlot.Options, 'width' | 'height'>;
  data: UPlot.AlignedData;
  /** Given the index of the point nearest to a click. */
  onPick?: (index: number) => void;
}

export function themedAxis({ muted, border }: Palette, axis: UPlot.Axis): UPlot.Axis {
  return { stroke: muted, font: '11px system-ui, sans-serif', grid: { stroke: border, width: 1 }, ticks: { show: false }, ...axis };
}

/** Fills its box. `spec` must be memoised. */
export function Plot({ label, spec }: { label: string; spec: PlotSpec }) {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = box.current;
    if (!element) return undefined;
    const size = () => ({ width: element.clientWidth, height: element.clientHeight });
    const plot = new UPlot({ legend: { show: false }, cursor: { y: false, drag: { x: false } }, ...spec.options, ...size() }, spec.data, element);
    plot.over.addEventListener('click', () => {
      if (typeof plot.cursor.idx === 'number') spec.onPick?.(plot.cursor.idx);
    });
    const resizing = new ResizeObserver(() => { plot.setSize(size()); });
    resizing.observe(element);
    return () => {
      resizing.disconnect();
      plot.destroy();
    };
  }, [spec]);
  return <div class="plot" ref={box} role="img" aria-label={label} />;
}
