import { createBindings } from '#glue';
import { type ErrorCode, messageOf, OnnxLensError } from '../errors.ts';
import { type Bindings, textOf } from './bindings.ts';
import type { CompiledEngine } from './builds.ts';
import { hostText } from './host-text.ts';
import { keepsLoadsInPlace } from './simd-support.ts';
import { ThreadStarter } from './threads.ts';

export interface Engine {
  bindings: Bindings;
  threads: ThreadStarter;
}

type Method = (this: unknown, ...args: unknown[]) => unknown;

/** In pages of 64 KiB; wasm/CMakeLists.txt links for this. */
const initialPages = 256;

function createMemory(shared: boolean): WebAssembly.Memory {
  // A phone may refuse to reserve the address space for 4 GB.
  for (let maximum = 65536; ; maximum /= 2) {
    try {
      return new WebAssembly.Memory({ initial: initialPages, maximum, shared });
    } catch (cause) {
      if (maximum === initialPages)
        throw new OnnxLensError('out-of-memory', `no memory for the engine: ${messageOf(cause)}`, { cause });
    }
  }
}

/** Embind copies a string to whatever address `malloc` returns, which for 0 would overwrite the engine's own data. */
function withCheckedMalloc({ exports }: WebAssembly.Instance): WebAssembly.Instance {
  const malloc = (bytes: number) => {
    const address = (exports.malloc as (bytes: number) => number)(bytes);
    if (address === 0)
      throw new OnnxLensError(
        'out-of-memory',
        `the engine's memory has no room for a string of ${String(bytes)} bytes`,
      );
    return address;
  };
  return { exports: { ...exports, malloc } };
}

/** Which instructions go wrong there is not known, so only the version can be checked. */
function warnOfFaultySimd(): void {
  const agent = (globalThis as { navigator?: Partial<Navigator> }).navigator?.userAgent ?? '';
  if (/ OS 16_(4(_\d)?|5) like Mac/.test(agent))
    console.warn('onnxlens: results may be wrong, as WebAssembly SIMD is reported to be faulty on iOS before 16.5.1');
}

export async function instantiate(compiled: CompiledEngine): Promise<Engine> {
  warnOfFaultySimd();
  const wasmMemory = createMemory(compiled.threaded);
  const exported = await new Promise<Record<string, unknown>>((resolve, reject) => {
    const unfit = (cause: unknown) => {
      reject(
        new OnnxLensError('io', `the wasm file is not of this version of onnxlens: ${messageOf(cause)}`, { cause }),
      );
    };
    createBindings({
      wasmMemory,
      instantiateWasm: (imports, done) =>
        void WebAssembly.instantiate(compiled.module, imports).then(withCheckedMalloc).then(done).catch(unfit),
    }).then(resolve, unfit);
  });

  // A JavaScript exception must not unwind through wasm, so an error waits here until the call has returned.
  let pending: OnnxLensError | undefined;
  const throwPendingAfter = (owner: Record<string, unknown>) => {
    for (const [name, method] of Object.entries(owner)) {
      if (typeof method !== 'function') continue;
      if (/^[A-Z]/.test(name)) throwPendingAfter(method.prototype as Record<string, unknown>);
      else {
        owner[name] = function (this: unknown, ...args: unknown[]) {
          const result = (method as Method).apply(this, args);
          if (!pending) return result;
          const error = pending;
          pending = undefined;
          throw error;
        };
      }
    }
  };
  throwPendingAfter(exported);

  const bindings = Object.assign(exported, { memory: wasmMemory }) as unknown as Bindings;
  const threads = new ThreadStarter(compiled, wasmMemory);
  bindings.connect({
    ...hostText,
    fail(code, message, node) {
      pending = new OnnxLensError(textOf(code) as ErrorCode, textOf(message), { node: textOf(node) });
    },
    startThread: (thread, stackTop) => {
      threads.start(thread, stackTop);
    },
  });
  if (compiled.simd === 'wide' && !bindings.usesRelaxedSimd())
    throw new OnnxLensError('unsupported', 'wide SIMD is not available: the wasm file that was given is a plain build');
  if (!keepsLoadsInPlace()) bindings.useShortTiles();
  if (compiled.simd !== 'auto') bindings.setWideTiles(compiled.simd === 'wide');
  return { bindings, threads };
}
