import { useEffect, useState } from 'preact/hooks';
import { explain } from '../state/tasks.ts';

/** The outcome of `work`, which must be memoised. The last one stays until the next is there, to avoid flicker. */
export function useAsync<T>(work: (signal: AbortSignal) => Promise<T>) {
  const [state, setState] = useState<{ work?: typeof work; result?: T; error?: string }>({});
  useEffect(() => {
    const controller = new AbortController();
    const settle = (outcome: typeof state) => {
      if (!controller.signal.aborted) setState({ work, ...outcome });
    };
    work(controller.signal).then(
      (result) => {
        settle({ result });
      },
      (error: unknown) => {
        settle({ error: explain(error) });
      },
    );
    return () => {
      controller.abort();
    };
  }, [work]);
  return { result: state.result, error: state.error, isPending: state.work !== work };
}
