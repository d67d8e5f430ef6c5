import { checkInteger, checkOptions, checkText } from './checks.ts';
import type { Backend } from './engine/backend.ts';
import { Handle } from './handle.ts';
import { runMethodsUnproxied } from './proxies.ts';
import { stepAtFault, type TraceRecord } from './trace-record.ts';
import type { Tensor, TraceStep, TraceTiming, TraceTotals, Value, ValueId } from './types.ts';

/** What each operator did in one run. */
export class Trace extends Handle {
  static {
    runMethodsUnproxied(this);
  }

  /** In the order they ran. */
  readonly steps: TraceStep[];
  /** Whether the steps are those that `run` executes. */
  readonly fused: boolean;
  /**
   * The ONNX node that first made a NaN. Infinities are only counted, since masks hold them. In a fused trace it need
   * not be one of `steps`: its `index` is that of the step where the NaN first shows.
   */
  readonly firstNaN: TraceStep | null;
  /** Likewise, the ONNX node whose float16 result was the first to be too large for its type. */
  readonly firstOverflow: TraceStep | null;
  readonly totals: TraceTotals;
  readonly timing: TraceTiming;
  /** Whether a long Loop made more steps than `steps` holds. */
  readonly truncated: boolean;
  /** The model's outputs, as `run` gives them. */
  readonly outputs: Record<string, Value>;
  readonly #onnxName: (what: string, name: unknown) => string;

  /** @internal */
  constructor(
    backend: Backend,
    id: number,
    description: TraceRecord & Pick<Trace, 'outputs' | 'fused'>,
    onnxName: (what: string, name: unknown) => string,
  ) {
    super('trace', backend, id);
    this.steps = description.steps;
    this.fused = description.fused;
    this.firstNaN = stepAtFault(description.steps, description.firstNaN, description.firstNaNOrigin);
    this.firstOverflow = stepAtFault(description.steps, description.firstOverflow, description.firstOverflowOrigin);
    this.totals = description.totals;
    this.timing = description.timing;
    this.truncated = description.truncated;
    this.outputs = description.outputs;
    this.#onnxName = onnxName;
  }

  /** A copy of any ONNX value. One that the trace did not keep is computed again. */
  async value<Result extends Value = Tensor>(
    name: string,
    options: Omit<ValueId, 'name'> & { signal?: AbortSignal } = {},
  ): Promise<Result> {
    const trace = this.id();
    checkOptions('value', options, ['graph', 'iteration', 'signal']);
    const graph = options.graph === undefined ? undefined : checkText('graph', options.graph);
    const iteration = Math.min(checkInteger('iteration', options.iteration ?? 0), 2 ** 32 - 1);
    return (await this.backend.call(
      'traceValue',
      { trace, name: this.#onnxName('name', name), graph, iteration },
      options,
    )) as Result;
  }
}
