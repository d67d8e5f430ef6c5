import * as ort from 'onnxruntime-web';
import { ref } from 'vue';

/** Keeps a session, its input and its outputs in Vue's state. */
globalThis.classify = async () => {
  const session = ref(await ort.InferenceSession.create('/digits.onnx'));
  const image = ref(new ort.Tensor(new Float32Array(784).map((_, index) => Number(index % 28 === 14))));
  const outputs = ref(await session.value.run({ image: image.value.reshape([1, 1, 28, 28]) }));
  await session.value.release();
  return [...outputs.value.probabilities.data];
};
