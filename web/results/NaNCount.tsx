import type { Value } from 'onnxlens';
import { statisticsOf, tensorsIn } from 'onnxlens/inspect';
import { useCallback } from 'preact/hooks';
import { inspectValue } from '../state/selection.ts';
import { useAsync } from '../ui/use-async.ts';

/** How many NaNs an output holds, as a button that goes to the first. It shows nothing if there are none. */
export function NaNCount({ name, value }: { name: string; value: Value }) {
  const { result: count, isPending } = useAsync(
    useCallback(
      async (signal: AbortSignal) => {
        let sum = 0;
        for (const tensor of tensorsIn(value)) sum += (await statisticsOf(tensor, signal)).nan;
        return sum;
      },
      [value],
    ),
  );
  if (!count || isPending) return null;
  return (
    <button
      type="button"
      class="alarm"
      title={`Go to the first NaN in ${name}`}
      onClick={() => {
        inspectValue({ name, seeksNaN: true });
      }}
    >
      {count} NaN
    </button>
  );
}
