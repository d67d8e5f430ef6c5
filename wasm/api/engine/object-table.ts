import { OnnxLensError } from '../errors.ts';
import type { Native } from './bindings.ts';

interface Entry {
  native: Native;
  /** One for the caller, and one for each job that is queued or under way. */
  owners: number;
  /** Resolves when the last job so far is over. */
  lastJob?: Promise<unknown>;
}

/** The engine's objects, by the numbers that the public classes hold. */
export class ObjectTable {
  readonly #entries = new Map<number, Entry>();
  #nextId = 1;

  add(native: Native): number {
    this.#entries.set(this.#nextId, { native, owners: 1 });
    return this.#nextId++;
  }

  /** Adds an object, and frees it again if `describe` fails. */
  adopt<Result>(native: Native, describe: (id: number) => Result): Result {
    const id = this.add(native);
    try {
      return describe(id);
    } catch (error) {
      this.release(id);
      throw error;
    }
  }

  get(id: number): Native {
    return this.#entry(id).native;
  }

  release(id: number): void {
    const entry = this.#entry(id);
    if (--entry.owners > 0) return;
    this.#entries.delete(id);
    entry.native.delete();
  }

  /** Calls `job` at once and keeps the object alive for it. Given a `turn`, it must wait for that before it runs. */
  async inTurn<Result>(id: number, job: (turn: Promise<unknown> | undefined) => Promise<Result>): Promise<Result> {
    const entry = this.#entry(id);
    const turn = entry.lastJob;
    let finish = (): void => undefined;
    const lastJob = new Promise<void>((resolve) => (finish = resolve));
    const passOn = () => {
      if (entry.lastJob === lastJob) entry.lastJob = undefined;
      finish();
    };
    entry.lastJob = lastJob;
    entry.owners++;
    try {
      return await job(turn);
    } finally {
      // A job that was aborted in the queue must not let the next one overtake.
      if (turn) void turn.then(passOn);
      else passOn();
      this.release(id);
    }
  }

  #entry(id: number): Entry {
    const entry = this.#entries.get(id);
    if (!entry) throw new OnnxLensError('disposed', 'this object has been disposed of');
    return entry;
  }
}
