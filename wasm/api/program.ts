import { checkChoice, checkFlag, checkList, checkOptions, checkText } from './checks.ts';
import type { Backend } from './engine/backend.ts';
import type { ProgramDescription } from './engine/service.ts';
import { invalidInput, quote } from './errors.ts';
import { Handle } from './handle.ts';
import { Kept } from './kept.ts';
import { runMethodsUnproxied } from './proxies.ts';
import { Trace } from './trace.ts';
import type {
  Feeds,
  Graph,
  KeptValue,
  PassReport,
  RunOptions,
  StageOptions,
  Tensor,
  TraceOptions,
  Value,
  ValueInfo,
} from './types.ts';
import { type InputTable, inputTable, packFeeds } from './values.ts';

function stageOf(options: StageOptions): { optimized: boolean; after?: string } {
  checkOptions('ir or graph', options, ['stage', 'after']);
  const optimized = checkChoice('stage', options.stage ?? 'optimized', ['imported', 'optimized']) === 'optimized';
  if (options.after === undefined) return { optimized };
  if (!optimized) throw invalidInput('the imported stage comes before every pass: give stage or after, not both');
  if (checkText('after', options.after) === '') throw invalidInput('after is empty; it must name a pass');
  return { optimized, after: options.after };
}

/** A converted model, ready to run. Calls that overlap take their turns in order. */
export class Program extends Handle {
  static {
    runMethodsUnproxied(this);
  }

  /** In the order of positional feeds. */
  readonly inputs: ValueInfo[];
  readonly outputs: ValueInfo[];
  /** A run adds a line when it is the first to meet a place where ONNX and onnxruntime part. */
  readonly warnings: string[];
  /** ONNX names that the IR text had to respell. */
  readonly renames: Record<string, string>;
  /** @internal The outputs as the file types them, which says what a backend test's files hold. */
  readonly declaredOutputs: ValueInfo[];
  readonly #inputTable: InputTable;
  readonly #outputNames: string[];
  /** Takes a name as ONNX or the IR text spells it. */
  readonly #onnxName: (what: string, name: unknown) => string;

  /** @internal */
  constructor(backend: Backend, id: number, description: ProgramDescription, declaredOutputs: ValueInfo[]) {
    super('program', backend, id);
    this.declaredOutputs = declaredOutputs;
    this.inputs = description.inputs;
    this.outputs = description.outputs;
    this.warnings = description.warnings;
    this.renames = description.renames;
    this.#inputTable = inputTable(description.inputs);
    this.#outputNames = description.outputs.map(({ name }) => name);
    this.#onnxName = nameResolver(description.renames);
  }

  /** The IR as text: one operator a line, with types and shapes. */
  async ir(options: StageOptions = {}): Promise<string> {
    return this.backend.call('ir', { program: this.id(), ...stageOf(options) });
  }

  /** The IR as plain JSON. */
  async graph(options: StageOptions = {}): Promise<Graph> {
    return JSON.parse(await this.backend.call('programGraph', { program: this.id(), ...stageOf(options) })) as Graph;
  }

  /** Runs the optimiser's passes again, verifying the IR after each, and tells what each did. */
  async passes(): Promise<PassReport[]> {
    return JSON.parse(await this.backend.call('passes', { program: this.id() })) as PassReport[];
  }

  /**
   * Resolves to the outputs by ONNX name, as copies that the caller owns. The feeds are read before it returns.
   * For a model with sequences or maps among its outputs, call `run<Value>`.
   */
  run<Output extends Value = Tensor>(
    feeds: Feeds,
    options?: RunOptions & { keep?: undefined },
  ): Promise<Record<string, Output>>;
  run<Output extends Value = Tensor>(feeds: Feeds, options: RunOptions): Promise<Record<string, Output | KeptValue>>;
  async run(feeds: Feeds = {}, options: RunOptions = {}): Promise<Record<string, Value | KeptValue>> {
    const program = this.id();
    checkOptions('run', options, ['outputs', 'keep', 'signal', 'onProgress']);
    const outputs = options.outputs && [...new Set(checkList('outputs', options.outputs, this.#onnxName))];
    if (outputs?.length === 0) throw invalidInput("outputs is empty; leave it out to get the model's outputs");
    const keep = new Set(checkList('keep', options.keep ?? [], this.#onnxName));
    const names = outputs ?? this.#outputNames;
    const isKept = names.map((name) => keep.has(name));
    for (const name of names) keep.delete(name);
    const [stray] = keep;
    if (keep.size > 0)
      throw invalidInput(`cannot keep ${quote(stray)}; the outputs are ${names.map(quote).join(', ')}`);
    const request = {
      program,
      feeds: packFeeds(feeds, this.#inputTable),
      outputs,
      keep: isKept,
      warningCount: this.warnings.length,
    };
    const { outputs: results, warnings } = await this.backend.call('run', request, options);
    this.#addWarnings(warnings);
    return Object.fromEntries(
      results.map((result, index) => [
        names[index],
        result && 'kept' in result ? new Kept(this.backend, result) : result,
      ]),
    );
  }

  /** Records the statistics of every step, then runs again to time them warm. */
  async trace(feeds: Feeds = {}, options: TraceOptions = {}): Promise<Trace> {
    const program = this.id();
    checkOptions('trace', options, ['fused', 'warm', 'signal', 'onProgress']);
    const fused = checkFlag('fused', options.fused);
    const request = {
      program,
      feeds: packFeeds(feeds, this.#inputTable),
      fused,
      warm: checkFlag('warm', options.warm, true),
      outputCount: this.#outputNames.length,
      warningCount: this.warnings.length,
    };
    const { id, description, outputs, warnings } = await this.backend.call('trace', request, options);
    this.#addWarnings(warnings);
    const named = Object.fromEntries(outputs.map((output, index) => [this.#outputNames[index], output]));
    return new Trace(this.backend, id, { ...description, fused, outputs: named }, this.#onnxName);
  }

  /** Runs that overlap may bring the same news. */
  #addWarnings(warnings: string[]): void {
    for (const warning of warnings) if (!this.warnings.includes(warning)) this.warnings.push(warning);
  }
}

function nameResolver(renames: Record<string, string>): (what: string, name: unknown) => string {
  let originals: Map<unknown, string> | undefined;
  return (what, name) => {
    originals ??= new Map(Object.entries(renames).map(([original, respelled]) => [respelled, original]));
    return originals.get(name) ?? checkText(what, name);
  };
}
