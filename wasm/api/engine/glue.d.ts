// The build fills `#glue` in from what Emscripten wrote.

/** The names of the builds that were linked: all four, unless the build was a quick one. */
export const linkedBuilds: readonly string[];

export function createBindings(options: {
  wasmMemory: WebAssembly.Memory;
  instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): void;
}): Promise<Record<string, unknown>>;
