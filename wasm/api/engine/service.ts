// The engine behind the public classes. Requests and results survive structured cloning, so it can live in a worker.
import { host } from '#host';
import { abortable, throwIfAborted } from '../abort.ts';
import { typeNumber } from '../elements.ts';
import type {
  ElementType, EngineInfo, ModelMetadata, RunOptions, SupportedOperator, Tensor, TraceStep,
  UnsupportedOperator, Value, ValueInfo,
} from '../types.ts';
import {
  type Bindings, type Boundary, type ConvertRequest, type NativeModel, type NativeProgram, type NativeRun, textOf,
} from './bindings.ts';
import { type Contents, withSource } from './byte-source.ts';
import type { Engine } from './instantiate.ts';
import { copyOut, describeTop, type KeptDescription, type Parcel, pop, popTensor, push, stage } from './marshal.ts';
import { ObjectTable } from './object-table.ts';
import type { ThreadStarter } from './threads.ts';

export type Control = Pick<RunOptions, 'signal' | 'onProgress'>;

export interface ModelDescription {
  inputs: ValueInfo[];
  outputs: ValueInfo[];
  unsupported: UnsupportedOperator[];
  metadata: ModelMetadata;
}

export interface ProgramDescription {
  inputs: ValueInfo[];
  outputs: ValueInfo[];
  warnings: string[];
  renames: Record<string, string>;
}

export interface TraceDescription {
  steps: TraceStep[];
  firstNaN: number | null;
  truncated: boolean;
  outputs: [string, Value][];
}

interface Execution {
  program: number;
  feeds: [string, Parcel][];
}

/** How long a run holds the thread before timers and messages get a turn. */
const sliceMs = 20;

const parse = (view: Uint8Array): unknown => JSON.parse(textOf(view));

export class Service {
  readonly #bindings: Bindings;
  readonly #threads: ThreadStarter;
  readonly #objects = new ObjectTable();

  constructor({ bindings, threads }: Engine) {
    this.#bindings = bindings;
    this.#threads = threads;
  }

  info(): Omit<EngineInfo, 'worker'> {
    return {
      simd: this.#bindings.usesRelaxedSimd() ? 'relaxed' : 'plain',
      threaded: this.#threads.possible,
      threads: this.#threads.count(),
      heapBytes: this.#bindings.heapBytes(),
      allocatedBytes: this.#bindings.allocatedBytes(),
    };
  }

  operators(): SupportedOperator[] {
    return parse(this.#bindings.operators()) as SupportedOperator[];
  }

  setLimits(limits: Record<string, number>): void {
    for (const [name, value] of Object.entries(limits)) this.#bindings.setLimit(name, value);
  }

  release(id: number): void {
    this.#objects.release(id);
  }

  open(contents: Contents) {
    const model = withSource(contents, (source) => this.#bindings.openModel(source));
    return this.#objects.adopt(model, (id) => ({ id, externalFiles: parse(model.externalFiles()) as string[] }));
  }

  attach({ model, location, contents }: { model: number; location: string; contents: Contents }): void {
    withSource(contents, (source) => { this.#model(model).attach(location, source); });
  }

  describeModel(model: number) {
    return parse(this.#model(model).describe()) as ModelDescription;
  }

  /** Graphs stay JSON until they reach the caller, since parsing is several times quicker than cloning. */
  modelGraph(model: number): string {
    return textOf(this.#model(model).graph());
  }

  weight({ model, name }: { model: number; name: string }): Tensor {
    return this.#withStack(() => {
      this.#model(model).pushWeight(name);
      return popTensor(this.#bindings);
    });
  }

  extract(request: { model: number; nodes: string[]; inputs: Boundary[]; outputs: Boundary[] }): Uint8Array {
    return copyOut(this.#model(request.model).extract(request.nodes, request.inputs, request.outputs));
  }

  convert({ model, options }: { model: number; options: ConvertRequest }) {
    const program = this.#model(model).convert({ ...options, threads: this.#threads.count(options.threads) });
    return this.#objects.adopt(program, (id) => ({ id, description: parse(program.describe()) as ProgramDescription }));
  }

  ir({ program, optimized }: { program: number; optimized: boolean }): string {
    return textOf(this.#program(program).ir(optimized));
  }

  programGraph({ program, optimized }: { program: number; optimized: boolean }): string {
    return textOf(this.#program(program).graph(optimized));
  }

  run(request: Execution & { outputs: string[] | undefined; keep: string[] }, control: Control) {
    return this.#execute(request, control, (program) => program.startRun(request.outputs), (run) => {
      try {
        return this.#outputs(run, request.keep);
      } finally {
        run.delete();
      }
    });
  }

  trace(request: Execution & { fused: boolean }, control: Control) {
    return this.#execute(request, control, (program) => program.startTrace(request.fused), (trace) =>
      this.#objects.adopt(trace, (id) => {
        const description = { ...(parse(trace.describe()) as TraceDescription), outputs: this.#outputs(trace) };
        return { id, description: description as TraceDescription };
      }),
    );
  }

  traceValue({ trace, name, iteration }: { trace: number; name: string; iteration: number }, control: Control) {
    return this.#objects.inTurn(trace, async (turn) => {
      if (turn) await abortable(turn, control.signal);
      const run = (this.#objects.get(trace) as NativeRun).startValue(name, iteration);
      try {
        await this.#finish(run, control);
        return this.#outputs(run)[0][1] as Value;
      } finally {
        run.delete();
      }
    });
  }

  readKept(kept: number): Value {
    return this.#withStack(() => pop(this.#bindings), { kept });
  }

  decode({ bytes, type }: { bytes: Uint8Array; type: string }): { name: string; value: Value } {
    return this.#withStack(() => {
      stage(this.#bindings, bytes);
      const name = textOf(this.#bindings.decode(type));
      return { name, value: pop(this.#bindings) };
    });
  }

  encode({ value, name }: { value: Parcel; name: string }): Uint8Array {
    return this.#withStack(() => {
      this.#bindings.setName(name);
      return copyOut(this.#bindings.encode());
    }, value);
  }

  cast({ tensor, type }: { tensor: Tensor; type: ElementType }): Tensor {
    return this.#withStack(() => {
      this.#bindings.cast(typeNumber(type));
      return popTensor(this.#bindings);
    }, tensor);
  }

  #model(id: number) {
    return this.#objects.get(id) as NativeModel;
  }

  #program(id: number) {
    return this.#objects.get(id) as NativeProgram;
  }

  #push(parcel: Parcel): void {
    push(this.#bindings, parcel, (id) => this.#objects.get(id));
  }

  #withStack<Result>(work: () => Result, operand?: Parcel): Result {
    try {
      if (operand !== undefined) this.#push(operand);
      return work();
    } finally {
      this.#bindings.clear();
    }
  }

  /** Starts a run when the program's earlier ones are over, and hands it to `collect`, which owns it from then on. */
  #execute<Result>(
    { program, feeds }: Execution,
    control: Control,
    start: (program: NativeProgram) => NativeRun,
    collect: (run: NativeRun) => Result,
  ): Promise<Result> {
    return this.#objects.inTurn(program, async (turn) => {
      const held: number[] = [];
      let run: NativeRun | undefined;
      try {
        if (turn) {
          // The caller may reuse its arrays, or dispose of a kept value, while this waits.
          feeds = feeds.map(([name, parcel]) => {
            held.push(this.#objects.add(this.#withStack(() => this.#bindings.keep(), parcel)));
            return [name, { kept: held[held.length - 1] }];
          });
          await abortable(turn, control.signal);
        }
        run = this.#withStack(() => {
          for (const [name, parcel] of feeds) {
            this.#push(parcel);
            this.#bindings.setName(name);
          }
          return start(this.#program(program));
        });
        await this.#finish(run, control);
      } catch (error) {
        run?.delete();
        throw error;
      } finally {
        for (const id of held) this.#objects.release(id);
      }
      return collect(run);
    });
  }

  async #finish(run: NativeRun, { signal, onProgress }: Control): Promise<void> {
    if (this.#threads.starting > 0) await host.yieldTurn();
    for (;;) {
      throwIfAborted(signal);
      const finished = run.advance(sliceMs);
      onProgress?.({ done: run.done(), total: run.total() });
      if (finished) return;
      await host.yieldTurn();
    }
  }

  #outputs(run: NativeRun, keep: string[] = []): [string, Value | KeptDescription][] {
    const bindings = this.#bindings;
    const kept: number[] = [];
    const keepTop = (): KeptDescription => {
      const description = describeTop(bindings);
      kept.push(this.#objects.add(bindings.keep()));
      return { ...description, kept: kept[kept.length - 1] };
    };
    try {
      return this.#withStack(() => {
        run.pushOutputs();
        const outputs = new Map<string, Value | KeptDescription>();
        for (let left = bindings.depth(); left > 0; left--) {
          const name = textOf(bindings.topName());
          if (outputs.has(name)) bindings.drop();
          else outputs.set(name, keep.includes(name) ? keepTop() : pop(bindings));
        }
        return [...outputs];
      });
    } catch (error) {
      for (const id of kept) this.#objects.release(id);
      throw error;
    }
  }
}
