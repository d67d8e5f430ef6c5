import { OnnxLensError } from './errors.ts';

function abortError(signal: AbortSignal): OnnxLensError {
  return new OnnxLensError('aborted', 'the operation was aborted', { cause: signal.reason });
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortError(signal);
}

const waitersBySignal = /* @__PURE__ */ new WeakMap<AbortSignal, Set<() => void>>();

/** A whole queue of runs may share one signal, and Node warns of a leak at its eleventh listener. */
function watch(signal: AbortSignal, onAbort: () => void): () => void {
  const waiters = waitersBySignal.get(signal) ?? new Set();
  if (waiters.size === 0) signal.addEventListener('abort', tellWaiters);
  waitersBySignal.set(signal, waiters.add(onAbort));
  return () => {
    waiters.delete(onAbort);
    if (waiters.size === 0) signal.removeEventListener('abort', tellWaiters);
  };
}

function tellWaiters(this: AbortSignal): void {
  for (const onAbort of waitersBySignal.get(this) ?? []) onAbort();
}

/** Settles as `work` does, or fails as soon as `signal` fires. */
export function abortable<Result>(work: Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => {
      reject(abortError(signal));
    };
    if (signal.aborted) abort();
    void work.then(resolve, reject).finally(watch(signal, abort));
  });
}
