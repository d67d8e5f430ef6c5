import type { Tensor } from 'onnxlens';
import { coordinatesOf, elementCount, formatElement, topK } from 'onnxlens/inspect';
import { useCallback } from 'preact/hooks';
import { Meter } from '../ui/controls.tsx';
import { useAsync } from '../ui/use-async.ts';

export function TopValues({ tensor, count, label }: { tensor: Tensor; count: number; label: string }) {
  const { result: entries = [] } = useAsync(
    useCallback(
      async (signal: AbortSignal) => {
        const isVector = elementCount(tensor.dims) === (tensor.dims.at(-1) ?? 1);
        return (await topK(tensor, count, signal)).map(({ index, value }) => ({
          value,
          position: isVector ? String(index) : coordinatesOf(index, tensor.dims).join(', '),
          text: formatElement(tensor, index, 4),
        }));
      },
      [tensor, count],
    ),
  );
  const floor = Math.min(0, entries.at(-1)?.value ?? 0);
  return (
    <ol class="top-values" aria-label={label}>
      {entries.map(({ value, position, text }) => (
        <li key={position}>
          <b>{position}</b> <Meter fraction={(value - floor) / (entries[0].value - floor)} /> <span>{text}</span>
        </li>
      ))}
    </ol>
  );
}
