// Headers and signed queries reach the model's origin, and no other.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'onnxlens';
import { f32 } from '../support/onnx.mjs';
import { privateFiles, startOrigins } from '../support/private-models.mjs';
import { failsWith } from './models.mjs';

const headers = { authorization: 'Bearer secret', 'x-key': 'secret' };

async function assertLoads(source, options) {
  const program = await (await load(source, options)).convert();
  assert.deepEqual(await program.run([f32([1, 2])]), { y: f32([11, 22]) });
}

test('headers of each form are sent for the model and its external data', async (context) => {
  const { home } = await startOrigins(context);
  for (const form of [headers, new Headers(headers), Object.entries(headers), new Map(Object.entries(headers))])
    await assertLoads(`${home.url}/token/model.onnx`, { headers: form });
  await assertLoads(await fetch(`${home.url}/token/model.onnx`, { headers }), { headers });
  await failsWith(load(`${home.url}/token/model.onnx`), 'io', /HTTP 403/);
});

test('headers follow a redirect within the origin, and stop for good where it is left', async (context) => {
  const { home, other, leaks } = await startOrigins(context);
  await assertLoads(`${home.url}/moved/model.onnx`, { headers });
  await assertLoads(`${home.url}/hub/model.onnx`, { headers });
  await failsWith(load(`${home.url}/by-way-of-other/model.onnx`, { headers }), 'io', /HTTP 403/);
  await failsWith(load(`${home.url}/endless/model.onnx`, { headers }), 'io', /without end/);
  assert.deepEqual([other.requests.length, leaks()], [3, []]);
});

test("external data at another origin gets neither the headers nor the model's query", async (context) => {
  const { home, other, leaks } = await startOrigins(context);
  const externalData = { 'w.bin': `${other.url}/open/w.bin` };
  await assertLoads(`${home.url}/signed/model.onnx?sig=secret`, { headers, externalData });
  assert.deepEqual([other.requests.length, leaks()], [1, []]);
});

test('for a model without an origin, headers go to that of its external data if there is only one', async (context) => {
  const { home, other } = await startOrigins(context);
  const externalData = { 'w.bin': `${home.url}/token/w.bin` };
  await assertLoads(privateFiles['model.onnx'], { headers, externalData });
  const both = { headers, externalData: { ...externalData, 'more.bin': `${other.url}/open/w.bin` } };
  await failsWith(load(privateFiles['model.onnx'], both), 'invalid-input', /one origin/);
});

test('a redirected Response takes no headers to where it ended, and says what to do', async (context) => {
  const { home, leaks } = await startOrigins(context);
  const response = await fetch(`${home.url}/hub/model.onnx`, { headers: { authorization: 'Bearer secret' } });
  await failsWith(load(response, { headers }), 'io', /w\.bin: HTTP 403.*redirected.*load\(url, { headers }\)/);
  assert.deepEqual(leaks(), []);
});

test("the model's query goes with its external data, unless only the model takes it", async (context) => {
  const { home, leaks } = await startOrigins(context);
  for (const manner of ['signed', 'signed-hub', 'signed-model'])
    await assertLoads(`${home.url}/${manner}/model.onnx?sig=secret`);
  await assertLoads(await fetch(`${home.url}/signed/model.onnx?sig=secret`));
  assert.deepEqual(leaks(), []);
});

test('wrong headers are refused without repeating their values', async () => {
  for (const wrong of [{ authorization: 'Bearer\nsecret' }, { 'Authorization: secret': '' }, ['x-key: secret']])
    await failsWith(load('model.onnx', { headers: wrong }), 'invalid-input', /^(?!.*secret).*header/s);
  await failsWith(load('model.onnx', { headers: 'Bearer secret' }), 'invalid-input', /^(?!.*secret).*header/s);
  await failsWith(load('model.onnx', { headers: { authorization: undefined } }), 'invalid-input', /authorization/);
});
