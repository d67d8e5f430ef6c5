// `npm run test:readers`: published models from raw inputs, against transformers and native onnxruntime.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { decodeValue } from 'onnxlens';
import { readNpy } from 'onnxlens/inspect';
import { readSample } from 'onnxlens/read';
import { decodeSound } from 'onnxlens/sound';
import { scratchFolder } from '../support/project.mjs';
import { echo, input, named, TOKENS } from './fixtures.mjs';
import { PHONEMES, published, SENTIMENTS } from './published.mjs';
import { assertClose, open, printed } from './support.mjs';

const run = async (...args) => JSON.parse(await printed(['run', ...args, '--json']));
const arrayIn = (...path) => readNpy(readFileSync(join(...path)), path.at(-1));
const jsonIn = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
const recordedIn = (folder) => decodeValue(readFileSync(join(folder, 'test_data_set_0/output_0.pb')));

/** Each subfolder's files, as those of a model that gives its inputs back. */
async function* withEachFolder(root, inputs) {
  for (const { name } of readdirSync(root, { withFileTypes: true }).filter((entry) => entry.isDirectory())) {
    const files = readdirSync(join(root, name)).map((file) => [file, readFileSync(join(root, name, file))]);
    yield [name, await open({ ...Object.fromEntries(files), 'model.onnx': echo(inputs) })];
  }
}

test("token ids equal transformers'", async (context) => {
  const root = published('tokenizers');
  for await (const [name, opened] of withEachFolder(root, TOKENS)) {
    await context.test(name, async () => {
      for (const { text, pair, ids } of jsonIn(root, name, 'expected.json'))
        assert.deepEqual(
          Array.from((await readSample(opened, { text, pair: pair[0] })).feeds.input_ids.data, Number),
          ids,
        );
    });
  }
});

test("pixels agree with transformers' processors", async (context) => {
  const root = published('processors');
  for await (const [name, opened] of withEachFolder(root, { image: input('float32', 1, 3, 'height', 'width') })) {
    // In levels of 255. JPEG decoders round differently.
    for (const [photograph, bound] of [
      ['chelsea.png', 1],
      ['rocket.jpg', 4],
    ]) {
      const { feeds, pictures } = await readSample(opened, join(root, photograph));
      const expected = arrayIn(root, name, `${photograph}.npy`);
      const level = 1 / 255 / Math.min(...pictures.options.deviation);
      assert.deepEqual(feeds.image.dims, expected.dims);
      const largest = assertClose(feeds.image.data, expected.data, (bound + 0.01) * level);
      context.diagnostic(`${name}, ${photograph}: ${(largest / level).toFixed(1)} levels`);
    }
  }
});

test("Whisper's features agree with transformers', and its encoder with onnxruntime", async (context) => {
  const folder = published('sounds');
  const sound = join(folder, 'speech.wav');
  const { feeds } = await readSample(await open(echo({ input_features: input('float32', 1, 80, 3000) })), sound);
  context.diagnostic(`features: ${assertClose(feeds.input_features.data, arrayIn(folder, 'features.npy').data, 1e-4)}`);
  const { outputs } = await run('Xenova/whisper-tiny', '-i', sound, '-o', 'last_hidden_state');
  context.diagnostic(
    `outputs: ${assertClose(outputs.last_hidden_state.data, arrayIn(folder, 'encoded.npy').data, 0.01)}`,
  );
});

test('Silero finds the sentence between two silences', async () => {
  const folder = published('sounds');
  const [{ spans, probabilities }] = (await run(published('silero-vad'), '-i', join(folder, 'speech.wav'))).answers;
  assertClose(probabilities, arrayIn(folder, 'activity.npy').data, 1e-3);
  assertClose([spans[0].start, spans.at(-1).end], [1, 0.032 * probabilities.length - 1], 0.3);
});

test('Piper speaks, and its sound is saved', async () => {
  const saved = scratchFolder();
  await printed([
    'run',
    join(published('sounds'), 'piper'),
    '--text',
    PHONEMES,
    '-i',
    'scales=0, 1, 0',
    '--save',
    saved,
  ]);
  const { samples, rate } = await decodeSound(named({ 'a.wav': readFileSync(join(saved, 'output.wav')) })[0]);
  assert.equal(rate, 22050);
  assertClose(samples, (await recordedIn(published('piper'))).data, 1e-3);
});

test("DETR's boxes are those of transformers", async () => {
  const folder = published('detr');
  const [
    {
      rows: [boxes],
    },
  ] = (await run(folder, '-i', join(folder, 'coffee.png'))).answers;
  const { scores, labels, boxes: corners } = jsonIn(folder, 'expected.json');
  const order = [...scores.keys()].sort((a, b) => scores[b] - scores[a]);
  assert.ok(boxes.some(({ label }) => label === 'cup'));
  assert.deepEqual(
    boxes.map(({ index }) => index),
    order.map((at) => labels[at]),
  );
  assertClose(
    boxes.map(({ probability }) => probability),
    order.map((at) => scores[at]),
    0.01,
  );
  assertClose(
    boxes.flatMap(({ left, top, right, bottom }) => [left, top, right, bottom]),
    order.flatMap((at) => corners[at]),
    1.5,
  );
});

test('DistilBERT tells praise from blame', async () => {
  const folder = published('sentiment');
  const { outputs, answers } = await run(folder, ...SENTIMENTS.flatMap((text) => ['--text', text]));
  assert.deepEqual(
    answers[0].rows.map(([{ label }]) => label),
    ['POSITIVE', 'NEGATIVE'],
  );
  assertClose(outputs.logits.data, (await recordedIn(folder)).data, 1e-4);
});

test("a scikit-learn pipeline gives scikit-learn's probabilities", async () => {
  const folder = published('pipeline');
  const [{ rows }] = (await run(folder, '-i', join(folder, 'rows.csv'))).answers;
  assertClose(
    rows.flatMap((row) => row.slice(-3)),
    arrayIn(folder, 'expected.npy').data,
    1e-5,
  );
  assert.deepEqual([rows[0].at(-4), rows[5].at(-4)], ['setosa', 'virginica']);
});
