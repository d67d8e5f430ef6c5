// Compiled twice: with onnxruntime-web's own types, and with those of onnxlens/ort under that name.
import everything from 'onnxruntime-web';
import * as ort from 'onnxruntime-web';
import { type Backend, type Env, InferenceSession, type OnnxValue, Tensor, type TypedTensor } from 'onnxruntime-web';

interface MyOptions {
  logId: string;
  enableCpuMemArena: boolean;
}

export function tensors(type: Tensor.Type, data: Tensor.DataType, image: ImageData): unknown[] {
  const floats = new Tensor('float32', [1, 2], [2]);
  floats.data[0] += 1;
  const ids: TypedTensor<'int64'> = new Tensor('int64', BigInt64Array.of(1n)).reshape([1, 1]);
  const first: bigint = ids.data[0];
  const words: string[] = new Tensor(['a']).data;
  const bytes: Tensor.DataTypeMap['uint8'] = new everything.Tensor(Uint8ClampedArray.of(1)).data;
  const flag: Tensor.ElementTypeMap['bool'] = true;
  const any: everything.Tensor = new Tensor(type, data);
  const unknown: unknown = any;
  const pinned: Float32Array = Tensor.fromPinnedBuffer('float32', floats.data).data;
  const picture: ImageData = floats.toImageData({ format: 'BGR', norm: { mean: [1, 2, 3] } });
  const made: Promise<Tensor> = Tensor.fromImage(image, { tensorFormat: 'RGB', resizedWidth: 1, resizedHeight: 1 });
  // @ts-expect-error A float is not a bigint.
  const wrong: bigint = floats.data[0];
  const rest = [
    unknown instanceof Tensor && unknown.size,
    Tensor.fromImage(new Image()),
    any.location === 'gpu-buffer',
  ];
  return [first, words, bytes, flag, pinned, picture, made, wrong, rest];
}

export async function sessions(mine: MyOptions, shared: SharedArrayBuffer, x: OnnxValue): Promise<unknown[]> {
  const providers: InferenceSession.ExecutionProviderConfig[] = ['wasm', { name: 'webgpu', preferredLayout: 'NHWC' }];
  const options: InferenceSession.SessionOptions = { executionProviders: providers, externalData: ['w.bin'], ...mine };
  const session: InferenceSession = await InferenceSession.create(shared, 0, 8, options);
  const feeds: InferenceSession.FeedsType = { x };
  const stop: InferenceSession.RunOptions = { terminate: false, tag: 'mine' };
  const outputs: InferenceSession.ReturnType = await session.run(feeds, ['y'], stop);
  const logits = outputs.y as TypedTensor<'float32'>;
  const shapes = session.inputMetadata.map((input) => input.isTensor && new Tensor(input.type, [], [0]).dims);
  const fake: InferenceSession = {
    ...session,
    run: () => Promise.resolve({}),
    release: () => session.release(),
    startProfiling() {},
    endProfiling() {},
  };
  return [Math.max(...logits.data), feeds.x.size, shapes, fake, InferenceSession.create('model.onnx', mine)];
}

export function settings(backend: Backend): Env.WebAssemblyFlags {
  ort.env.logLevel = 'error';
  ort.env.wasm.wasmPaths = { wasm: new URL('a.wasm', location.href) };
  ort.env.webgpu.profiling.ondata = (data) => console.log(data.kernelName.length);
  ort.registerBackend('mine', backend, 1);
  return ort.env.wasm;
}
