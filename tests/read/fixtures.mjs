// Small models, files and a stand-in for the hub, for the tests of the readers in Node and in the page.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { PNG } from 'pngjs';
import wavefile from 'wavefile';
import { dataType, encode, f32, float, i64, model, node } from '../support/onnx.mjs';

/** A declared input. A string among the dims is a symbol. */
export function input(type, ...dims) {
  const dim = dims.map((each) => (typeof each === 'string' ? { dim_param: each } : { dim_value: each }));
  return { tensor_type: { elem_type: dataType(type), shape: { dim } } };
}

export function declared(inputs, { properties = {}, ...fields }) {
  const infos = Object.entries(inputs).map(([name, type]) => ({ name, type }));
  const metadata_props = Object.entries(properties).map(([key, value]) => ({ key, value }));
  return Buffer.concat([model({ ...fields, input: infos }), encode('ModelProto', { metadata_props })]);
}

/** Gives each input back, as `NAME.out`. */
export function echo(inputs, fields) {
  const names = Object.keys(inputs);
  const nodes = names.map((name) => node('Identity', [name], [`${name}.out`]));
  return declared(inputs, { nodes, outputs: names.map((name) => `${name}.out`), ...fields });
}

/** Gives these outputs, whatever it is fed. */
export function constant(inputs, outputs, fields) {
  const nodes = Object.entries(outputs).map(([name, value]) => node('Constant', [], [name], { value }));
  return declared(inputs, { nodes, outputs: Object.keys(outputs), ...fields });
}

export const named = (files) => Object.entries(files).map(([path, contents]) => ({ path, blob: new Blob([contents]) }));

/** `colourAt` gives red, green, blue and perhaps opacity. */
export function png(width, height, colourAt) {
  const picture = new PNG({ width, height });
  for (let at = 0; at < width * height; at++)
    picture.data.set([...colourAt(at % width, Math.floor(at / width)), 255].slice(0, 4), 4 * at);
  return PNG.sync.write(picture);
}

export function wave(channels, rate, depth = '32f') {
  const file = new wavefile.WaveFile();
  const bits = { '32f': 0, 64: 0, '8m': 16 }[depth] ?? Number(depth);
  const levelOf = (sample) => (bits ? Math.round(sample * 2 ** (bits - 1)) + (bits === 8 ? 128 : 0) : sample);
  const levels = channels.map((samples) => Array.from(samples, levelOf));
  file.fromScratch(channels.length, rate, depth === '8m' ? '16' : depth, levels.length > 1 ? levels : levels[0]);
  if (depth === '8m') file.toMuLaw();
  return Buffer.from(file.toBuffer());
}

export const tone = (hertz, rate, seconds, level = 0.5) =>
  Array.from({ length: rate * seconds }, (_, at) => level * Math.sin((2 * Math.PI * hertz * at) / rate));

export const WORDS = [
  '[PAD]',
  '[UNK]',
  '[CLS]',
  '[SEP]',
  'good',
  'bad',
  'film',
  'ada',
  'love',
  '##lace',
  'in',
  'paris',
];
export const TOKENS = {
  input_ids: input('int64', 'batch', 'length'),
  attention_mask: input('int64', 'batch', 'length'),
};

/** A folder with a model that looks up a row of scores for each token, and then applies `nodes` to `scores`. */
function lookupFolder(rowOf, labels, nodes, initializers) {
  return {
    'onnx/model.onnx': declared(TOKENS, {
      nodes: [node('Gather', ['table', 'input_ids'], ['scores'], {}, 'lookup'), ...nodes],
      initializers: { table: f32(WORDS.map(rowOf)), ...initializers },
      outputs: ['logits'],
    }),
    'vocab.txt': WORDS.join('\n'),
    'config.json': JSON.stringify({ id2label: { ...labels } }),
  };
}

export const HOSTILE_LABEL = '=1+1 <img src=x onerror=alert(1)>\u001b[2J';

/** "good" adds 2 to the second class, and "bad" to the first. */
export const sentimentFolder = lookupFolder(
  (word) => [word === 'bad' ? 2 : 0, word === 'good' ? 2 : 0],
  [HOSTILE_LABEL, 'POSITIVE'],
  [node('ReduceSum', ['scores', 'axis'], ['logits'], { keepdims: 0 })],
  { axis: i64([1]) },
);

const oneHot = (index, length) => Array.from({ length }, (_, at) => (at === index ? 9 : 0));

export const entityFolder = lookupFolder(
  (word) => oneHot({ ada: 1, love: 2, '##lace': 0, paris: 3 }[word] ?? 0, 4),
  ['O', 'B-PER', 'I-PER', 'B-LOC'],
  [node('Identity', ['scores'], ['logits'])],
);

/** Each word is followed by the next in the vocabulary. */
export const decoderFolder = lookupFolder(
  (_, id) => oneHot(id + 1, WORDS.length),
  [],
  [node('Identity', ['scores'], ['logits'])],
);

/** As skl2onnx writes a pipeline: an input for each column, a label, and a map of probabilities for each row. */
export const pipelineModel = declared(
  { Petal_Length: input('float32', 'rows', 1), soil: input('string', 'rows', 1) },
  {
    opsets: { 'ai.onnx.ml': 3 },
    nodes: [
      node('ai.onnx.ml:LabelEncoder', ['soil'], ['wet'], {
        keys_strings: ['sand, wet'],
        values_floats: float([1]),
        default_float: float(0),
      }),
      node('Concat', ['Petal_Length', 'wet'], ['features'], { axis: 1 }),
      node('ai.onnx.ml:LinearClassifier', ['features'], ['output_label', 'scores'], {
        coefficients: float([0, 0, 1, -10]),
        intercepts: float([0, -2]),
        classlabels_strings: ['small', 'large'],
        post_transform: 'SOFTMAX',
      }),
      node('ai.onnx.ml:ZipMap', ['scores'], ['output_probability'], { classlabels_strings: ['small', 'large'] }),
    ],
    outputs: ['output_label', 'output_probability'],
  },
);

/** In the layout of YOLO v8, for 64 pixels: a dog, a weaker box on it, a cat, and five boxes of nothing. */
export const yoloModel = constant(
  { images: input('float32', 1, 3, 64, 64) },
  {
    output0: f32([
      [
        [16, 17, 48],
        [32, 32, 24],
        [16, 16, 8],
        [16, 16, 16],
        [0, 0, 0.6],
        [0.9, 0.8, 0],
      ].map((row) => [...row, 0, 0, 0, 0, 0]),
    ]),
  },
  { properties: { imgsz: '[64, 64]', names: `{0: 'cat', 1: "shepherd's dog"}` } },
);

/** Like Silero, it takes a rate and a state. It gives the peak of each window, and counts the windows in its state. */
export const detectorModel = declared(
  { input: input('float32', 'batch', 'samples'), state: input('float32', 2, 'batch', 1), sr: input('int64') },
  {
    nodes: [node('ReduceMax', ['input', 'axis'], ['output']), node('Add', ['state', 'one'], ['stateN'])],
    initializers: { axis: i64([1]), one: f32(1) },
    outputs: ['output', 'stateN'],
  },
);

/** Serves `{ 'owner/name': { path: contents } }` at the hub's addresses. A name with "unlisted" cannot be listed. */
export async function serveHub(repositories) {
  const requests = [];
  const server = createServer(({ url, method, headers }, response) => {
    requests.push({ url, method, authorization: headers.authorization });
    const send = (status, body) =>
      response
        .writeHead(status, { 'access-control-allow-origin': '*', 'content-length': Buffer.byteLength(body) })
        .end(body);
    const [, listed] = /^\/api\/models\/(.+)\/tree\/main/.exec(url) ?? [];
    const [, name, path] = /^\/(.+)\/resolve\/main\/(.+)/.exec(url) ?? [];
    if (repositories[listed] && !listed.includes('unlisted')) {
      const entries = Object.entries(repositories[listed]).map(([file, contents]) => ({
        type: 'file',
        path: file,
        size: Buffer.byteLength(contents),
        oid: createHash('sha1').update(contents).digest('hex'),
      }));
      return send(200, JSON.stringify(entries));
    }
    const contents = repositories[name]?.[decodeURIComponent(path)];
    return contents ? send(200, contents) : send(404, '');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    endpoint: `http://127.0.0.1:${server.address().port}`,
    requests,
    close: () => server.close().closeAllConnections(),
  };
}
