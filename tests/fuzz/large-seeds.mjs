// Seeds for the kernels that only larger operands reach. The weights are inputs, so that the files stay small.
import { model, node } from '../support/onnx.mjs';

function write(op, attributes, ...operands) {
  const inputs = Object.fromEntries(operands.map(([type, ...dims], index) => [`x${index}`, { type, dims }]));
  model({
    nodes: [node(op, Object.keys(inputs), ['y'], attributes)],
    opsets: { 'com.microsoft': 1 },
    inputs,
    outputs: ['y'],
  });
}

for (const [op, data, weights] of [
  ['Conv', 'float32', 'float32'],
  ['ConvInteger', 'uint8', 'int8'],
]) {
  write(op, { pads: [1, 1, 1, 1] }, [data, 1, 32, 18, 22], [weights, 32, 32, 3, 3]);
  write(op, { pads: [3, 3] }, [data, 1, 32, 300], [weights, 32, 32, 7]);
  for (const [side, stride, channels] of [
    [3, 1, 32],
    [3, 2, 20],
    [5, 1, 4],
    [7, 2, 16],
  ]) {
    const attributes = { group: channels, pads: [1, 1, 1, 1], strides: [stride, stride], dilations: [1, 1] };
    write(op, attributes, [data, 1, channels, 9, 19], [weights, channels, 1, side, side]);
  }
}
write('ConvTranspose', { strides: [2, 2], pads: [1, 1, 1, 1] }, ['float32', 1, 16, 6, 7], ['float32', 16, 12, 4, 4]);
for (const [rows, depth, columns] of [
  [70, 300, 2],
  [1, 600, 70],
  [33, 520, 41],
]) {
  write('MatMul', {}, ['float32', rows, depth], ['float32', depth, columns]);
  write('MatMulInteger', {}, ['uint8', rows, depth], ['int8', depth, columns]);
}
for (const bits of [2, 4, 8]) {
  for (const [rows, size] of [
    [1, 16],
    [5, 16],
    [1, 32],
    [9, 32],
  ]) {
    for (const accuracy_level of [0, 4]) {
      const attributes = { K: 64, N: 19, bits, block_size: size, accuracy_level };
      write(
        'com.microsoft:MatMulNBits',
        attributes,
        ['float32', rows, 64],
        ['uint8', 19, 64 / size, (size * bits) / 8],
        ['float32', 19, 64 / size],
      );
    }
  }
}
