// The command line, from a model's folder or name and a raw input to the answer.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { zipSync } from 'fflate';
import { decodeValue } from 'onnxlens';
import { readLabels } from 'onnxlens/read';
import { cli, projectRoot, scratchFolder } from '../support/project.mjs';
import { echo, entityFolder, input, named, pipelineModel, sentimentFolder, serveHub, tone, wave } from './fixtures.mjs';
import { assertClose, onnxlens, printed, ensureModel } from './support.mjs';

const withVariant = { ...sentimentFolder, 'onnx/model_quantized.onnx': entityFolder['onnx/model.onnx'] };
const hub = await serveHub({ 'acme/sentiment': withVariant, 'acme/unlisted': sentimentFolder });
after(hub.close);

const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, contents]) => [`${folder}/${path}`, Buffer.from(contents)]));
const cwd = scratchFolder({
  ...inFolder('sentiment', sentimentFolder),
  'sentiment.zip': zipSync(inFolder('sentiment', sentimentFolder)),
  'several/a.onnx': pipelineModel,
  'several/b.onnx': pipelineModel,
  'pipeline.onnx': pipelineModel,
  'rows.csv': 'Soil;Petal length;Note\nclay;4,5;=1+1\u00a0\n"sand, wet";4,5;\u009b2J\n',
  'louder.onnx': echo({ audio: input('float32', 1, 'samples') }),
  'tone.wav': wave([tone(440, 16000, 0.5)], 16000, '16'),
});
const options = {
  cwd,
  env: { HF_ENDPOINT: hub.endpoint, HF_TOKEN: 'for-the-stand-in', ONNXLENS_CACHE: scratchFolder() },
};

test('ResNet-18 names the cat in a photograph', async () => {
  const folder = ensureModel('resnet18');
  assert.match(
    await printed(['run', folder, '-i', join(folder, 'photograph.png')]),
    /^logits: softmax.*\n +9\d\.\d% {2}Egyptian cat\n/,
  );
});

test('MiniLM finds the sentence that means the same', async () => {
  const texts = [
    'A cat sleeps on the windowsill.',
    'The kitten is napping by the window.',
    'Interest rates rose in March.',
  ];
  const folder = ensureModel('minilm');
  const { outputs, answers, tokens } = JSON.parse(
    await printed(['run', folder, '--json', ...texts.flatMap((text) => ['--text', text])]),
  );
  assert.deepEqual(
    tokens[0].slice(0, 3).map(({ token }) => token),
    ['[CLS]', 'a', 'cat'],
  );
  const [, alike, unlike] = answers[0].similarities[0];
  assert.ok(alike > 0.6 && unlike < 0.1, `${alike} and ${unlike}`);
  // This data set holds the same sentences, as Python tokenized them and onnxruntime ran them.
  const recorded = await decodeValue(readFileSync(join(folder, 'test_data_set_1/output_0.pb')));
  assertClose(outputs.last_hidden_state.data, recorded.data, 1e-4);
});

test("the README's first command prints what the README shows", async () => {
  const [, command, answer] = /```console\n\$ npx onnxlens (.*)\n([^`]*)```/.exec(
    readFileSync(join(projectRoot, 'README.md'), 'utf8'),
  );
  const [verb, , ...rest] = command.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ''));
  assert.equal(await printed([verb, ensureModel('minilm'), ...rest]), answer);
});

test('a file, a folder, a zip, a URL and a name on the hub all bring their files', async () => {
  const url = `${hub.endpoint}/acme/sentiment/resolve/main/onnx/model.onnx`;
  for (const place of [
    'sentiment/onnx/model.onnx',
    'sentiment',
    'sentiment/onnx',
    'sentiment.zip',
    url,
    'acme/unlisted',
  ]) {
    const lines = (await printed(['run', place, '--text', 'Good film'], options)).split('\n');
    assert.deepEqual(lines.slice(0, 3), [
      'Tokens: [CLS] good film [SEP]',
      'logits: softmax over 2 classes',
      '  88.1%  POSITIVE',
    ]);
    assert.equal(lines[3], '  11.9%  =1+1 <img src=x onerror=alert(1)>\\x1b[2J');
  }
});

test("a repository's variants are offered with their sizes, and a model is downloaded once", async () => {
  hub.requests.length = 0;
  const { stderr } = await onnxlens(['run', 'acme/sentiment', '--text', 'good'], options);
  assert.match(
    stderr,
    /Using onnx\/model\.onnx \(\d+ B\); --variant chooses another: onnx\/model_quantized\.onnx \(\d+ B\)/,
  );
  assert.match(await printed(['trace', 'acme/sentiment', '--text', 'good'], options), /ReduceSum/);
  assert.doesNotMatch(await printed(['info', 'acme/sentiment', '--variant', 'quantized'], options), /ReduceSum/);
  assert.equal(hub.requests.filter(({ url }) => url.endsWith('/model.onnx')).length, 1);
  assert.ok(hub.requests.every(({ authorization }) => authorization === 'Bearer for-the-stand-in'));
});

test('a place with no one model says what there is, and a mistyped path is not sent to the hub', async () => {
  const refusal = async (...args) => {
    const { status, stderr } = await onnxlens(['info', ...args], options);
    assert.equal(status, 2);
    return stderr;
  };
  assert.match(
    await refusal('several'),
    /several has several models; choose a variant:\n {2}a\.onnx \(\d+ B\)\n {2}b\.onnx/,
  );
  assert.match(await refusal('acme/sentiment', '--variant', 'q4'), /has no variant "q4"/);
  assert.match(await refusal('acme/missing'), /has no ONNX model called acme\/missing/);
  hub.requests.length = 0;
  assert.match(await refusal('sentiment/typo'), /no such file/);
  assert.match(await refusal('absent/model.onnx'), /no such file/);
  assert.deepEqual(hub.requests, []);
});

test("a table's predictions are printed, or given as CSV in which cells stay text", async () => {
  assert.match(
    await printed(['run', 'pipeline.onnx', '-i', 'rows.csv'], options),
    /1 +large +0\.07586 +0\.9241\n +2 +small/,
  );
  const lines = (await printed(['run', 'pipeline.onnx', '-i', 'rows.csv', '--csv'], options)).split('\n');
  assert.match(lines[1], /^clay,"4,5",'=1\+1,large,0\.0758/);
  assert.match(lines[2], /^"sand, wet","4,5",\\x9b2J,small,/);
});

test('a sound that a model makes is saved as WAV', async () => {
  assert.match(
    await printed(['run', 'louder.onnx', '-i', 'tone.wav', '--save', 'saved'], options),
    /at 16000 Hz\n {2}0\.50 seconds/,
  );
  assert.deepEqual(readFileSync(join(cwd, 'saved/audio.out.wav')), readFileSync(join(cwd, 'tone.wav')));
});

test("view serves a folder's model with its tokenizer and labels beside it", async (context) => {
  const child = spawn(process.execPath, [cli, 'view', 'sentiment', '--port', '0', '--no-open'], { cwd });
  context.after(() => child.kill());
  const url = new URL(String((await once(child.stdout, 'data'))[0]).trim());
  const model = new URL(url.searchParams.get('model'), url).href;
  assert.match(await printed(['run', model, '--text', 'good']), /88\.1% {2}POSITIVE/);
});

test('labels are read in the forms that tools write', async () => {
  for (const text of [
    '\ufeffcat\r\nsea lion\r\n\r\n',
    'n02123045 cat\nn02077923 sea lion',
    '0 cat\n1 sea lion',
    '["cat", "sea lion"]',
    '{"1": "sea lion", "0": "cat"}',
    '{"cat": 0, "sea lion": 1}',
    '{"0": ["n1", "cat"], "1": ["n2", "sea lion"]}',
    "{0: 'cat',\n 1: 'sea lion'}",
  ])
    assert.deepEqual(await readLabels(named({ labels: text })[0]), ['cat', 'sea lion'], text);
});

test('a reader is loaded only when it is used, and shares the engine in CommonJS', async () => {
  const require = createRequire(join(projectRoot, 'package.json'));
  const loaded = () =>
    ['read', 'text', 'picture', 'sound', 'table', 'hub'].filter(
      (name) => require.cache[require.resolve(`onnxlens/${name}`)],
    );
  const { Model } = require('onnxlens');
  assert.deepEqual(loaded(), []);
  const { openModel, readSample } = require('onnxlens/read');
  const opened = await openModel(join(cwd, 'sentiment'));
  await readSample(opened, { text: 'good' });
  assert.ok(opened.model instanceof Model);
  assert.deepEqual(loaded(), ['read', 'text']);
});
