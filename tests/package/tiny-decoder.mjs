import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { f32, i64, model, node } from '../support/onnx.mjs';
import { scratchFolder } from '../support/project.mjs';

/** One untrained attention layer with a key-value cache, under the names that transformers.js expects. */
function tinyDecoder(width = 256, vocabulary = 4000) {
  const noise = (dims, seed) =>
    f32(
      Array.from({ length: dims[0] * dims[1] }, (_, index) => (Math.sin(seed * index + 1) * 43758.5) % 1),
      dims,
    );
  const cache = { type: 'float32', dims: ['batch_size', 1, 'past_sequence_length', width] };
  const tokens = { type: 'int64', dims: ['batch_size', 'sequence_length'] };
  const nodes = [
    node('Mod', ['input_ids', 'rows'], ['row']),
    node('Gather', ['embedding', 'row'], ['embedded']),
    node('Unsqueeze', ['embedded', 'head'], ['x']),
    node('Concat', ['past_key_values.0.key', 'x'], ['present.0.key'], { axis: 2 }),
    node('Concat', ['past_key_values.0.value', 'x'], ['present.0.value'], { axis: 2 }),
    node('Transpose', ['present.0.key'], ['keys'], { perm: [0, 1, 3, 2] }),
    node('MatMul', ['x', 'keys'], ['likeness']),
    node('Neg', ['likeness'], ['scores']),
    node('Softmax', ['scores'], ['weights']),
    node('MatMul', ['weights', 'present.0.value'], ['mixed']),
    node('Add', ['mixed', 'x'], ['residual']),
    node('Squeeze', ['residual', 'head'], ['hidden']),
    node('MatMul', ['hidden', 'projection'], ['logits']),
  ];
  return model({
    irVersion: 8,
    opsets: { '': 17 },
    nodes,
    inputs: {
      input_ids: tokens,
      attention_mask: tokens,
      'past_key_values.0.key': cache,
      'past_key_values.0.value': cache,
    },
    initializers: {
      rows: i64(509),
      head: i64([1]),
      embedding: noise([509, width], 1),
      projection: noise([width, vocabulary], 2),
    },
    outputs: Object.fromEntries(
      ['logits', 'present.0.key', 'present.0.value'].map((name) => [name, { type: 'float32' }]),
    ),
  });
}

/** A folder that each version of transformers.js can generate text from. The tokenizer is another model's. */
export function tinyDecoderFolder(tokenizerFolder) {
  const tokenizer = ['tokenizer.json', 'tokenizer_config.json'].map((name) => [
    name,
    readFileSync(join(tokenizerFolder, name)),
  ]);
  const decoder = tinyDecoder();
  return scratchFolder({
    'onnx/model.onnx': decoder,
    'onnx/decoder_model_merged.onnx': decoder,
    'config.json': JSON.stringify({ model_type: 'gpt2', n_head: 1, n_layer: 1, n_embd: 256 }),
    ...Object.fromEntries(tokenizer),
  });
}
