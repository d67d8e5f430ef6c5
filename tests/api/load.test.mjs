import assert from 'node:assert/strict';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { configure, load } from 'onnxlens';
import { f32, model, node } from '../support/onnx.mjs';
import { scratchFolder, writeFiles } from '../support/project.mjs';
import { addRelu, assertEngineWorks, failsWith, float32, largeProduct, programOf } from './models.mjs';

const weights = new Uint8Array(Float32Array.of(9, 10, 20).buffer);

function withExternalData(location, offset = '4') {
  const external_data = Object.entries({ location, offset, length: '8' }).map(([key, value]) => ({ key, value }));
  const initializers = { w: { dims: [2], data_type: 1, data_location: 'EXTERNAL', external_data } };
  return model({ nodes: [node('Add', ['x', 'w'], ['y'])], inputs: { x: float32(2) }, initializers, outputs: ['y'] });
}

async function assertHasWeights(source, options) {
  const program = await (await load(source, options)).convert();
  assert.deepEqual(await program.run([f32([1, 2])]), { y: f32([11, 22]) });
}

const large = largeProduct();
const files = {
  'large.onnx': large.bytes,
  'a b/model.onnx': withExternalData('data/w #1.bin'),
  'a b/data/w #1.bin': weights,
  'lonely/model.onnx': withExternalData('gone.bin'),
  'a b/encoded.onnx': withExternalData('%2e%2e/secret.bin'),
  'secret.bin': weights,
};
const folder = scratchFolder(files);

const server = createServer((request, response) => {
  const [, manner, ...path] = decodeURIComponent(request.url).split('/');
  const file = files[path.join('/')];
  if (!file && manner === 'app')
    return response.setHeader('content-type', 'text/html').end('<!doctype html><title>An app</title>');
  if (!file) return response.writeHead(404).end();
  if (manner === 'gzip') return response.setHeader('content-encoding', 'gzip').end(gzipSync(file));
  response.writeHead(200, { 'content-length': file.length });
  if (manner === 'whole' || manner === 'app') return response.end(file);
  response.write(file.subarray(0, 1000), () => manner === 'cut' && response.destroy());
});
await once(server.listen(0, '127.0.0.1'), 'listening');
after(() => server.close().closeAllConnections());
const origin = `http://127.0.0.1:${server.address().port}`;

for (const [name, source] of Object.entries({
  'a Uint8Array': () => large.bytes,
  'part of a Buffer': () => Buffer.concat([Buffer.from('xyz'), large.bytes]).subarray(3),
  'an ArrayBuffer': () => large.bytes.slice().buffer,
  'a Blob': () => new Blob([large.bytes.subarray(0, 70_001), large.bytes.subarray(70_001)]),
  'a Response': () => new Response(large.bytes),
  'a path': () => join(folder, 'large.onnx'),
  'a file URL': () => pathToFileURL(join(folder, 'large.onnx')),
  'a URL': () => new URL(`${origin}/whole/large.onnx`),
  'a compressed URL': () => `${origin}/gzip/large.onnx`,
})) {
  test(`a model loads from ${name}`, async () => {
    assert.deepEqual((await (await programOf(source())).run([large.x])).y, large.y);
  });
}

test('progress rises to the size of the file, and has no total under compression', async () => {
  for (const [manner, total] of [
    ['whole', large.bytes.length],
    ['gzip', null],
  ]) {
    const reports = [];
    await load(`${origin}/${manner}/large.onnx`, { onProgress: (report) => reports.push(report) });
    assert.ok(reports.length > 1 && reports.every(({ loaded }, index) => loaded > (reports[index - 1]?.loaded ?? 0)));
    assert.deepEqual(reports.at(-1), { loaded: large.bytes.length, total });
  }
});

test('a download can be aborted, before it starts and while it is stalled', async () => {
  await failsWith(load(addRelu, { signal: AbortSignal.abort() }), 'aborted');
  for (const source of [`${origin}/stall/large.onnx`, await fetch(`${origin}/stall/large.onnx`)]) {
    const controller = new AbortController();
    await failsWith(
      load(source, { signal: controller.signal, onProgress: () => setTimeout(() => controller.abort()) }),
      'aborted',
    );
  }
});

test('a source that cannot be read is named with the cause', async () => {
  await failsWith(load(join(folder, 'missing.onnx')), 'io', /missing\.onnx.*no such file/);
  await failsWith(load(folder), 'io', /folder/);
  await failsWith(load(`${origin}/whole/missing.onnx?token=secret`), 'io', /missing\.onnx: HTTP 404/);
  await failsWith(load(new Response('', { status: 503 })), 'io', /503/);
  await failsWith(load(`${origin}/cut/large.onnx`), 'io', /large\.onnx/);
  await failsWith(
    load(new Response(new ReadableStream({ pull: (controller) => controller.enqueue('text') }))),
    'invalid-input',
    /each piece/,
  );
  for (const source of [undefined, null, 42, {}, Promise.resolve(addRelu)])
    await failsWith(load(source), 'invalid-input', /the model must be/);
  await assertEngineWorks();
});

for (const [name, bytes, message] of [
  ['an empty file', '', /empty/],
  ['a Git LFS pointer', 'version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n', /LFS/],
  ['an error page', '<!DOCTYPE html>\n<html><body>Not found</body></html>', /HTML/],
  ['an archive', gzipSync(addRelu), /gzip|archive|compressed/],
  ['half of a model', large.bytes.subarray(0, large.bytes.length >> 1), /cut off/],
]) {
  test(`${name} is called what it is`, async () => {
    await failsWith(load(Buffer.from(bytes)), 'invalid-model', message);
    await assertEngineWorks();
  });
}

test('external data is found beside a path, a URL or a Response, or is given', async () => {
  await assertHasWeights(join(folder, 'a b/model.onnx'));
  await assertHasWeights(`${origin}/whole/a b/model.onnx`);
  await assertHasWeights(await fetch(`${origin}/whole/a b/model.onnx`));
  for (const data of [weights, weights.buffer, new Blob([weights])]) {
    await assertHasWeights(withExternalData('./w.bin'), { externalData: { 'w.bin': data } });
  }
});

test('missing or short external data is named', async () => {
  await failsWith(load(join(folder, 'lonely/model.onnx')), 'io', /gone\.bin/);
  await failsWith(load(`${origin}/whole/lonely/model.onnx`), 'io', /gone\.bin: HTTP 404/);
  await failsWith(load(withExternalData('gone.bin')), 'io', /gone\.bin.*externalData/);
  await failsWith(
    assertHasWeights(withExternalData('w.bin', '8'), { externalData: { 'w.bin': weights } }),
    'invalid-model',
    /w\.bin/,
  );
});

test("a server's front page is not taken for missing external data", async () => {
  await failsWith(load(`${origin}/app/lonely/model.onnx`), 'io', /gone\.bin.*HTML page/);
});

test('reading stops at the limit, whether a file states its size, never ends or has many names', async (context) => {
  configure({ limits: { modelBytes: 1e6, memoryBytes: 1e6 } });
  context.after(() => configure({ limits: { modelBytes: 2 ** 31 - 1, memoryBytes: 2 ** 32 } }));
  let pieces = 0;
  const pull = (controller) =>
    ++pieces > 1000 ? controller.error(new Error('read too far')) : controller.enqueue(new Uint8Array(1e5));
  const endless = () => new Response(new ReadableStream({ pull }));
  await failsWith(load(`${origin}/stall/large.onnx`), 'limit', /large\.onnx.*limits\.modelBytes/);
  await failsWith(load(endless()), 'limit', /limits\.modelBytes/);
  await failsWith(
    load(withExternalData('w.bin'), { externalData: { 'w.bin': endless() } }),
    'limit',
    /limits\.memoryBytes/,
  );

  const alias = (index) => ({
    dims: [1],
    data_type: 1,
    data_location: 'EXTERNAL',
    external_data: [{ key: 'location', value: `${'./'.repeat(index)}w.bin` }],
  });
  const initializers = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`w${index}`, alias(index)]));
  const aliased = scratchFolder({
    'model.onnx': model({ initializers, outputs: ['w0'] }),
    'w.bin': new Uint8Array(1e5),
  });
  await failsWith(load(join(aliased, 'model.onnx')), 'limit', /limits\.memoryBytes/);
});

test("external data never leaves the model's folder or base URL", async () => {
  const inner = join(folder, 'inner');
  mkdirSync(inner);
  symlinkSync(join(folder, 'secret.bin'), join(inner, 'link.bin'));
  symlinkSync(folder, join(inner, 'up'));
  for (const location of [
    '../secret.bin',
    'a/../../secret.bin',
    join(folder, 'secret.bin'),
    'link.bin',
    'up/secret.bin',
  ]) {
    writeFiles(inner, { 'model.onnx': withExternalData(location) });
    await failsWith(load(join(inner, 'model.onnx')), 'invalid-model', /folder/);
  }
  await failsWith(load(`${origin}/whole/a b/encoded.onnx`), 'io', /%252e%252e/);
});

test("a model hub's cache, in which both files are links into one folder, loads", async () => {
  const cache = scratchFolder({
    'blobs/1': withExternalData('model.onnx_data'),
    'blobs/2': weights,
    'snapshot/config.json': '{}',
  });
  symlinkSync('../blobs/1', join(cache, 'snapshot/model.onnx'));
  symlinkSync('../blobs/2', join(cache, 'snapshot/model.onnx_data'));
  await assertHasWeights(join(cache, 'snapshot/model.onnx'));
});

test('a file or buffer that changes between load and convert is an error, not a wrong answer', async () => {
  const path = join(scratchFolder({ 'model.onnx': large.bytes }), 'model.onnx');
  const fromFile = await load(path);
  appendFileSync(path, 'more');
  await failsWith(fromFile.convert(), 'io', /changed/);
  const { buffer } = large.bytes.slice();
  const fromBuffer = await load(buffer);
  structuredClone(buffer, { transfer: [buffer] });
  await failsWith(fromBuffer.convert(), 'io', /transferred/);
});

test('a file is closed with the last object that needs it', { skip: !existsSync('/dev/fd') }, async () => {
  const openFiles = () => readdirSync('/dev/fd').length;
  const before = openFiles();
  for (let round = 0; round < 20; round++) (await programOf(join(folder, 'large.onnx'))).dispose();
  assert.ok(openFiles() <= before);
});
