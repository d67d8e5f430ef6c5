import { host } from '#host';

/** How long the engine holds the thread before timers and messages get a turn. */
export const sliceMs = 20;

/** An option of a run that only onnxlens/ort sets: the event loop gets no turn until the run is over. */
export const holdsThread = Symbol('holds the thread');

/** Copying a run's feeds and results is not timed, and takes about this long for the smallest. */
const leastRunMs = 0.02;

/** Adds up the time that all runs have taken since the event loop last had a turn. */
export class TimeSlices {
  #spentMs = 0;

  get isUsedUp(): boolean {
    return this.#spentMs >= sliceMs;
  }

  spend<Result>(work: () => Result): Result {
    const start = performance.now();
    const result = work();
    this.#spentMs += performance.now() - start + leastRunMs;
    return result;
  }

  /** Gives the event loop a turn. */
  async pause(): Promise<void> {
    await host.yieldTurn();
    this.#spentMs = 0;
  }
}
