// Reads many values of one side for the price of one run.
import type { Value } from '../../types.ts';
import { elementCount, tensorsIn } from '../values.ts';
import { isPlain, type Probe, toRealNumbers } from './probes.ts';
import type { Side } from './side.ts';
import { Walk } from './walk.ts';
import type { Wire } from './wiring.ts';

/** Two models may compute their values in different orders. Past this many waiting elements, one is computed again. */
const MOST_WAITING_ELEMENTS = 2 ** 27;

interface Wanted {
  reads: number;
  isReached?: boolean;
  value?: Value;
}

function sizeOf(value: Value): number {
  return tensorsIn(value).reduce((sum, { dims }) => sum + elementCount(dims), 0);
}

export class Reader {
  readonly #side: Side;
  readonly #signal?: AbortSignal;
  /** By wire and iteration, those that the walk has yet to reach or that wait to be read. */
  readonly #wanted = new Map<Wire, Map<number, Wanted>>();
  #waiting = 0;
  #walk?: Walk;
  /** The one that the walk has stopped at, until it is copied out. */
  #current?: Wanted;

  /** `reads` has an entry for each call of `read` to come, so that a value is dropped after its last. */
  constructor(side: Side, reads: readonly { probe: Probe; iteration?: number }[], signal?: AbortSignal) {
    this.#side = side;
    this.#signal = signal;
    for (const { probe, iteration = 0 } of reads) {
      // A trace holds its outputs, and a fused one holds them as they were computed with fusion.
      if (!side.live || probe.wire.node === undefined || probe.wire.isOutput) continue;
      const iterations = this.#wanted.get(probe.wire) ?? new Map<number, Wanted>();
      iterations.set(iteration, { reads: (iterations.get(iteration)?.reads ?? 0) + 1 });
      this.#wanted.set(probe.wire, iterations);
    }
  }

  async read(probe: Probe, iteration = 0): Promise<Value> {
    const wanted = await this.#reach(probe.wire, iteration);
    if (wanted && wanted === this.#current) await this.#keep(wanted);
    const value = wanted?.value;
    if (!wanted || value === undefined) return toRealNumbers(probe, await this.#side.value(probe.wire, iteration));
    if (--wanted.reads === 0) {
      this.#wanted.get(probe.wire)?.delete(iteration);
      this.#waiting -= sizeOf(value);
    }
    return toRealNumbers(probe, value);
  }

  /** The walk, if it has stopped at this value, which nothing else wants and which is still inside the engine. */
  async walkAt(probe: Probe, iteration = 0): Promise<Walk | undefined> {
    const wanted = await this.#reach(probe.wire, iteration);
    return wanted?.reads === 1 && wanted === this.#current && isPlain(probe) ? this.#walk : undefined;
  }

  /** Most values before a fault are equal bit for bit, which is far quicker to see inside the engine. */
  async isSameAs(probe: Probe, iteration: number | undefined, other: Walk): Promise<boolean> {
    return (await (await this.walkAt(probe, iteration))?.agreesWith(other)) ?? false;
  }

  dispose(): void {
    this.#walk?.dispose();
  }

  async #keep(wanted: Wanted): Promise<void> {
    wanted.value = await this.#walk?.value();
    this.#waiting += sizeOf(wanted.value ?? null);
    this.#current = undefined;
  }

  /** Walks on to a value, unless it is waiting, and keeps those on the way that will be read later. */
  async #reach(wire: Wire, iteration: number): Promise<Wanted | undefined> {
    const goal = this.#wanted.get(wire)?.get(iteration);
    if (!goal || !this.#side.live || goal.isReached) return goal;
    this.#walk ??= await Walk.start(this.#side.live, this.#wanted.keys(), { signal: this.#signal });
    this.#current = undefined;
    for (let stop = await this.#walk.next(); stop; stop = await this.#walk.next()) {
      const wanted = this.#wanted.get(stop.wire)?.get(stop.iteration);
      if (!wanted) continue;
      wanted.isReached = true;
      if (wanted === goal) return (this.#current = goal);
      if (this.#waiting < MOST_WAITING_ELEMENTS) await this.#keep(wanted);
    }
    return undefined;
  }
}
