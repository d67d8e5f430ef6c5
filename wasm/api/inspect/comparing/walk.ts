// A traced run done again, which stops at chosen values and can go on with others in their place.
import { getBackend } from '../../configuration.ts';
import type { Backend } from '../../engine/backend.ts';
import { Handle } from '../../handle.ts';
import type { Trace } from '../../trace.ts';
import type { Graph, Tensor, Value } from '../../types.ts';
import type { Wire } from './wiring.ts';

export interface Stop {
  wire: Wire;
  iteration: number;
}

export async function structureOf(trace: Trace): Promise<{ graph: Graph; scopes: [string, string][] }> {
  const json = await (await getBackend()).call('traceStructure', trace.id());
  return JSON.parse(json) as Awaited<ReturnType<typeof structureOf>>;
}

export class Walk extends Handle {
  readonly #wires: Wire[];
  readonly #visits: number[];
  readonly #signal?: AbortSignal;

  private constructor(backend: Backend, id: number, wires: Wire[], signal?: AbortSignal) {
    super('walk', backend, id);
    this.#wires = wires;
    this.#visits = wires.map(() => 0);
    this.#signal = signal;
  }

  /** Inputs and stored constants are no stops. */
  static async start(trace: Trace, stops: Iterable<Wire>, options: { mayReplace?: boolean; signal?: AbortSignal }) {
    const { mayReplace = false, signal } = options;
    const wires = [...new Set(stops)].filter(({ node }) => node !== undefined);
    const backend = await getBackend();
    const request = { trace: trace.id(), stops: wires.map(({ node = '', name }) => ({ node, name })), mayReplace };
    return new Walk(backend, (await backend.call('startWalk', request)).id, wires, signal);
  }

  /** Undefined at the end. */
  async next(): Promise<Stop | undefined> {
    const stop = await this.backend.call('walkOn', this.id(), { signal: this.#signal });
    return stop < 0 ? undefined : { wire: this.#wires[stop], iteration: this.#visits[stop]++ };
  }

  /** A copy of the value at this stop. */
  value(): Promise<Value> {
    return this.backend.call('walkValue', this.id());
  }

  /** Whether both are at tensors of the same shape and bits. */
  agreesWith(other: Walk): Promise<boolean> {
    return this.backend.call('walksAgree', [this.id(), other.id()]);
  }

  /** Whether the value at this stop could be replaced. */
  replace(tensor: Tensor): Promise<boolean> {
    return this.backend.call('replaceInWalk', { walk: this.id(), tensor });
  }

  /** Visits every stop, and then disposes of the walk. */
  async forEach(visit: (stop: Stop, walk: Walk) => Promise<void>): Promise<void> {
    try {
      for (let stop = await this.next(); stop; stop = await this.next()) await visit(stop, this);
    } finally {
      this.dispose();
    }
  }
}
