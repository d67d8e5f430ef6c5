// A page's script, bundled or not. The test calls these two.
import { readDigit } from './read-digit.js';

export function expose(onnxlens) {
  globalThis.readDigit = (...options) => readDigit(onnxlens, 'digits.onnx', ...options);
  globalThis.multiply = async () => {
    const program = await (await onnxlens.load('product.onnx')).convert();
    const { y } = await program.run([{ type: 'float32', dims: [64, 640], data: new Float32Array(64 * 640).fill(1) }]);
    return y.data[1];
  };
}
