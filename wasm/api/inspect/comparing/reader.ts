// Reads many values of one side for the price of one run.
import type { Value } from '../../types.ts';
import { type Probe, toRealNumbers } from './probes.ts';
import type { Side } from './side.ts';

export class Reader {
  constructor(readonly side: Side) {}

  async read(probe: Probe, iteration?: number): Promise<Value> {
    return toRealNumbers(probe, await this.side.value(probe.wire, iteration));
  }
}
