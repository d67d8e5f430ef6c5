// The engine as the handler behind an InferenceSession.
import { configure, isStarted, runsInWorker } from '../configuration.ts';
import { elementTypes } from '../elements.ts';
import { holdsThread } from '../engine/time-slices.ts';
import { invalidInput, OnnxLensError, quote } from '../errors.ts';
import { Kept } from '../kept.ts';
import { load } from '../loading/load.ts';
import type { Model } from '../model.ts';
import type { Program } from '../program.ts';
import { rememberIdentity, runMethodsUnproxied } from '../proxies.ts';
import type { ElementType, Feeds, ModelSource, RunOptions, Tensor as PlainTensor, Value, ValueInfo } from '../types.ts';
import { type InferenceSessionHandler, noAdapters, type SessionHandler } from './backends.ts';
import { env } from './env.ts';
import { feedBack, followOutput, ordinaryProperty, residentProperty } from './outputs.ts';
import { Profile } from './profile.ts';
import { boundResidents } from './residents.ts';
import type { InferenceSession } from './session.ts';
import { checkSessionOptions, convertOptionsOf, externalDataOf, logsDetails } from './session-options.ts';
import { OrtTensor, type Tensor } from './tensor.ts';
import { presented } from './tensor-data.ts';

function metadataOf({ name, type, dims }: ValueInfo, sizes: Record<string, number>): InferenceSession.ValueMetadata {
  if (!elementTypes.includes(type as ElementType)) return { name, isTensor: false };
  const shape = (dims ?? []).map((dim) =>
    typeof dim === 'string' && Object.hasOwn(sizes, dim) ? sizes[dim] : (dim ?? ''),
  );
  return { name, isTensor: true, type: type as Tensor.Type, shape };
}

function feedOf(value: unknown): unknown {
  if (value instanceof OrtTensor) return feedBack(value) ?? value;
  if (typeof value !== 'object' || value === null || 'data' in value || !('cpuData' in value)) return value;
  // This is what structured cloning leaves of one of onnxruntime's own tensors.
  return { ...value, data: value.cpuData };
}

/** Sequences and maps, which onnxruntime-web cannot return at all, come as the main API gives them. */
function wrap(value: Value | Kept): unknown {
  if (Array.isArray(value)) return value.map(wrap);
  if (value === null || value instanceof Map) return value;
  const cpuData = value instanceof Kept ? residentProperty : ordinaryProperty(presented(value.type, value.data));
  return OrtTensor.ofOutput(value.type, value.dims, cpuData);
}

function fill(target: PlainTensor, output: PlainTensor, name: string): PlainTensor {
  if (target.type !== output.type || target.data.length !== output.data.length) {
    throw invalidInput(
      `output ${quote(name)} is ${output.type}[${output.dims.join(', ')}], which the tensor given for it cannot hold`,
    );
  }
  if (Array.isArray(target.data)) Object.assign(target.data, output.data);
  else (presented(target.type, target.data) as Uint8Array).set(output.data as Uint8Array);
  return target;
}

export class EngineHandler implements InferenceSessionHandler {
  static {
    runMethodsUnproxied(this);
  }

  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly outputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly #program: Program;
  readonly #saveProfile: (json: string) => void;
  /** The outputs to leave inside the engine. */
  readonly #fedBack = new Set<string>();
  #profile: Profile | undefined;

  private constructor(
    model: Model,
    program: Program,
    sizes: Record<string, number>,
    saveProfile: (json: string) => void,
  ) {
    rememberIdentity(this);
    this.#program = program;
    this.#saveProfile = saveProfile;
    this.inputMetadata = model.inputs.map((info) => metadataOf(info, sizes));
    this.outputMetadata = model.outputs.map((info) => metadataOf(info, sizes));
    this.inputNames = model.inputs.map(({ name }) => name);
    this.outputNames = model.outputs.map(({ name }) => name);
  }

  static async create(
    source: ModelSource,
    options: InferenceSession.SessionOptions,
    saveProfile: (json: string) => void,
  ): Promise<EngineHandler> {
    checkSessionOptions(options);
    if (env.wasm.proxy && !isStarted()) configure({ worker: true });
    const model = await load(source, { externalData: externalDataOf(options) });
    try {
      const convertOptions = await convertOptionsOf(options, model);
      const program = await model.convert(convertOptions);
      if (logsDetails(options)) for (const warning of program.warnings) console.info(`onnxlens: ${warning}`);
      const handler = new EngineHandler(model, program, convertOptions.dims ?? {}, saveProfile);
      if (options.enableProfiling) handler.startProfiling();
      return handler;
    } finally {
      model.dispose();
    }
  }

  async run(
    feeds: SessionHandler.FeedsType,
    fetches: SessionHandler.FetchesType,
    options?: InferenceSession.RunOptions,
  ): Promise<SessionHandler.ReturnType> {
    if (options?.activeLoraAdapters?.length) throw noAdapters();
    const stopIfTerminated =
      options &&
      (() => {
        if (options.terminate) throw new OnnxLensError('aborted', 'the run was stopped by its terminate option');
      });
    stopIfTerminated?.();
    const plain = Object.fromEntries(Object.entries(feeds).map(([name, value]) => [name, feedOf(value)])) as Feeds;
    // `data` cannot wait for a worker.
    const keep = runsInWorker() ? [] : [...this.#fedBack].filter((name) => fetches[name] === null);
    // onnxruntime blocks, and callers lean on it: they start a run for each frame of sound as it arrives, with the state
    // that the last one left. Only a run with options pauses, since `terminate` may be set meanwhile.
    const runOptions = { keep, onProgress: stopIfTerminated, [holdsThread]: !options };
    const outputs = this.#profile
      ? await this.#runProfiled(this.#profile, plain, stopIfTerminated)
      : await this.#program.run<Value>(plain, runOptions);
    const results = Object.entries(fetches).map(([name, target]) => {
      const output = outputs[name] as Value | Kept;
      const result = wrap(output);
      if (!(result instanceof OrtTensor)) return [name, result] as const;
      followOutput(result, name, this.#fedBack, output instanceof Kept ? output : undefined);
      return [name, target ? fill(target, result, name) : result] as const;
    });
    if (keep.length > 0) await boundResidents();
    return Object.fromEntries(results) as SessionHandler.ReturnType;
  }

  startProfiling(): void {
    this.#profile ??= new Profile();
  }

  endProfiling(): void {
    const profile = this.#profile;
    this.#profile = undefined;
    if (profile) this.#saveProfile(String(profile));
  }

  dispose(): Promise<void> {
    return new Promise((resolve) => {
      this.#program.dispose();
      this.endProfiling();
      resolve();
    });
  }

  async #runProfiled(profile: Profile, feeds: Feeds, onProgress: RunOptions['onProgress']) {
    const start = performance.now();
    const trace = await this.#program.trace(feeds, { fused: true, warm: false, onProgress });
    profile.addRun(start, trace.steps);
    trace.dispose();
    return trace.outputs;
  }
}
