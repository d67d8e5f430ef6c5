import { f32, float, i32 } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';
import { answeredByPeer, inFloat64 } from '../support/peer-table.mjs';
import { signed } from '../support/samples.mjs';

const [steps, batch, depth, hidden] = [4, 3, 2, 5];

function layer(op, name, attributes = {}, { lengths, opset = [7, 14, 22], results } = {}) {
  const gates = { RNN: 1, GRU: 3, LSTM: 4 }[op] * hidden;
  const ways = attributes.direction === 'bidirectional' ? 2 : 1;
  const inputs = [
    signed(steps, batch, depth),
    signed(ways, gates, depth),
    signed(ways, gates, hidden),
    signed(ways, 2 * gates),
  ];
  inputs.push(lengths && i32(lengths), signed(ways, batch, hidden));
  if (op === 'LSTM') inputs.push(signed(ways, batch, hidden), signed(ways, 3 * hidden));
  return {
    op,
    name,
    opset,
    attributes: { hidden_size: hidden, ...attributes },
    inputs,
    results: results ?? (op === 'LSTM' ? 3 : 2),
  };
}

/** Moves the batch axis, the last but one, to the front. */
function batchFirst({ dims, data }) {
  const width = dims.at(-1);
  const rows = data.length / width / batch;
  const moved = data.map((_, i) => {
    const row = Math.floor(i / width);
    return data[((row % rows) * batch + Math.floor(row / rows)) * width + (i % width)];
  });
  return f32(moved, [batch, ...dims.slice(0, -2), width]);
}

const both = { direction: 'bidirectional' };
const ragged = { lengths: [2, 4, 1] };
const general = await answeredByPeer('', [
  layer('RNN', 'both ways, ragged', both, ragged),
  layer('GRU', 'both ways, ragged', both, ragged),
  layer('GRU', 'linear before reset', { ...both, linear_before_reset: 1 }, ragged),
  layer('LSTM', 'both ways, ragged, with peepholes', both, ragged),
]);

operatorTable('', [
  ...general,
  ...general.map((row) => inFloat64({ ...row, opset: 22 })),
  ...general.map((row) => ({
    ...row,
    name: `${row.name}, batch first`,
    opset: 14,
    attributes: { ...row.attributes, layout: 1 },
    inputs: row.inputs.map((value, index) => ([0, 5, 6].includes(index) ? batchFirst(value) : value)),
    outputs: row.outputs.map(batchFirst),
  })),
  ...general.map((row) => ({
    ...row,
    opset: row.attributes.linear_before_reset ? 3 : 1,
    attributes: { ...row.attributes, output_sequence: 1 },
  })),
  ...(await answeredByPeer('', [
    layer('RNN', 'reverse, clipped', { direction: 'reverse', clip: 0.5 }),
    layer('GRU', 'clipped', { clip: 0.5 }),
    layer('LSTM', 'clipped', { clip: 0.5 }),
    layer('LSTM', 'coupled gates', { input_forget: 1 }),
    layer('LSTM', 'only the last state', {}, { results: [1] }),
    layer('LSTM', 'an empty sequence', {}, { lengths: [0, 4, 3] }),
    layer('GRU', 'an empty sequence', {}, { lengths: [0, 4, 3] }),
    layer('LSTM', 'parameters go to the functions that take them', {
      ...both,
      activations: ['HardSigmoid', 'Softsign', 'Elu', 'Sigmoid', 'ScaledTanh', 'Affine'],
      activation_alpha: [0.3, 0.7, 1.5, 0.4],
      activation_beta: [0.4, 0.6, 0.1],
    }),
    layer('GRU', 'rectifiers', {
      ...both,
      activations: ['Sigmoid', 'LeakyRelu', 'Sigmoid', 'ThresholdedRelu'],
      activation_alpha: [0.1, 0.3],
    }),
  ])),
  {
    op: 'RNN',
    name: 'the hidden size follows from the weights',
    opset: 7,
    attributes: { activations: ['Relu', 'Relu'] },
    inputs: [f32([[[1]], [[2]]]), f32([[[3]]]), f32([[[2]]])],
    outputs: [f32([3, 12], [2, 1, 1, 1]), f32([[[12]]])],
  },
  {
    ...layer('LSTM', 'a length beyond the steps', {}, { lengths: [1, 5, 1] }),
    error: /sequence_lens holds 5, but the sequence has 4/,
  },
  { ...layer('GRU', 'a wrong hidden size', { hidden_size: 4 }), error: /must have shape \[1, 12, 4\]/ },
  { ...layer('GRU', 'an unknown function', { activations: ['Sigmoid', 'Gelu'] }), error: /"Gelu" is unknown/ },
  { ...layer('RNN', 'a negative clip', { clip: float(-1) }), error: /clip is -1/ },
]);
