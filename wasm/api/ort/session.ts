// onnxruntime's InferenceSession: it sorts out the overloaded arguments, and a handler does the work.
import { checkList, refuse, tagOf } from '../checks.ts';
import { invalidInput, quote } from '../errors.ts';
import { checkBytes } from '../loading/sources.ts';
import type { ModelSource, Tensor as PlainTensor } from '../types.ts';
import { chooseBackend, type InferenceSessionHandler, LoraAdapter, type SessionHandler } from './backends.ts';
import { EngineHandler } from './engine-handler.ts';
import { type OnnxModelOptions, providerNames } from './session-options.ts';
import { Tensor } from './tensor.ts';

/** With `unknown`, a value whose type is an interface could not be passed. */
/* eslint-disable-next-line @typescript-eslint/no-explicit-any */
type OtherOptions = Record<string, any>;
type Provider<Name extends string> = { readonly name: Name } & OtherOptions;

/* eslint-disable-next-line @typescript-eslint/no-namespace -- callers write `InferenceSession.SessionOptions` */
export declare namespace InferenceSession {
  type OnnxValueMapType = Record<string, Tensor>;
  type NullableOnnxValueMapType = Readonly<Record<string, Tensor | null>>;
  type FeedsType = Readonly<OnnxValueMapType>;
  /** A tensor is filled in place. */
  type FetchesType = readonly string[] | NullableOnnxValueMapType;
  type ReturnType = OnnxValueMapType;

  interface SessionOptions extends OnnxModelOptions, OtherOptions {
    /** Every model runs on the CPU, unless this names a backend that `registerBackend` was given. */
    executionProviders?: readonly ExecutionProviderConfig[];
    freeDimensionOverrides?: Readonly<Record<string, number>>;
    /** Only `disabled` differs from the default. */
    graphOptimizationLevel?: 'disabled' | 'basic' | 'extended' | 'layout' | 'all';
    intraOpNumThreads?: number;
    enableProfiling?: boolean;
    profileFilePrefix?: string;
    logSeverityLevel?: 0 | 1 | 2 | 3 | 4;
    extra?: Record<string, unknown>;
    executionMode?: 'sequential' | 'parallel';
    optimizedModelFilePath?: string;
    preferredOutputLocation?: Tensor.DataLocation | Readonly<Record<string, Tensor.DataLocation>>;
    epContextDataRead?: { callback: (name: string) => Uint8Array; maxDataSize: number };
  }

  interface RunOptions extends OtherOptions {
    /** Stops the run between two operators. It can also be set while the run is under way. */
    terminate?: boolean;
    activeLoraAdapters?: readonly LoraAdapter[];
    tag?: string;
    logSeverityLevel?: 0 | 1 | 2 | 3 | 4;
    extra?: Record<string, unknown>;
  }

  interface ExecutionProviderOptionMap {
    cpu: CpuExecutionProviderOption;
    wasm: WebAssemblyExecutionProviderOption;
    webgl: WebGLExecutionProviderOption;
    webgpu: WebGpuExecutionProviderOption;
    webnn: WebNNExecutionProviderOption;
    coreml: CoreMLExecutionProviderOption;
    cuda: CudaExecutionProviderOption;
    dml: DmlExecutionProviderOption;
    nnapi: NnapiExecutionProviderOption;
    qnn: QnnExecutionProviderOption;
    tensorrt: TensorRtExecutionProviderOption;
    xnnpack: XnnpackExecutionProviderOption;
  }
  type ExecutionProviderName = keyof ExecutionProviderOptionMap;
  type ExecutionProviderOption = Provider<string>;
  type ExecutionProviderConfig = ExecutionProviderOption | string;
  type CpuExecutionProviderOption = Provider<'cpu'>;
  type WebAssemblyExecutionProviderOption = Provider<'wasm'>;
  type WebGLExecutionProviderOption = Provider<'webgl'>;
  type WebGpuExecutionProviderOption = Provider<'webgpu'>;
  type CoreMLExecutionProviderOption = Provider<'coreml'>;
  type CudaExecutionProviderOption = Provider<'cuda'>;
  type DmlExecutionProviderOption = Provider<'dml'>;
  type NnapiExecutionProviderOption = Provider<'nnapi'>;
  type QnnExecutionProviderOption = Provider<'qnn'>;
  type TensorRtExecutionProviderOption = Provider<'tensorrt'>;
  type XnnpackExecutionProviderOption = Provider<'xnnpack'>;
  type WebNNExecutionProviderName = Provider<'webnn'>;
  type WebNNExecutionProviderOption = WebNNExecutionProviderName & WebNNContextOptions;
  type WebNNOptionsWithoutMLContext = WebNNExecutionProviderOption;
  type WebNNOptionsWithMLContext = WebNNExecutionProviderOption;
  type WebNNOptionsWebGpu = WebNNExecutionProviderOption;
  interface WebNNContextOptions {
    deviceType?: 'cpu' | 'gpu' | 'npu';
    numThreads?: number;
    powerPreference?: 'default' | 'low-power' | 'high-performance';
  }

  interface ValueMetadataBase {
    readonly name: string;
  }
  interface NonTensorValueMetadata extends ValueMetadataBase {
    readonly isTensor: false;
  }
  interface TensorValueMetadata extends ValueMetadataBase {
    readonly isTensor: true;
    readonly type: Tensor.Type;
    readonly shape: readonly (number | string)[];
  }
  type ValueMetadata = TensorValueMetadata | NonTensorValueMetadata;
}

/** The main API's tensors can be fed too. */
export type AnyFeeds = Readonly<Record<string, Tensor | PlainTensor>>;

function checkObject(what: string, value: unknown): OtherOptions {
  return typeof value === 'object' && value !== null ? value : refuse(what, 'an object', value);
}

function partOf(buffer: unknown, offset: number, length?: number): Uint8Array {
  const bytes = checkBytes('the model', buffer);
  const part = bytes.subarray(offset, length === undefined ? undefined : offset + length);
  if (offset >= 0 && part.length === (length ?? bytes.length - offset)) return part;
  throw invalidInput(`the offset and length are not within the buffer of ${String(bytes.length)} bytes`);
}

/** The second argument of `run` is the fetches if it is a list, or gives null or a tensor for an output. */
function fetchesIn(argument: OtherOptions, outputNames: readonly string[]): [string, Tensor | null][] {
  if (!Array.isArray(argument)) {
    const isTarget = (value: unknown) => value === null || (typeof value === 'object' && 'dims' in value);
    const named = outputNames.filter((name) => Object.hasOwn(argument, name) && isTarget(argument[name]));
    return named.map((name) => [name, argument[name] as Tensor | null]);
  }
  const names = argument as string[];
  if (names.length > 0 && names.every((name) => outputNames.includes(name))) return names.map((name) => [name, null]);
  throw invalidInput(`cannot fetch ${JSON.stringify(names)}; the outputs are ${outputNames.map(quote).join(', ')}`);
}

/** A registered backend may answer with plain objects. */
function withTensors(results: SessionHandler.ReturnType): InferenceSession.ReturnType {
  const asTensor = (value: PlainTensor) =>
    value instanceof Tensor ? value : new Tensor(value.type, value.data, value.dims);
  return Object.fromEntries(Object.entries(results).map(([name, value]) => [name, asTensor(value)]));
}

export class InferenceSession {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly outputMetadata: readonly InferenceSession.ValueMetadata[];
  /** @internal transformers.js releases a session through this. */
  readonly handler: InferenceSessionHandler;

  protected constructor(handler: InferenceSessionHandler) {
    this.handler = handler;
    this.inputNames = handler.inputNames;
    this.outputNames = handler.outputNames;
    this.inputMetadata = handler.inputMetadata;
    this.outputMetadata = handler.outputMetadata;
  }

  static create(
    source: ModelSource | ArrayBufferLike,
    options?: InferenceSession.SessionOptions,
  ): Promise<InferenceSession>;
  static create(
    buffer: ArrayBufferLike,
    offset: number,
    length?: number,
    options?: InferenceSession.SessionOptions,
  ): Promise<InferenceSession>;
  static async create(source: unknown, ...rest: unknown[]): Promise<InferenceSession> {
    const saveProfile = (json: string) => {
      console.log(json);
    };
    return new InferenceSession(await createHandler(source, rest, saveProfile));
  }

  run(feeds: AnyFeeds, options?: InferenceSession.RunOptions): Promise<InferenceSession.ReturnType>;
  run(
    feeds: AnyFeeds,
    fetches: InferenceSession.FetchesType,
    options?: InferenceSession.RunOptions,
  ): Promise<InferenceSession.ReturnType>;
  async run(feeds: AnyFeeds, second?: object | null, third?: object | null): Promise<InferenceSession.ReturnType> {
    if (tagOf(feeds) !== 'Object' || feeds instanceof Tensor) refuse('feeds', 'a record by input name', feeds);
    if (second instanceof Tensor) throw invalidInput('fetches must be a list or a record by output name, not a Tensor');
    const named = fetchesIn(checkObject('fetches or options', second ?? {}), this.outputNames);
    const givenOptions = third ?? (named.length > 0 ? undefined : second);
    const options: InferenceSession.RunOptions = checkObject('options', givenOptions ?? {});
    const fetches = Object.fromEntries(named.length > 0 ? named : this.outputNames.map((name) => [name, null]));
    const given = feeds as SessionHandler.FeedsType;
    if (this.handler instanceof EngineHandler)
      return this.handler.run(given, fetches, givenOptions ? options : undefined);
    const adapters =
      options.activeLoraAdapters &&
      checkList('activeLoraAdapters', options.activeLoraAdapters, (what, adapter) =>
        adapter instanceof LoraAdapter ? adapter.handler : refuse(what, 'a LoraAdapter', adapter),
      );
    return withTensors(await this.handler.run(given, fetches, options, adapters));
  }

  /** Times each operator of the runs that follow. `enableProfiling` does it from the first run. */
  startProfiling(): void {
    this.handler.startProfiling();
  }

  /** Prints the profile as JSON, as onnxruntime-web does. */
  endProfiling(): void {
    this.handler.endProfiling();
  }

  release(): Promise<void> {
    return this.handler.dispose();
  }
}

export type InferenceSessionFactory = Pick<typeof InferenceSession, 'create'>;

/** @internal `rest` is what follows the model among the arguments of `create`. */
export async function createHandler(
  given: unknown,
  rest: unknown[],
  saveProfile: (json: string, options: InferenceSession.SessionOptions) => void,
): Promise<InferenceSessionHandler> {
  const [offset, length] = rest.filter((argument) => typeof argument === 'number');
  const source = typeof rest[0] === 'number' ? partOf(given, offset, length) : given;
  const options = checkObject(
    'options',
    rest.find((argument) => !['number', 'undefined'].includes(typeof argument)) ?? {},
  );
  const backend = await chooseBackend(providerNames(options));
  if (backend)
    return backend.createInferenceSessionHandler(
      typeof source === 'string' ? source : checkBytes('the model', source),
      options,
    );
  return EngineHandler.create(source as ModelSource, options, (json) => {
    saveProfile(json, options);
  });
}
