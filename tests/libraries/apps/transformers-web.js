// The build makes this name each version of transformers.js in turn.
import { env, pipeline } from 'transformers';

globalThis.embed = async (wasmPaths) => {
  Object.assign(env, { allowRemoteModels: false, allowLocalModels: true, localModelPath: '/models/' });
  Object.assign(env.backends.onnx.wasm, { wasmPaths, numThreads: 1 });
  const extract = await pipeline('feature-extraction', 'minilm', { dtype: 'fp32', quantized: false });
  return [...(await extract('The weather is lovely today.', { pooling: 'mean', normalize: true })).data];
};
