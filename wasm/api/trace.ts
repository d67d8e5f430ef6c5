import { checkInteger, checkOptions } from './checks.ts';
import type { Backend } from './engine/backend.ts';
import type { TraceDescription } from './engine/service.ts';
import { Handle } from './handle.ts';
import { runMethodsUnproxied } from './proxies.ts';
import type { Tensor, TraceStep, Value } from './types.ts';

/** What each operator did in one run. */
export class Trace extends Handle {
  static {
    runMethodsUnproxied(this);
  }

  /** In the order they ran. */
  readonly steps: TraceStep[];
  /** The step that first made a NaN. Infinities are only counted, since masks hold them. */
  readonly firstNaN: TraceStep | null;
  /** Whether a long Loop made more steps than `steps` holds. */
  readonly truncated: boolean;
  /** The model's outputs, as `run` gives them. */
  readonly outputs: Record<string, Value>;
  readonly #onnxName: (what: string, name: unknown) => string;

  /** @internal */
  constructor(
    backend: Backend,
    id: number,
    description: TraceDescription & Pick<Trace, 'outputs'>,
    onnxName: (what: string, name: unknown) => string,
  ) {
    super('trace', backend, id);
    this.steps = description.steps;
    this.firstNaN = description.firstNaN === null ? null : description.steps[description.firstNaN];
    this.truncated = description.truncated;
    this.outputs = description.outputs;
    this.#onnxName = onnxName;
  }

  /** A copy of any ONNX value. One that the trace did not keep is computed again. */
  async value<Result extends Value = Tensor>(
    name: string,
    options: { iteration?: number; signal?: AbortSignal } = {},
  ): Promise<Result> {
    const trace = this.id();
    checkOptions('value', options, ['iteration', 'signal']);
    const iteration = Math.min(checkInteger('iteration', options.iteration ?? 0), 2 ** 32 - 1);
    return (await this.backend.call(
      'traceValue',
      { trace, name: this.#onnxName('name', name), iteration },
      options,
    )) as Result;
  }
}
