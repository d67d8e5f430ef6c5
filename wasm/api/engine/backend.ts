import type { Control, Service } from './service.ts';

export type Method = keyof Service;

/** The engine as the public classes see it, on this thread or in a worker. A request is read before `call` returns. */
export interface Backend {
  /** The engine itself, if it is on this thread. */
  local?: Service;
  call<Name extends Method>(
    method: Name,
    request: Parameters<Service[Name]>[0],
    control?: Control,
  ): Promise<Awaited<ReturnType<Service[Name]>>>;
}

export async function callService(
  service: Service,
  method: Method,
  request: unknown,
  control: Control = {},
): Promise<never> {
  return await (service[method] as (request: unknown, control: Control) => Promise<never>)(request, control);
}
