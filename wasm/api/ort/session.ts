import { refuse } from '../checks.ts';
import { configure, isStarted, runsInWorker } from '../configuration.ts';
import { elementTypes } from '../elements.ts';
import { invalidInput, quote } from '../errors.ts';
import type { Kept } from '../kept.ts';
import { load } from '../loading/load.ts';
import { checkBytes } from '../loading/sources.ts';
import type { Model } from '../model.ts';
import type { Program } from '../program.ts';
import type { ElementType, ModelSource, Tensor as PlainTensor, Value, ValueInfo } from '../types.ts';
import { env } from './env.ts';
import { boundResidents } from './residents.ts';
import { Tensor } from './tensor.ts';

/* eslint-disable-next-line @typescript-eslint/no-namespace -- callers write `InferenceSession.SessionOptions` */
export declare namespace InferenceSession {
  /** Other options, `executionProviders` among them, are accepted and have no effect. */
  interface SessionOptions {
    freeDimensionOverrides?: Readonly<Record<string, number>>;
    externalData?: readonly (string | { path: string; data: ModelSource })[];
    graphOptimizationLevel?: 'disabled' | 'basic' | 'extended' | 'layout' | 'all';
    intraOpNumThreads?: number;
    [option: string]: unknown;
  }
  type RunOptions = Record<string, unknown>;
  type FeedsType = Readonly<Record<string, Tensor | PlainTensor>>;
  /** A tensor is filled in place. */
  type FetchesType = readonly string[] | Readonly<Record<string, Tensor | null>>;
  type OnnxValueMapType = Record<string, Tensor>;
  type ReturnType = OnnxValueMapType;
  type ValueMetadata =
    | { name: string; isTensor: true; type: ElementType; shape: readonly (number | string)[] }
    | { name: string; isTensor: false };
}

function metadataOf({ name, type, dims }: ValueInfo, sizes: Record<string, number>): InferenceSession.ValueMetadata {
  if (!elementTypes.includes(type as ElementType)) return { name, isTensor: false };
  const shape = (dims ?? []).map((dim) =>
    typeof dim === 'string' && Object.hasOwn(sizes, dim) ? sizes[dim] : (dim ?? ''),
  );
  return { name, isTensor: true, type: type as ElementType, shape };
}

/** Sequences and maps, which onnxruntime-web cannot return at all, come as the main API gives them. */
function wrap(value: Value): unknown {
  if (Array.isArray(value)) return value.map(wrap);
  return value === null || value instanceof Map ? value : Tensor.ofOutput(value);
}

function fill(target: Tensor, output: Tensor, name: string): Tensor {
  if (target.type !== output.type || target.size !== output.size) {
    throw invalidInput(
      `output ${quote(name)} is ${output.type}[${output.dims.join(', ')}], which the tensor given for it cannot hold`,
    );
  }
  if (Array.isArray(target.data)) Object.assign(target.data, output.data);
  else (target.data as Uint8Array).set(output.data as Uint8Array);
  return target;
}

function partOf(buffer: unknown, offset: number, length?: number): Uint8Array {
  const bytes = checkBytes('the model', buffer);
  const part = bytes.subarray(offset, length === undefined ? undefined : offset + length);
  if (offset >= 0 && part.length === (length ?? bytes.length - offset)) return part;
  throw invalidInput(`the offset and length are not within the buffer of ${String(bytes.length)} bytes`);
}

export class InferenceSession {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly outputMetadata: readonly InferenceSession.ValueMetadata[];
  /** transformers.js releases a session through this. */
  readonly handler = { dispose: () => this.release() };
  readonly #program: Program;
  /** Outputs that the caller has fed back without reading them. */
  readonly #fedBack = new Set<string>();

  private constructor(model: Model, program: Program, sizes: Record<string, number>) {
    this.#program = program;
    this.inputMetadata = model.inputs.map((info) => metadataOf(info, sizes));
    this.outputMetadata = model.outputs.map((info) => metadataOf(info, sizes));
    this.inputNames = model.inputs.map(({ name }) => name);
    this.outputNames = model.outputs.map(({ name }) => name);
  }

  static create(source: ModelSource, options?: InferenceSession.SessionOptions): Promise<InferenceSession>;
  static create(
    buffer: ArrayBuffer,
    offset: number,
    length?: number,
    options?: InferenceSession.SessionOptions,
  ): Promise<InferenceSession>;
  static async create(source: ModelSource, ...rest: unknown[]): Promise<InferenceSession> {
    const [offset, length] = rest.filter((argument) => typeof argument === 'number');
    const options = (rest.find((argument) => typeof argument === 'object') ?? {}) as InferenceSession.SessionOptions;
    if (env.wasm.proxy && !isStarted()) configure({ worker: true });
    const externalData = (options.externalData ?? []).map((file) =>
      typeof file === 'string' ? [file, file] : [file.path, file.data],
    );
    const model = await load(typeof rest[0] === 'number' ? partOf(source, offset, length) : source, {
      externalData: Object.fromEntries(externalData) as Record<string, ModelSource>,
    });
    try {
      // An override of a symbol that the model lacks is no error in onnxruntime.
      const symbols = model.inputs.flatMap(({ dims }) => dims ?? []);
      const dims = Object.fromEntries(
        Object.entries(options.freeDimensionOverrides ?? {}).filter(([name]) => symbols.includes(name)),
      );
      const threads = [options.intraOpNumThreads, env.wasm.numThreads].find(
        (count) => count !== undefined && count >= 1,
      );
      const optimize = options.graphOptimizationLevel !== 'disabled';
      return new InferenceSession(
        model,
        await model.convert({ dims, optimize, threads: threads && Math.floor(threads) }),
        dims,
      );
    } finally {
      model.dispose();
    }
  }

  run(feeds: InferenceSession.FeedsType, options?: InferenceSession.RunOptions): Promise<InferenceSession.ReturnType>;
  run(
    feeds: InferenceSession.FeedsType,
    fetches: InferenceSession.FetchesType,
    options?: InferenceSession.RunOptions,
  ): Promise<InferenceSession.ReturnType>;
  async run(feeds: InferenceSession.FeedsType, fetches?: object): Promise<InferenceSession.ReturnType> {
    if (Object(feeds) !== feeds) refuse('feeds', 'a record by input name', feeds);
    const wanted = this.#wanted(fetches ?? {});
    const plain = Object.entries(feeds).map(
      ([name, value]) => [name, value instanceof Tensor ? value.asFeed() : value] as const,
    );
    // `data` cannot wait for a worker.
    const keep = runsInWorker() ? [] : [...this.#fedBack].filter((name) => wanted.has(name));
    const outputs = await this.#program.run<Value>(Object.fromEntries(plain), { keep });
    const results = Array.from(wanted, ([name, target]): [string, Tensor] => {
      const output = outputs[name];
      if (output === null || !('type' in output)) return [name, wrap(output) as Tensor];
      const result = Tensor.ofOutput(output as PlainTensor | Kept, { name, fedBack: this.#fedBack });
      return [name, target ? fill(target, result, name) : result];
    });
    if (keep.length > 0) await boundResidents();
    return Object.fromEntries(results);
  }

  release(): Promise<void> {
    this.#program.dispose();
    return Promise.resolve();
  }

  /** The second argument of `run` is the fetches if it is a list or names an output, and otherwise the options. */
  #wanted(fetches: object): Map<string, Tensor | null> {
    const given = Array.isArray(fetches)
      ? (fetches as string[]).map((name) => [name, null] as const)
      : Object.entries(fetches);
    const named = (given as [string, Tensor | null][]).filter(([name]) => this.outputNames.includes(name));
    if (Array.isArray(fetches) && (named.length < given.length || named.length === 0)) {
      throw invalidInput(
        `cannot fetch ${JSON.stringify(fetches)}; the outputs are ${this.outputNames.map(quote).join(', ')}`,
      );
    }
    return new Map(named.length > 0 ? named : this.outputNames.map((name) => [name, null]));
  }
}
