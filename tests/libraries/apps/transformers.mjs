import { readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';

/** Version 2 has `quantized` where later ones have `dtype`. */
async function pipelineOf(task, { library, folder, dtype = 'fp32' }) {
  const { env, pipeline } = await import(library);
  Object.assign(env, { allowRemoteModels: false, localModelPath: dirname(folder) });
  return pipeline(task, basename(folder), { dtype, quantized: dtype === 'q8' });
}

export async function embed(settings) {
  const sentences = ['The weather is lovely today.', 'He drove to the stadium along a winding road.'];
  const extract = await pipelineOf('feature-extraction', settings);
  return [...(await extract(sentences, { pooling: 'mean', normalize: true })).data];
}

export async function generate(settings) {
  const write = await pipelineOf('text-generation', settings);
  return (await write('Once upon a time', { max_new_tokens: 24, do_sample: false }))[0].generated_text;
}

export async function transcribe(settings) {
  const samples = new Float32Array(new Uint8Array(readFileSync('speech.f32')).buffer);
  return (await (await pipelineOf('automatic-speech-recognition', settings))(samples, { language: 'en' })).text;
}
