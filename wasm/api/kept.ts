import type { Backend } from './engine/backend.ts';
import type { KeptDescription } from './engine/marshal.ts';
import { Handle } from './handle.ts';
import { runMethodsUnproxied } from './proxies.ts';
import type { KeptValue, Tensor, Value } from './types.ts';

export class Kept extends Handle implements KeptValue {
  static {
    runMethodsUnproxied(this);
  }

  readonly type: string;
  readonly dims: readonly number[];

  constructor(backend: Backend, { kept, type, dims }: KeptDescription) {
    super('kept value', backend, kept);
    this.type = type;
    this.dims = dims;
  }

  async read<Result extends Value = Tensor>(): Promise<Result> {
    return (await this.backend.call('readKept', this.id())) as Result;
  }

  /** For a tensor, and only with the engine on this thread. */
  readNow(): Tensor {
    return this.backend.local?.readKept(this.id()) as Tensor;
  }
}
