import { checkChoice, checkFlag, checkInteger, checkOptions, checkText, refuse, tagOf } from './checks.ts';
import type { Backend } from './engine/backend.ts';
import type { Settings } from './engine/builds.ts';
import { startBackend } from './engine/start.ts';
import { invalidInput } from './errors.ts';
import { checkLimits } from './limits.ts';
import type { Configuration, EngineInfo } from './types.ts';

let settings: Settings = { simd: 'auto', worker: false };
const limits: Record<string, number> = {};
let starting: Promise<Backend> | undefined;
let started: Backend | undefined;

/** Optional. Call it before the first `load`; only `limits` can change later. */
export function configure(configuration: Configuration): void {
  checkOptions('configure', configuration, ['simd', 'maxThreads', 'wasmUrl', 'wasmModule', 'worker', 'limits']);
  const { simd, maxThreads, wasmUrl, wasmModule, worker } = { ...settings, ...configuration };
  if (wasmModule !== undefined && tagOf(wasmModule) !== 'WebAssembly.Module')
    refuse('wasmModule', 'a compiled WebAssembly.Module', wasmModule);
  const next: Settings = {
    simd: checkChoice('simd', (simd as unknown) ?? 'auto', ['auto', 'plain', 'relaxed', 'wide']),
    maxThreads: maxThreads === undefined ? undefined : checkInteger('maxThreads', maxThreads, 1),
    wasmUrl: wasmUrl === undefined ? undefined : wasmUrl instanceof URL ? wasmUrl.href : checkText('wasmUrl', wasmUrl),
    wasmModule,
    worker: checkFlag('worker', worker),
  };
  const changed = checkLimits(configuration.limits ?? {});
  const late = (Object.keys(next) as (keyof Settings)[]).find((name) => next[name] !== settings[name]);
  if (starting && late) throw invalidInput(`${late} can be configured only before the first load`);
  settings = next;
  Object.assign(limits, changed);
  // If the worker has died, the next call says so.
  started?.call('setLimits', limits).catch(() => undefined);
}

export const isStarted = () => starting !== undefined;
export const runsInWorker = () => settings.worker;

/** The one engine, started at the first call. After a failure the next call tries again, perhaps with new settings. */
export function getBackend(): Promise<Backend> {
  starting ??= startBackend(settings).then(
    async (backend) => {
      started = backend;
      await backend.call('setLimits', limits);
      return backend;
    },
    (error: unknown) => {
      starting = undefined;
      throw error;
    },
  );
  return starting;
}

/** Which build is in use and how much memory it holds. Starts the engine if nothing else has. */
export async function engineInfo(): Promise<EngineInfo> {
  return { ...(await (await getBackend()).call('info', undefined)), worker: settings.worker };
}
