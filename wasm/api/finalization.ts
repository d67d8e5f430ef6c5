/** Undefined in a Cloudflare Worker dated before May 2025, where only `dispose` frees anything. */
export function registryThatCalls<Held>(cleanUp: (held: Held) => void): FinalizationRegistry<Held> | undefined {
  return 'FinalizationRegistry' in globalThis ? new FinalizationRegistry(cleanUp) : undefined;
}
