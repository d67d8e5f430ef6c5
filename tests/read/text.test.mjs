import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { openModel, readSample, readSamples } from 'onnxlens/read';
import { reactive } from '../api/models.mjs';
import { f32, node } from '../support/onnx.mjs';
import { output } from '../support/project.mjs';
import {
  constant,
  declared,
  decoderFolder,
  echo,
  entityFolder,
  input,
  named,
  sentimentFolder,
  TOKENS,
  WORDS,
} from './fixtures.mjs';
import { ask, assertClose, open, ensureModel, lightPython } from './support.mjs';

const numbers = ({ data }) => Array.from(data, Number);
const vocabulary = { 'vocab.txt': WORDS.join('\r\n') };

test("ids, masks and types equal those of Python's tokenizers, for pairs and long texts too", async () => {
  const folder = ensureModel('minilm');
  const words = (count) => 'river '.repeat(count);
  const texts = [
    ["Ünïcödé café, 東京 🙂 don't\tsplit [SEP] 3.14"],
    ['Who?', 'Ada Lovelace.'],
    [words(600)],
    [words(400), words(300)],
    [words(20), words(600)],
    [words(400), words(400)],
  ];
  const script = `
import json, sys, tokenizers
tokenizer = tokenizers.Tokenizer.from_file(sys.argv[1])
tokenizer.enable_truncation(512)
tokenizer.enable_padding()
rows = tokenizer.encode_batch([tuple(t) if len(t) > 1 else t[0] for t in json.loads(sys.argv[2])])
print(json.dumps([sum((getattr(row, field) for row in rows), []) for field in ('ids', 'attention_mask', 'type_ids')]))`;
  const expected = JSON.parse(
    await output(lightPython(), ['-c', script, join(folder, 'tokenizer.json'), JSON.stringify(texts)]),
  );
  const opened = await openModel(join(folder, 'onnx/model_quantized.onnx'));
  const { feeds, notes } = await readSample(
    opened,
    texts.map(([text, pair]) => ({ text, pair })),
  );
  assert.deepEqual([feeds.input_ids, feeds.attention_mask, feeds.token_type_ids].map(numbers), expected);
  assert.equal(notes[0], "Text 3 was cut to the model's 512 tokens; 90 were left out");
});

test('a tokenizer that adds no tokens still joins a pair', async () => {
  const model = { type: 'BPE', vocab: { a: 0, b: 1 }, merges: [] };
  const definition = {
    model,
    added_tokens: [],
    normalizer: null,
    pre_tokenizer: null,
    decoder: null,
    post_processor: { type: 'ByteLevel' },
  };
  const opened = await open({ 'model.onnx': echo(TOKENS), 'tokenizer.json': JSON.stringify(definition) });
  assert.deepEqual(numbers((await readSample(opened, { text: 'aa', pair: 'b' })).feeds.input_ids), [0, 0, 1]);
});

test('each text of a batch gets its classes', async () => {
  const { answers } = await ask(sentimentFolder, [{ text: 'Good film' }, { text: 'bad, BAD film' }]);
  assert.deepEqual(
    answers[0].rows.map(([{ index }]) => index),
    [1, 0],
  );
  assertClose(
    answers[0].rows.map(([{ probability }]) => probability),
    [1 / (1 + Math.exp(-2)), 1 / (1 + Math.exp(-4))],
    1e-6,
  );
});

test('labels that do not fit the classes are not used, and that is said', async () => {
  const { answers } = await ask(sentimentFolder, { text: 'good' }, { labels: ['a', 'b', 'c'] });
  assert.equal(answers[0].rows[0][0].label, 'class 1');
  assert.match(answers[0].how, /the list of 3 labels does not fit 2 classes/);
});

test('labels on tokens are joined into entities', async () => {
  const [{ rows }] = (await ask(entityFolder, { text: 'Ada Lovelace in Paris' })).answers;
  assert.deepEqual(
    rows[0].entities.map(({ text, label }) => `${text}: ${label}`),
    ['ada lovelace: PER', 'paris: LOC'],
  );
});

test("a decoder's next token is read before the padding", async () => {
  const [{ rows }] = (await ask(decoderFolder, [{ text: 'film' }, { text: 'film film film' }])).answers;
  assert.deepEqual(
    rows.map(([{ label }]) => label),
    ['good', 'good'],
  );
});

test('an answer is a span of the second text', async () => {
  const outputs = { start_logits: f32([[9, 9, 0, 0, 5, 0, 0]]), end_logits: f32([[9, 9, 0, 0, 0, 5, 0]]) };
  const { answers } = await ask(
    { 'model.onnx': constant(TOKENS, outputs), ...vocabulary },
    { text: 'film', pair: 'ada lovelace' },
  );
  assert.deepEqual(
    answers.map(({ rows }) => rows[0].text),
    ['lovelace'],
  );
});

test('a fixed length is padded, and positions count up, in the types of the inputs', async () => {
  const inputs = {
    input_ids: input('int32', 1, 5),
    attention_mask: input('float32', 1, 5),
    position_ids: input('int64', 1, 5),
  };
  const { feeds } = await readSample(await open({ 'model.onnx': echo(inputs), ...vocabulary }), { text: 'good' });
  assert.deepEqual(Object.values(feeds).map(numbers), [
    [2, 4, 3, 0, 0],
    [1, 1, 1, 0, 0],
    [0, 1, 2, 3, 4],
  ]);
  assert.deepEqual(
    Object.values(feeds).map(({ type }) => type),
    ['int32', 'float32', 'int64'],
  );
});

test("a decoder's empty cache takes its head size from the graph, or else from config.json", async () => {
  const inputs = { ...TOKENS, 'past_key_values.0.key': input('float32', 'batch', 2, 'past_length', 'kv_cache_dim') };
  const attention = declared(inputs, {
    opsets: { 'com.microsoft': 1 },
    nodes: [
      node('MatMul', ['input_ids', 'weights'], ['packed']),
      node('com.microsoft:GroupQueryAttention', ['packed', '', '', 'past_key_values.0.key'], ['y'], {
        num_heads: 4,
        kv_num_heads: 2,
      }),
    ],
    initializers: { weights: f32([Array((4 + 2 + 2) * 24).fill(0)]) },
    outputs: ['y'],
  });
  const configured = { 'model.onnx': echo(inputs), 'config.json': '{ "hidden_size": 160, "num_attention_heads": 4 }' };
  for (const [files, size] of [
    [{ 'model.onnx': attention }, 24],
    [configured, 40],
  ]) {
    const opened = await open({ ...files, ...vocabulary });
    for (const items of [[], { text: 'good' }])
      assert.deepEqual((await readSample(opened, items)).feeds['past_key_values.0.key'].dims, [1, 2, 0, size]);
  }
});

test("Piper's phonemes are numbered by the voice's settings, and its output is a sound at their rate", async () => {
  const inputs = {
    input: input('int64', 'batch', 'phonemes'),
    input_lengths: input('int64', 'batch'),
    scales: input('float32', 3),
  };
  const settings = {
    audio: { sample_rate: 22050 },
    inference: { noise_scale: 0.5, noise_w: 0.25 },
    phoneme_id_map: { _: [0], '^': [1], $: [2], h: [20], ə: [59] },
  };
  const files = {
    'voice.onnx': constant(inputs, { output: f32([[[Array(4410).fill(0.1)]]]) }),
    'voice.onnx.json': JSON.stringify(settings),
  };
  const { sample, answers } = await ask(files, { text: 'hə' });
  assert.deepEqual(Object.values(sample.feeds).map(numbers), [[1, 0, 20, 0, 59, 0, 2], [7], [0.5, 1, 0.25]]);
  assert.deepEqual([answers[0].kind, answers[0].rows[0].rate], ['sound', 22050]);
  await assert.rejects(ask(files, { text: 'hж' }), /this voice has no phoneme "ж"/);
});

test("a model's files work behind a proxy, as in Vue's ref", async () => {
  assert.deepEqual(
    numbers((await readSample(reactive(await open(sentimentFolder)), { text: 'good' })).feeds.input_ids),
    [2, 4, 3],
  );
});

test('readSamples gives feeds for each text and each line of a file', async () => {
  const samples = await readSamples(await open(sentimentFolder), [
    { text: 'good' },
    ...named({ 'lines.txt': 'bad film\n\nparis\n' }),
  ]);
  assert.deepEqual(
    samples.map(({ input_ids }) => numbers(input_ids)),
    [
      [2, 4, 3],
      [2, 5, 6, 3],
      [2, 11, 3],
    ],
  );
});

test('text without a usable tokenizer, or too much of it, is refused with the cause', async () => {
  await assert.rejects(ask(echo(TOKENS), { text: 'a' }), /text needs a tokenizer\.json/);
  await assert.rejects(
    ask({ 'model.onnx': echo(TOKENS), 'tokenizer.json': '{}' }, { text: 'a' }),
    /tokenizer\.json cannot be used/,
  );
  await assert.rejects(
    ask({ ...sentimentFolder, 'config.json': '{' }, { text: 'a' }),
    /config\.json is not valid JSON/,
  );
  await assert.rejects(ask(sentimentFolder, { text: 'a'.repeat(2 ** 20 + 1) }), { code: 'limit' });
});
