// Chooses between the engine and the backends that callers have registered.
import { invalidInput, messageOf, OnnxLensError, quote } from '../errors.ts';
import { warnOnce } from '../warn-once.ts';
import type { InferenceSession } from './session.ts';
import type { Tensor } from './tensor.ts';

/* eslint-disable-next-line @typescript-eslint/no-namespace -- callers write `SessionHandler.FeedsType` */
export declare namespace SessionHandler {
  type FeedsType = Record<string, Tensor>;
  type FetchesType = Record<string, Tensor | null>;
  type ReturnType = Record<string, Tensor>;
}

export interface LoraAdapterHandler {
  dispose(): Promise<void>;
}

export interface InferenceSessionHandler {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly outputMetadata: readonly InferenceSession.ValueMetadata[];
  run(
    feeds: SessionHandler.FeedsType,
    fetches: SessionHandler.FetchesType,
    options: InferenceSession.RunOptions,
    activeLoraAdapters?: readonly LoraAdapterHandler[],
  ): Promise<SessionHandler.ReturnType>;
  startProfiling(): void;
  endProfiling(): void;
  dispose(): Promise<void>;
}

export interface Backend {
  init(backendName: string): Promise<void>;
  createInferenceSessionHandler(
    uriOrBuffer: string | Uint8Array,
    options?: InferenceSession.SessionOptions,
  ): Promise<InferenceSessionHandler>;
  createLoraAdapterHandler?(uriOrBuffer: string | Uint8Array): Promise<LoraAdapterHandler>;
}

interface Registration {
  /** Unset for the engine. */
  backend?: Backend;
  priority: number;
  started?: Promise<void>;
}

/** The engine has the names and the priority of onnxruntime-web's wasm backend. */
const registrations = new Map<string, Registration>([
  ['cpu', { priority: 10 }],
  ['wasm', { priority: 10 }],
]);

/** A backend is used when a session names it, or names none and its priority is the highest. */
export function registerBackend(name: string, backend: Backend, priority: number): void {
  const { init, createInferenceSessionHandler } = Object(backend) as Record<string, unknown>;
  if (typeof init !== 'function' || typeof createInferenceSessionHandler !== 'function')
    throw invalidInput('a backend must have the functions init and createInferenceSessionHandler');
  const present = registrations.get(name);
  if (present?.priority === priority && present.backend !== backend)
    throw invalidInput(`another backend is registered as ${quote(name)} with priority ${String(priority)}`);
  if (!present || present.priority < priority) registrations.set(name, { backend, priority });
}

/** Among equals, the one registered last comes first. A negative priority is used only by name. */
function namesByPriority(): string[] {
  const usable = [...registrations].filter(([, { priority }]) => priority >= 0).reverse();
  return usable.sort(([, first], [, second]) => second.priority - first.priority).map(([name]) => name);
}

/** The first of the providers that starts, or undefined for the engine, which also stands in for unknown ones. */
export async function chooseBackend(providers: readonly string[]): Promise<Backend | undefined> {
  const failures = [];
  for (const name of providers.length > 0 ? providers : namesByPriority()) {
    const registration = registrations.get(name);
    if (!registration) continue;
    if (!registration.backend) return undefined;
    try {
      await (registration.started ??= registration.backend.init(name));
      return registration.backend;
    } catch (error) {
      failures.push(`the backend ${quote(name)} did not start: ${messageOf(error)}`);
      warnOnce(failures[failures.length - 1]);
    }
  }
  if (failures.length === providers.length) throw new OnnxLensError('unsupported', failures.join('; '));
  warnOnce('there is no GPU or WebNN provider, so every model runs on the CPU, whatever executionProviders asks for.');
  return undefined;
}

export const noAdapters = () =>
  new OnnxLensError('unsupported', "LoRA adapters are not supported; merge the adapter into the model's weights");

export class LoraAdapter {
  /** @internal */
  readonly handler: LoraAdapterHandler;

  private constructor(handler: LoraAdapterHandler) {
    this.handler = handler;
  }

  /** The engine has no adapters, so this fails unless a registered backend has them. */
  static async create(uriOrBuffer: string | Uint8Array): Promise<LoraAdapter> {
    const names = namesByPriority().filter(
      (name) => 'createLoraAdapterHandler' in (registrations.get(name)?.backend ?? {}),
    );
    const backend = names.length > 0 ? await chooseBackend(names) : undefined;
    if (!backend?.createLoraAdapterHandler) throw noAdapters();
    return new LoraAdapter(await backend.createLoraAdapterHandler(uriOrBuffer));
  }

  release(): Promise<void> {
    return this.handler.dispose();
  }
}

export type LoraAdapterFactory = Pick<typeof LoraAdapter, 'create'>;
