import type { Pixels } from 'onnxlens/read';
import { useLayoutEffect, useRef } from 'preact/hooks';

/** Without a label it is decoration. */
export function PixelCanvas({ pixels, label, class: className }: { pixels: Pixels; label?: string; class?: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width, height, data } = pixels;
  useLayoutEffect(
    () => canvas.current?.getContext('2d')?.putImageData(new ImageData(data, width, height), 0, 0),
    [data, width, height],
  );
  return (
    <canvas
      ref={canvas}
      class={className}
      width={width}
      height={height}
      role={label ? 'img' : undefined}
      aria-label={label}
    />
  );
}
