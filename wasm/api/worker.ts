// The package's one worker script. Its first message makes it the engine or one of the pool's threads.
import { host } from '#host';
import { callService } from './engine/backend.ts';
import type { CompiledEngine } from './engine/builds.ts';
import { instantiate } from './engine/instantiate.ts';
import { isWorthTransfer, type Reply, type Request } from './engine/remote.ts';
import { Service } from './engine/service.ts';
import { serveAsThread, type ThreadStart } from './engine/threads.ts';
import { messageOf, OnnxLensError } from './errors.ts';

const parent = host.parentPort();
const underWay = new Map<number, AbortController>();
let service: Service;

/** Every array in a result is a fresh copy, so its buffer can be given away. */
function buffersIn(value: unknown): ArrayBuffer[] {
  if (ArrayBuffer.isView(value)) return isWorthTransfer(value) ? [value.buffer as ArrayBuffer] : [];
  if (value === null || typeof value !== 'object') return [];
  return (value instanceof Map ? [...value.values()] : Object.values(value)).flatMap(buffersIn);
}

async function answer({ id, method, request, reportsProgress }: Exclude<Request, { abort: true }>): Promise<void> {
  const controller = new AbortController();
  const onProgress = (progress: { done: number; total: number }) => {
    parent.post({ id, progress } satisfies Reply);
  };
  underWay.set(id, controller);
  try {
    let result: unknown;
    if (method === 'start') service = new Service(await instantiate(request as CompiledEngine));
    else
      result = await callService(service, method, request, {
        signal: controller.signal,
        onProgress: reportsProgress ? onProgress : undefined,
      });
    parent.post({ id, result } satisfies Reply, buffersIn(result));
  } catch (error) {
    const known =
      error instanceof OnnxLensError ? { code: error.code, node: error.node, message: error.message } : undefined;
    parent.post({ id, error: known ?? { message: messageOf(error) } } satisfies Reply);
  } finally {
    underWay.delete(id);
  }
}

parent.onMessage((message: Request | ThreadStart) => {
  if ('thread' in message) serveAsThread(parent, message);
  else if ('abort' in message) underWay.get(message.id)?.abort();
  else void answer(message);
});
