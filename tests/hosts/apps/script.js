// For the runtimes that run scripts as Node does.
import * as onnxlens from 'onnxlens';
import * as ort from 'onnxlens/ort';
import { readDigit } from './read-digit.js';

const { digit, threaded, worker } = await readDigit(onnxlens, 'digits.onnx', JSON.parse(process.argv[2]));
const session = await ort.InferenceSession.create('product.onnx');
const x = new ort.Tensor(new Float32Array(64 * 640).fill(1), [64, 640]);
const products = new Set();
// The threads start while the first runs are under way.
for (let round = 0; round < 10; round++) {
  products.add((await session.run({ x })).y.data.at(-639));
  await new Promise((resolve) => setTimeout(resolve, 20));
}
console.log(JSON.stringify({ digit, threaded, worker, products: [...products] }));
