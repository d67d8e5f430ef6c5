// State that belongs to the open model, and so must not carry over to the next.
import { batch, signal, type Signal } from '@preact/signals';

const resets: (() => void)[] = [];

/** A signal that goes back to `initial` when another model or saved trace is opened. */
export function modelSignal<T>(initial: T): Signal<T> {
  const state = signal(initial);
  resets.push(() => (state.value = initial));
  return state;
}

export function resetModelSignals(): void {
  batch(() => {
    for (const reset of resets) reset();
  });
}
