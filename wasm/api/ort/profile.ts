// A session's profile, as the events that onnxruntime writes and chrome://tracing or Perfetto shows.
import type { TraceStep } from '../types.ts';

/** onnxruntime stops recording here too. */
const mostEvents = 1_000_000;

export class Profile {
  readonly #start = performance.now();
  readonly #events: string[] = [];

  /** Steps have only durations, so they are laid end to end from the start of the run. */
  addRun(startMs: number, steps: readonly TraceStep[]): void {
    let now = startMs;
    for (const { op, sources, ms, outputs } of steps) {
      const shapes = outputs.map(({ type, dims }) => ({
        [{ float32: 'float', float64: 'double' }[type] ?? type]: dims,
      }));
      const details = { op_name: op, provider: 'CPUExecutionProvider', output_type_shape: shapes, sources };
      this.#add('Node', `${sources.at(0) ?? op}_kernel_time`, now, ms, details);
      now += ms;
    }
    this.#add('Session', 'model_run', startMs, now - startMs, {});
  }

  toString(): string {
    return `[\n${this.#events.join(',\n')}\n]`;
  }

  #add(cat: string, name: string, startMs: number, ms: number, args: object): void {
    if (this.#events.length === mostEvents) return;
    const [ts, dur] = [startMs - this.#start, ms].map((time) => Math.round(time * 1000));
    this.#events.push(JSON.stringify({ cat, pid: 0, tid: 0, dur, ts, ph: 'X', name, args }));
  }
}
