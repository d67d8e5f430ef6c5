export interface Env {
  logLevel: string;
  debug?: boolean;
  /** `web` stays unset: callers build the address of onnxruntime's wasm from it. */
  versions: { common: string; web?: string; node?: string };
  /** The rest, `wasmPaths` included, may be set and has no effect. */
  wasm: {
    /** 0 or unset takes the default. */
    numThreads?: number;
    /** Before the first session, this is `configure({ worker: true })`. */
    proxy?: boolean;
    [setting: string]: unknown;
  };
  webgl: Record<string, unknown>;
  webgpu: Record<string, unknown>;
}

export const env: Env = { logLevel: 'warning', versions: { common: '1.31.0' }, wasm: {}, webgl: {}, webgpu: {} };
