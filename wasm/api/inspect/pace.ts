import { host } from '#host';
import { throwIfAborted } from '../abort.ts';

const SLICE_MS = 25;
let sliceStart = 0;

/** Awaited inside long loops: returns to the event loop every few frames, so that a page keeps responding. */
export async function pace(signal?: AbortSignal): Promise<void> {
  if (performance.now() - sliceStart > SLICE_MS) {
    await host.yieldTurn();
    sliceStart = performance.now();
  }
  throwIfAborted(signal);
}
