import { type Backend, callService } from './backend.ts';
import { compileEngine, type Settings } from './builds.ts';
import { instantiate } from './instantiate.ts';
import { startRemote } from './remote.ts';
import { Service } from './service.ts';

/** Starts the engine on this thread or in a worker. */
export async function startBackend(settings: Settings): Promise<Backend> {
  const compiled = await compileEngine(settings);
  if (settings.worker) return startRemote(compiled);
  const service = new Service(await instantiate(compiled));
  return { local: service, call: (method, request, control) => callService(service, method, request, control) };
}
