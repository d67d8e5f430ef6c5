// All that onnxruntime-common exports.
export {
  type Backend,
  type InferenceSessionHandler,
  LoraAdapter,
  type LoraAdapterFactory,
  type LoraAdapterHandler,
  registerBackend,
  type SessionHandler,
} from './backends.ts';
export { type Env, env } from './env.ts';
export { InferenceSession, type InferenceSessionFactory } from './session.ts';
export type {
  ExternalDataFileDescription,
  ExternalDataFileType,
  FileBlob,
  FileData,
  FileType,
  FileUrlOrPath,
  OnnxModelOptions,
} from './session-options.ts';
export { Tensor } from './tensor.ts';
export type * from './tensor-types.ts';
export * from './tracing.ts';
