// The host's half of wasm/bindings/threads.cpp.
import { host } from '#host';
import type { Port } from '../host/host.ts';
import type { CompiledEngine } from './builds.ts';

export interface ThreadStart {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  thread: number;
  stackTop: number;
}

/** Nothing waits for a thread. While it starts, and if it never does, the others do its share. */
export class ThreadStarter {
  /** How many are on their way. A browser starts a worker only while its parent's event loop turns. */
  starting = 0;
  readonly #compiled: CompiledEngine;
  readonly #memory: WebAssembly.Memory;

  constructor(compiled: CompiledEngine, memory: WebAssembly.Memory) {
    this.#compiled = compiled;
    this.#memory = memory;
  }

  get possible(): boolean {
    return this.#compiled.threaded;
  }

  /** The threads for a program that asks for `wanted`, or does not say. */
  count(wanted?: number): number {
    const { threaded, maxThreads } = this.#compiled;
    if (!threaded) return 1;
    const cores = host.cores();
    // Past two, half of the cores are usually hyperthreads or slow ones.
    const usual = maxThreads !== undefined || cores <= 2 ? cores : Math.min(Math.ceil(cores / 2), 8);
    return Math.min(wanted ?? usual, maxThreads ?? cores);
  }

  start(thread: number, stackTop: number): void {
    const warn = (reason: unknown) => {
      console.warn('onnxlens: a thread did not start, so runs are slower:', reason);
    };
    try {
      const worker = host.spawn(this.#compiled.workerScript);
      worker.post({ module: this.#compiled.module, memory: this.#memory, thread, stackTop } satisfies ThreadStart);
      this.starting++;
      worker.onMessage(() => this.starting--);
      worker.onFailure((reason) => {
        this.starting--;
        warn(reason);
      });
    } catch (error) {
      warn(error);
    }
  }
}

/** In a worker. It returns only if a task traps; the other threads then go on without this one. */
export function serveAsThread(parent: Port, { module, memory, thread, stackTop }: ThreadStart): void {
  const imports: Record<string, WebAssembly.ModuleImports> = {};
  for (const { module: scope, name, kind } of WebAssembly.Module.imports(module)) {
    const refuse = () => {
      throw new Error(`a task called ${name}, which only the main thread has`);
    };
    (imports[scope] ??= {})[name] = kind === 'memory' ? memory : refuse;
  }
  // The C library's locks read the clock.
  imports.env.emscripten_get_now = () => performance.now();
  const exports = new WebAssembly.Instance(module, imports).exports as Record<string, (...args: number[]) => void>;
  exports._emscripten_stack_restore(stackTop);
  parent.post('started');
  try {
    exports.onnxlens_serve(thread, stackTop);
  } catch (error) {
    exports.onnxlens_abandon_task();
    console.warn('onnxlens: a thread failed:', error);
  }
}
