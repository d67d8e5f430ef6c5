// The calling side of `configure({ worker: true })`; worker.ts is the other.
import { host } from '#host';
import { abortable, throwIfAborted } from '../abort.ts';
import { type ErrorCode, messageOf, OnnxLensError, withinMemory } from '../errors.ts';
import type { Backend, Method } from './backend.ts';
import type { CompiledEngine } from './builds.ts';
import type { Control } from './service.ts';

export type Request =
  { id: number; method: Method | 'start'; request: unknown; reportsProgress: boolean } | { id: number; abort: true };

export type Reply =
  | { id: number; result: unknown }
  | { id: number; progress: { done: number; total: number } }
  | { id: number; error: { code?: ErrorCode; message: string; node?: string } };

interface Waiting {
  resolve(result: never): void;
  reject(error: unknown): void;
  onProgress: Control['onProgress'];
}

/** A list of buffers to transfer takes time in the square of its length, so small ones are cloned. */
export const isWorthTransfer = (view: ArrayBufferView) => view.byteLength >= 1 << 16;

/** Cloning a view would copy its whole buffer, twice. So each is copied here, and the copy is transferred. */
function copyViews(value: unknown, transfer: ArrayBuffer[]): unknown {
  if (ArrayBuffer.isView(value)) {
    // One whose buffer is gone is empty, and cannot be sliced.
    if (value.byteLength === 0) return new Uint8Array();
    // A Buffer's own `slice` does not copy.
    const copy = withinMemory('a copy to give to the worker', () => Uint8Array.prototype.slice.call(value));
    if (isWorthTransfer(copy)) transfer.push(copy.buffer);
    return copy;
  }
  if (Array.isArray(value)) return value.map((item) => copyViews(item, transfer));
  if (value === null || typeof value !== 'object' || value instanceof WebAssembly.Module) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copyViews(item, transfer)]));
}

/** The trace or kept values in a result, which must be freed if its caller has given up. */
function objectsIn(result: unknown): number[] {
  const { outputs } = Object(result) as { outputs?: unknown };
  const parts = [result, outputs].flat() as ({ id?: number; kept?: number } | null | undefined)[];
  return parts.flatMap((part) => part?.id ?? part?.kept ?? []);
}

function workerFailure(cause: unknown): OnnxLensError {
  return new OnnxLensError('io', `the engine's worker failed: ${messageOf(cause)}`, { cause });
}

export async function startRemote(compiled: CompiledEngine): Promise<Backend> {
  const worker = await Promise.resolve(compiled.workerScript)
    .then((script) => host.spawn(script))
    .catch((cause: unknown) => {
      throw workerFailure(cause);
    });
  const waiting = new Map<number, Waiting>();
  let nextId = 0;
  let failure: OnnxLensError | undefined;

  worker.onMessage((reply: Reply) => {
    const caller = waiting.get(reply.id);
    if ('result' in reply) {
      if (caller) caller.resolve(reply.result as never);
      else for (const id of objectsIn(reply.result)) call('release', id).catch(() => undefined);
    } else if ('error' in reply) {
      const { code, message, node } = reply.error;
      caller?.reject(code ? new OnnxLensError(code, message, { node }) : new Error(message));
    } else {
      try {
        caller?.onProgress?.(reply.progress);
      } catch (error) {
        caller?.reject(error);
      }
    }
  });
  worker.onFailure((reason) => {
    failure = workerFailure(reason);
    for (const caller of waiting.values()) caller.reject(failure);
  });

  async function call(
    method: Method | 'start',
    request: unknown,
    { signal, onProgress }: Control = {},
  ): Promise<never> {
    if (failure) throw failure;
    throwIfAborted(signal);
    const id = nextId++;
    const transfer: ArrayBuffer[] = [];
    worker.post(
      { id, method, request: copyViews(request, transfer), reportsProgress: Boolean(onProgress) } satisfies Request,
      transfer,
    );
    worker.keepAlive(true);
    try {
      return await abortable(
        new Promise<never>((resolve, reject) => waiting.set(id, { resolve, reject, onProgress })),
        signal,
      );
    } catch (error) {
      worker.post({ id, abort: true } satisfies Request);
      throw error;
    } finally {
      waiting.delete(id);
      worker.keepAlive(waiting.size > 0);
    }
  }

  await call('start', compiled);
  return { call };
}
