// Files are told apart by their content, none is dropped in silence, and a test folder gets one verdict.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { after } from 'node:test';
import { zipSync } from 'fflate';
import { writeNpy } from 'onnxlens/inspect';
import { rootModel, writeModels } from '../inspect/models.mjs';
import { encode, f32, i64, model, node, tensorProto } from '../support/onnx.mjs';
import { pageUrl, servePage } from './inspector.mjs';
import { lacks, shows, startWalks } from './walks.mjs';

const proto = (tensor) => encode('TensorProto', tensorProto('', tensor));
const npz = (arrays) =>
  zipSync(Object.fromEntries(Object.entries(arrays).map(([name, array]) => [`${name}.npy`, writeNpy(array)])));

/** A test of Neg, whose last data set expects `expected` of `given`. */
function negCase(given, expected, more = {}) {
  return zipSync({
    'case/model.onnx': model({ inputs: { x: given }, outputs: { y: given }, nodes: [node('Neg', ['x'], ['y'])] }),
    'case/test_data_set_0/input_0.pb': proto({ ...given, data: given.data.map((item) => item - item) }),
    'case/test_data_set_0/output_0.pb': proto({ ...given, data: given.data.map((item) => item - item) }),
    'case/test_data_set_1/input_0.pb': proto(given),
    'case/test_data_set_1/output_0.pb': proto(expected),
    ...more,
  });
}

const pair = f32([1, 2]);
const pathOf = writeModels({
  'small-wrong.zip': negCase(f32([1000, 0.01]), f32([-1000, -0.02])),
  'off-by-one.zip': negCase(i64([100_000, 5]), i64([-100_000, -6])),
  'own-rules.zip': negCase(pair, f32([-1.05, -2]), { 'case/data.json': Buffer.from('{"rtol": 0.1, "atol": 0}') }),
  'masked.onnx': model({
    inputs: { x: pair, attention_mask: pair },
    outputs: { y: pair },
    nodes: [node('Mul', ['x', 'attention_mask'], ['y'])],
  }),
  'misspelt.npz': npz({ x: pair, attn_mask: pair }),
  'inputs.npz': npz({ x: pair, attention_mask: pair }),
  'stray.npz': npz({ y: f32([1, 4]), mystery: pair }),
  'model.pb': rootModel(0),
  'tensorflow.pb': Buffer.from('\n\x10\n\x01x\x12\x0bPlaceholder\n\x09\n\x01y\x12\x04Relu', 'latin1'),
  'config.json': '{"hidden_size": 4}',
  'short/weights.bin': Float32Array.of(10),
  'cut.npy': writeNpy(pair).subarray(0, 40),
});
const server = await servePage({ '/models/': pathOf() });

/** Like a model hub: `/moved/NAME` redirects to an address that has no name, and `/private/` sends no CORS header. */
const hub = createServer(({ url }, response) => {
  const [, route, name] = url.split('/');
  const headers = route === 'private' ? {} : { 'access-control-allow-origin': '*' };
  if (route === 'moved' || route === 'latest') {
    const target = route === 'moved' ? name : 'own-rules.zip';
    response.writeHead(302, { ...headers, location: `/blobs/${Buffer.from(target).toString('hex')}` }).end();
  } else if (/^[\da-f]+$/.test(name))
    response.writeHead(200, headers).end(readFileSync(pathOf(Buffer.from(name, 'hex').toString())));
  else response.writeHead(route === 'private' ? 200 : 404, headers).end();
});
await once(hub.listen(0, '127.0.0.1'), 'listening');
after(() => hub.close().closeAllConnections());
const hubUrl = `http://127.0.0.1:${hub.address().port}/`;
const walk = await startWalks(server, { otherHosts: [hubUrl] });

walk(
  '?model= follows redirects to a model, its data and an archive, and explains CORS',
  `${hubUrl}moved/external.onnx`,
  async (controls) => {
    const { page, run, type, outputs, conclusion, alert } = controls;
    await type('x', '1 2');
    await run();
    await shows(outputs, '22');
    for (const address of ['moved/own-rules.zip', 'latest/release']) {
      await page.goto(pageUrl(server, hubUrl + address));
      await run();
      await shows(conclusion, 'The test passes');
    }
    await page.goto(pageUrl(server, `${hubUrl}private/model.onnx`));
    await shows(alert, /model\.onnx.*Access-Control-Allow-Origin/);
  },
);

walk(
  'a test folder gets the verdict of onnxlens test, in view after Run',
  '/models/small-wrong.zip',
  async (controls) => {
    const { page, button, run, open, type, compareWith, conclusion } = controls;
    await run();
    await shows(conclusion, /The test fails.*test_data_set_1/);
    await button('Compare').click();
    await button('Use a tolerance').click();
    await shows(conclusion, 'within the tolerance of 0.001');
    await open(pathOf('off-by-one.zip'));
    await run();
    await shows(conclusion, 'The test fails');
    await open(pathOf('own-rules.zip'));
    await run();
    await shows(conclusion, /The test passes.*rtol 0.1/);
    await type('x', '5 6');
    await run();
    await shows(conclusion, 'came from other inputs');
    await compareWith(pathOf('small-wrong.zip'));
    await shows(conclusion, 'The test fails');
    await lacks(page, 'Out of date');
  },
);

walk('a refused or unmatched file is never passed over', '/models/masked.onnx', async (controls) => {
  const { button, run, open, compareWith, conclusion, alert, rows } = controls;
  await open(pathOf('misspelt.npz'));
  await shows(alert, /misspelt\.npz.*attn_mask/);
  await run();
  assert.equal(await rows.count(), 0);
  await button('Keep the inputs below').click();
  await run();
  assert.equal(await rows.count(), 1);

  await open(pathOf('inputs.npz'));
  await compareWith(pathOf('stray.npz'));
  await shows(conclusion, /Not checked.*"mystery"/);
  await compareWith(pathOf('cut.npy'));
  await shows(alert, /reference cut\.npy/);
});

walk(
  'files are known by their content, and external data can come late or twice',
  '/models/loop.onnx',
  async (controls) => {
    const { page, run, open, type, alert, outputs } = controls;
    await open(pathOf('model.pb'));
    await shows(page.getByRole('banner'), 'model.pb');
    await open(pathOf('tensorflow.pb'));
    await shows(alert, 'tensorflow.pb is a TensorFlow graph');

    await open(pathOf('external.onnx'));
    await shows(alert, 'needs its external data "weights.bin"');
    await open(pathOf('config.json'));
    await shows(alert, /config\.json is a JSON object.*"weights.bin"/);
    await open(pathOf('short/weights.bin'));
    await shows(alert, 'weights.bin');
    await open(pathOf('weights.bin'));
    await type('x', '1 2');
    await run();
    await shows(outputs, '22');
    assert.equal(await alert.count(), 0);
  },
);
