// Compiled against the installed package's types, as ESM and as CommonJS.
import { compare, configure, type KeptValue, load, OnnxLensError, type Tensor, tensor, type Value } from 'onnxlens';
import { readNpy } from 'onnxlens/inspect';
import * as ort from 'onnxlens/ort';

export async function use(): Promise<unknown[]> {
  configure({ simd: 'plain', maxThreads: 4, worker: true, limits: { nodes: 10 } });
  using model = await load('model.onnx', { signal: AbortSignal.timeout(1) });
  using program = await model.convert({ shapes: { image: [1, 3, 'height', null] }, dtypes: 'float32' });
  const copied: Tensor = (await program.run([tensor([1])])).y;
  const kept: Tensor | KeptValue = (await program.run({ x: copied }, { keep: ['y'] })).y;
  const any: Value = (await program.run<Value>([kept])).y;
  // @ts-expect-error There is no such type.
  await model.convert({ dtypes: 'float' });
  const trace = await program.trace([any]);

  const options: ort.InferenceSession.SessionOptions = { executionProviders: ['wasm'] };
  const session = await ort.InferenceSession.create('model.onnx', options);
  const { y } = await session.run({ x: new ort.Tensor('float32', [1], [1]) });
  return [trace.firstNaN?.sources, await compare(trace, trace), y.data, new OnnxLensError('io', '').node, readNpy];
}
