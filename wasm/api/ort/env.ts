import { checkChoice } from '../checks.ts';
import type { GlobalType } from './tensor-types.ts';

/* eslint-disable-next-line @typescript-eslint/no-namespace -- callers write `Env.WebAssemblyFlags` */
export declare namespace Env {
  type WasmPathPrefix = string;
  interface WasmFilePaths {
    wasm?: URL | string;
    mjs?: URL | string;
  }
  type WasmPrefixOrFilePaths = WasmPathPrefix | WasmFilePaths;

  /** Only `numThreads`, `proxy` and `trace` have an effect. The rest is about onnxruntime's own wasm files. */
  interface WebAssemblyFlags {
    /** 0 or unset takes the default. */
    numThreads?: number;
    /** Before the first session, this is `configure({ worker: true })`. */
    proxy?: boolean;
    trace?: boolean;
    simd?: boolean | 'fixed' | 'relaxed';
    initTimeout?: number;
    wasmPaths?: WasmPrefixOrFilePaths;
    wasmBinary?: ArrayBufferLike | Uint8Array;
    [setting: string]: unknown;
  }

  interface WebGLFlags {
    contextId?: 'webgl' | 'webgl2';
    readonly context: GlobalType<'WebGLRenderingContext'>;
    matmulMaxBatchSize?: number;
    textureCacheMode?: 'initializerOnly' | 'full';
    pack?: boolean;
    async?: boolean;
    [setting: string]: unknown;
  }

  interface WebGpuProfilingDataV1TensorMetadata {
    dims: readonly number[];
    dataType: string;
  }
  interface WebGpuProfilingDataV1
    extends
      Record<'kernelId' | 'startTime' | 'endTime', number>,
      Record<'kernelType' | 'kernelName' | 'programName', string>,
      Record<'inputsMetadata' | 'outputsMetadata', readonly WebGpuProfilingDataV1TensorMetadata[]> {
    version: 1;
  }
  type WebGpuProfilingData = WebGpuProfilingDataV1;

  interface WebGpuFlags {
    profilingMode?: 'off' | 'default';
    profiling: { mode?: 'off' | 'default'; ondata?: (data: WebGpuProfilingData) => void };
    powerPreference?: 'low-power' | 'high-performance';
    forceFallbackAdapter?: boolean;
    adapter: GlobalType<'GPUAdapter'>;
    get device(): Promise<GlobalType<'GPUDevice'>>;
    set device(value: GlobalType<'GPUDevice'>);
    validateInputContent?: boolean;
    [setting: string]: unknown;
  }
}

/** In the order of `logSeverityLevel`. */
export const logLevels = ['verbose', 'info', 'warning', 'error', 'fatal'] as const;

export interface Env {
  logLevel?: (typeof logLevels)[number];
  debug?: boolean;
  /** Turns the TRACE functions on. */
  trace?: boolean;
  /** `web` stays unset: callers build the address of onnxruntime's wasm from it. */
  versions: { common: string; web?: string; node?: string; 'react-native'?: string };
  wasm: Env.WebAssemblyFlags;
  webgl: Env.WebGLFlags;
  webgpu: Env.WebGpuFlags;
  [name: string]: unknown;
}

let logLevel: Env['logLevel'] = 'warning';

export const env: Env = {
  get logLevel() {
    return logLevel;
  },
  set logLevel(level) {
    if (level !== undefined) logLevel = checkChoice('env.logLevel', level, logLevels);
  },
  versions: { common: '1.31.0' },
  wasm: {},
  webgl: {} as Env.WebGLFlags,
  webgpu: { profiling: {} } as Env.WebGpuFlags,
};
