// A Cloudflare Worker. `workerd test` calls `test`, which sends two requests to `fetch`.
import * as onnxlens from 'onnxlens';
import wasmModule from 'onnxlens/dist/onnxlens-plain-single.wasm';
import * as ort from 'onnxlens/ort';
import digits from './digits.onnx';
import { readDigit } from './read-digit.js';

export default {
  async fetch() {
    const { digit } = await readDigit(onnxlens, digits, { wasmModule });
    const session = await ort.InferenceSession.create(digits);
    const { probabilities } = await session.run({ image: new ort.Tensor(new Float32Array(784), [1, 1, 28, 28]) });
    return new Response(`digit ${digit} of ${probabilities.size}`);
  },

  async test(_controller, { self }) {
    await onnxlens.load(digits).catch((error) => console.log(error.message));
    for (let round = 0; round < 2; round++) console.log(await (await self.fetch('http://worker/')).text());
  },
};
