// Runs transformers.js's pipelines when its parent asks. It does not know which runtime is under it.
import { readFileSync } from 'node:fs';
import { env, pipeline, Tensor } from '@huggingface/transformers';

env.allowRemoteModels = false;
// Left alone, transformers.js has onnxruntime-web fetch its wasm from a CDN.
Object.assign(env.backends.onnx.wasm, { numThreads: 1, wasmPaths: undefined });

const sentences = Array.from(
  { length: 8 },
  (_, index) => `Sentence number ${index} tells of ${'a long and winding road, '.repeat(index)}and ends.`,
);
const calls = {
  'feature-extraction': async (embed) => [...(await embed(sentences, { pooling: 'mean', normalize: true })).data],
  'text-generation': async (generate) =>
    (await generate('Once upon a time', { max_new_tokens: 48, do_sample: false }))[0].generated_text,
  'automatic-speech-recognition': async (hear, folder) => {
    const samples = new Float32Array(new Uint8Array(readFileSync(`${folder}/speech.f32`)).buffer);
    return (await hear(samples, { language: 'en' })).text;
  },
};

/** The output of the pipeline's own model for given tokens, before any pooling. */
async function hiddenState({ model }, tokens) {
  const feeds = Object.entries(tokens).map(([name, { dims, data }]) => [
    name,
    new Tensor('int64', BigInt64Array.from(data, BigInt), dims),
  ]);
  return [...(await model(Object.fromEntries(feeds))).last_hidden_state.data];
}

const loaded = {};
process.on('message', async ({ task, folder, dtype, tokens }) => {
  loaded[dtype] ??= await pipeline(task, folder, { dtype });
  const start = performance.now();
  const result = await (tokens ? hiddenState(loaded[dtype], tokens) : calls[task](loaded[dtype], folder));
  const ms = performance.now() - start;
  process.send({ result, ms, isOnnxruntime: env.backends.onnx.versions.web !== undefined });
});
