import { getBackend } from './configuration.ts';
import type { SupportedOperator } from './types.ts';

/** Every operator that `convert` accepts. Starts the engine if nothing else has. */
export async function supportedOperators(): Promise<SupportedOperator[]> {
  const operators = new Map<string, SupportedOperator>();
  for (const converter of await (await getBackend()).call('operators', undefined)) {
    const key = `${converter.domain}:${converter.op}`;
    const versions = [...(operators.get(key)?.versions ?? []), ...converter.versions].sort((a, b) => a - b);
    operators.set(key, { ...converter, versions });
  }
  return [...operators.values()];
}
