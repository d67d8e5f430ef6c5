// Stands in for onnxruntime-web and onnxruntime-node.
import { env } from './env.ts';
import { InferenceSession } from './session.ts';
import { Tensor } from './tensor.ts';

export type { Env } from './env.ts';
export type { OnnxValue, TypedTensor } from './tensor.ts';
export { env, InferenceSession, Tensor };
export default { env, InferenceSession, Tensor };
