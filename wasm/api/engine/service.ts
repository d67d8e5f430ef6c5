// The engine behind the public classes. Requests and results survive structured cloning, so it can live in a worker.
import { host } from '#host';
import { abortable, throwIfAborted } from '../abort.ts';
import { typeNumber } from '../elements.ts';
import { OnnxLensError, withinMemory } from '../errors.ts';
import { type ByteLimits, defaultByteLimits } from '../limits.ts';
import type { TraceRecord } from '../trace-record.ts';
import type {
  ElementType,
  EngineInfo,
  ModelMetadata,
  RunOptions,
  SupportedOperator,
  Tensor,
  UnsupportedOperator,
  Value,
  ValueId,
  ValueInfo,
} from '../types.ts';
import { Allowance, readText } from './allowance.ts';
import type {
  Bindings,
  Boundary,
  ConvertRequest,
  NativeModel,
  NativeProgram,
  NativeRun,
  NativeSource,
  WalkStop,
} from './bindings.ts';
import { type Contents, withSource } from './byte-source.ts';
import type { Engine } from './instantiate.ts';
import {
  copyOut,
  describeTop,
  keepTop,
  type KeptDescription,
  type NativeKept,
  type Parcel,
  pop,
  popTensor,
  push,
  stage,
} from './marshal.ts';
import { ObjectTable } from './object-table.ts';
import type { ThreadStarter } from './threads.ts';
import { holdsThread, sliceMs, TimeSlices } from './time-slices.ts';

export type Control = Pick<RunOptions, 'signal' | 'onProgress'> & { [holdsThread]?: boolean };

export interface ModelDescription {
  inputs: ValueInfo[];
  outputs: ValueInfo[];
  unsupported: UnsupportedOperator[];
  metadata: ModelMetadata;
}

/** A part of a model's external data or, without a location, of its own file. */
export interface FileRange {
  location?: string;
  offset?: number;
  length?: number;
}

interface StageRequest {
  program: number;
  optimized: boolean;
  after?: string;
}

export interface ProgramDescription {
  inputs: ValueInfo[];
  outputs: ValueInfo[];
  warnings: string[];
  renames: Record<string, string>;
}

interface Execution {
  program: number;
  feeds: [string, Parcel][];
  /** How many of the program's warnings the caller has. */
  warningCount: number;
}

const parse = (view: Uint8Array): unknown => JSON.parse(readText(view));

export class Service {
  readonly #bindings: Bindings;
  readonly #threads: ThreadStarter;
  readonly #objects = new ObjectTable();
  readonly #slices = new TimeSlices();
  /** By location. They are open for as long as their model is, since it retains them. */
  readonly #sources = new WeakMap<NativeModel, Map<string | undefined, NativeSource>>();
  #byteLimits = defaultByteLimits;
  #idleRun: NativeRun | undefined;

  constructor({ bindings, threads }: Engine) {
    this.#bindings = bindings;
    this.#threads = threads;
  }

  info(): Omit<EngineInfo, 'worker'> {
    return {
      simd: this.#bindings.usesWideTiles() ? 'wide' : this.#bindings.usesRelaxedSimd() ? 'relaxed' : 'plain',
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
    this.#byteLimits = { ...this.#byteLimits, ...limits };
  }

  byteLimits(): ByteLimits {
    return this.#byteLimits;
  }

  release(id: number): void {
    this.#objects.release(id);
  }

  open(contents: Contents) {
    const model = withSource(contents, (source) => {
      const opened = this.#bindings.openModel(source);
      this.#sources.set(opened, new Map([[undefined, source]]));
      return opened;
    });
    return this.#objects.adopt(model, (id) => ({ id, externalFiles: parse(model.externalFiles()) as string[] }));
  }

  attach({ model, location, contents }: { model: number; location: string; contents: Contents }): void {
    withSource(contents, (source) => {
      this.#model(model).attach(location, source);
      this.#sources.get(this.#model(model))?.set(location, source);
    });
  }

  readFile({ model, location, offset = 0, length }: { model: number } & FileRange): Uint8Array {
    const source = this.#sources.get(this.#model(model))?.get(location);
    if (!source || offset + (length ?? 0) > source.size)
      throw new OnnxLensError('invalid-model', `a tensor is not within ${String(location)}`);
    const bytes = withinMemory('the model', () => new Uint8Array(length ?? source.size));
    const failure = source.read(offset, bytes);
    if (failure) throw new OnnxLensError('io', failure);
    return bytes;
  }

  describeModel(model: number) {
    return parse(this.#model(model).describe()) as ModelDescription;
  }

  /** Graphs stay JSON until they reach the caller, since parsing is several times quicker than cloning. */
  modelGraph(model: number): string {
    return readText(this.#model(model).graph());
  }

  weight({ model, name, graph }: { model: number } & ValueId): Tensor {
    return this.#withStack(() => {
      this.#model(model).pushWeight(name, graph);
      return popTensor(this.#bindings, this.#allowance());
    });
  }

  attribute({ model, node, name }: { model: number; node: string; name: string }): Tensor {
    return this.#withStack(() => {
      this.#model(model).pushAttribute(node, name);
      return popTensor(this.#bindings, this.#allowance());
    });
  }

  extract(request: { model: number; nodes: string[]; inputs: Boundary[]; outputs: Boundary[] }): Uint8Array {
    return copyOut(this.#model(request.model).extract(request.nodes, request.inputs, request.outputs));
  }

  convert({ model, options }: { model: number; options: ConvertRequest }) {
    const program = this.#model(model).convert({ ...options, threads: this.#threads.count(options.threads) });
    return this.#objects.adopt(program, (id) => ({ id, description: parse(program.describe()) as ProgramDescription }));
  }

  ir({ program, optimized, after }: StageRequest): string {
    const found = this.#program(program);
    return readText(after === undefined ? found.ir(optimized) : found.irAfter(after));
  }

  programGraph({ program, optimized, after }: StageRequest): string {
    const found = this.#program(program);
    return readText(after === undefined ? found.graph(optimized) : found.graphAfter(after));
  }

  passes({ program }: { program: number }): string {
    return readText(this.#program(program).passes());
  }

  /** `keep` has an entry for each output. */
  run(request: Execution & { outputs: string[] | undefined; keep: boolean[] }, control: Control) {
    const start = (run: NativeRun) => {
      run.startRun(this.#program(request.program), request.outputs);
    };
    return this.#execute(request.program, request.feeds, control, start, (run) => ({
      outputs: this.#takeOutputs(run, request.keep),
      warnings: this.#newWarnings(request.program, request.warningCount),
    }));
  }

  trace(request: Execution & { fused: boolean; warm: boolean; outputCount: number }, control: Control) {
    const { program, feeds, fused, warm, outputCount, warningCount } = request;
    const start = (run: NativeRun) => {
      run.startTrace(this.#program(program), fused, warm);
    };
    return this.#execute(program, feeds, control, start, (trace) =>
      this.#objects.adopt(trace, (id) => ({
        id,
        description: parse(trace.describe()) as TraceRecord,
        outputs: this.#outputs(trace, new Array<boolean>(outputCount).fill(false)) as Value[],
        warnings: this.#newWarnings(program, warningCount),
      })),
    );
  }

  traceValue({ trace, name, graph, iteration = 0 }: { trace: number } & ValueId, control: Control) {
    const start = (run: NativeRun) => {
      run.startValue(this.#objects.get(trace) as NativeRun, name, iteration, graph);
    };
    return this.#execute(trace, [], control, start, (run) => this.#takeOutputs(run, [false])[0] as Value);
  }

  traceStructure(trace: number): string {
    return readText(this.#run(trace).structure());
  }

  startWalk({ trace, stops, mayReplace }: { trace: number; stops: WalkStop[]; mayReplace: boolean }) {
    const walk = this.#bindings.createRun();
    return this.#objects.adopt(walk, (id) => {
      walk.startWalk(this.#run(trace), stops, mayReplace);
      return { id };
    });
  }

  /** The next stop, or -1 at the end. */
  walkOn(id: number, control: Control) {
    const walk = this.#run(id);
    return this.#objects.inTurn(id, async () => {
      if (this.#slices.isUsedUp) await this.#slices.pause();
      while (!this.#advance(walk, control)) await this.#slices.pause();
      return walk.stop();
    });
  }

  walkValue(walk: number): Value {
    return this.#outputs(this.#run(walk), [false])[0] as Value;
  }

  walksAgree([walk, other]: [number, number]): boolean {
    return this.#run(walk).agreesWith(this.#run(other));
  }

  replaceInWalk({ walk, tensor }: { walk: number; tensor: Tensor }): boolean {
    return this.#withStack(() => this.#run(walk).replace(), tensor);
  }

  readKept(kept: number): Value {
    return this.#withStack(() => pop(this.#bindings, this.#allowance()), { kept });
  }

  decode({ bytes, type }: { bytes: Uint8Array; type: string }): { name: string; value: Value } {
    return this.#withStack(() => {
      stage(this.#bindings, bytes);
      const name = readText(this.#bindings.decode(type));
      return { name, value: pop(this.#bindings, this.#allowance()) };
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
      return popTensor(this.#bindings, this.#allowance());
    }, tensor);
  }

  #newWarnings(program: number, warningCount: number): string[] {
    const native = this.#program(program);
    if (native.warningCount() <= warningCount) return [];
    return (parse(native.describe()) as ProgramDescription).warnings.slice(warningCount);
  }

  #allowance(): Allowance {
    return new Allowance(this.#byteLimits.memoryBytes);
  }

  #model(id: number) {
    return this.#objects.get(id) as NativeModel;
  }

  #program(id: number) {
    return this.#objects.get(id) as NativeProgram;
  }

  #run(id: number) {
    return this.#objects.get(id) as NativeRun;
  }

  #push(parcel: Parcel): void {
    push(this.#bindings, parcel, (id) => this.#objects.get(id) as NativeKept);
  }

  #withStack<Result>(work: () => Result, operand?: Parcel): Result {
    try {
      if (operand !== undefined) this.#push(operand);
      return work();
    } finally {
      this.#bindings.clear();
    }
  }

  /** Starts a run when the earlier ones of `owner` are over, and hands it to `collect`, which owns it from then on. */
  #execute<Result>(
    owner: number,
    feeds: Execution['feeds'],
    { signal, onProgress, [holdsThread]: holds }: Control,
    start: (run: NativeRun) => void,
    collect: (run: NativeRun) => Result,
  ): Promise<Result> {
    return this.#objects.inTurn(owner, async (turn) => {
      const held: number[] = [];
      const run = this.#idleRun ?? this.#bindings.createRun();
      this.#idleRun = undefined;
      try {
        if (turn) {
          // The caller may reuse its arrays, or dispose of a kept value, while this waits.
          for (const [, parcel] of feeds)
            held.push(this.#objects.add(this.#withStack(() => keepTop(this.#bindings), parcel)));
          await abortable(turn, signal);
        }
        this.#withStack(() => {
          feeds.forEach(([name, parcel], index) => {
            this.#push(turn ? { kept: held[index] } : parcel);
            this.#bindings.setName(name);
          });
          start(run);
        });
        if (this.#threads.starting > 0) await host.yieldTurn();
        // Runs that each end within a slice would otherwise follow one another with no turn for a timer.
        if ((turn ?? signal) && this.#slices.isUsedUp) await this.#slices.pause();
        while (!this.#advance(run, { signal, onProgress })) {
          if (!holds || this.#threads.starting > 0) await this.#slices.pause();
        }
      } catch (error) {
        run.delete();
        throw error;
      } finally {
        for (const id of held) this.#objects.release(id);
      }
      return collect(run);
    });
  }

  /** Runs for one slice of time, and returns whether that was enough. */
  #advance(run: NativeRun, { signal, onProgress }: Control): boolean {
    throwIfAborted(signal);
    const finished = this.#slices.spend(() => run.advance(sliceMs));
    onProgress?.({ done: run.done(), total: run.total() });
    return finished;
  }

  #takeOutputs(run: NativeRun, keep: boolean[]) {
    try {
      return this.#outputs(run, keep);
    } finally {
      run.reset();
      this.#idleRun?.delete();
      this.#idleRun = run;
    }
  }

  #outputs(run: NativeRun, keep: boolean[]): (Value | KeptDescription)[] {
    const bindings = this.#bindings;
    const allowance = this.#allowance();
    const kept: number[] = [];
    try {
      run.pushOutputs();
      return keep.map((stays) => {
        if (!stays) return pop(bindings, allowance);
        const description = describeTop(bindings);
        kept.push(this.#objects.add(keepTop(bindings)));
        return { ...description, kept: kept[kept.length - 1] };
      });
    } catch (error) {
      for (const id of kept) this.#objects.release(id);
      throw error;
    } finally {
      bindings.clear();
    }
  }
}
