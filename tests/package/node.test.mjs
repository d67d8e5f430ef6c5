import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { publint } from 'publint';
import { importSource, output, projectRoot, scratchFolder, writeFiles } from '../support/project.mjs';
import { digits, installedApp } from './installed.mjs';

const { currentNode } = await importSource('wasm/toolchain/tools.ts');
const appFile = (name) => readFileSync(new URL(`apps/${name}`, import.meta.url));
const printDigit =
  "(await import('./read-digit.js')).readDigit(onnxlens, 'digits.onnx', { worker: process.argv[2] === 'true' }).then(({ digit }) => console.log(digit))";
const { folder, tarball } = await installedApp({
  'digits.onnx': digits,
  'read-digit.js': appFile('read-digit.js'),
  'import.mjs': `import * as onnxlens from 'onnxlens'; (async () => ${printDigit})();`,
  'require.cjs': `const onnxlens = require('onnxlens'); (async () => ${printDigit})();`,
  'consumer.mts': appFile('consumer.ts'),
  'consumer.cts': appFile('consumer.ts'),
});
const installed = join(folder, 'node_modules/onnxlens');
const node = (args, program = process.execPath) => output(program, args, { cwd: folder });

for (const [name, program] of [
  ['this Node', process.execPath],
  ['a current Node', currentNode()],
]) {
  for (const script of ['import.mjs', 'require.cjs']) {
    test(`${script} runs a model in ${name}, with and without a worker`, async () => {
      for (const worker of ['false', 'true']) assert.equal(await node([script, worker], program), '1\n');
    });
  }

  test(`onnxlens/ort stands in for each name of onnxruntime in ${name}`, async () => {
    const source = `(async () => {
      const runtimes = [require('onnxlens/ort'), require('onnxruntime-node'), require('onnxruntime-web/wasm'), await import('onnxlens/ort/webgpu'),
        await import('onnxruntime-web'), await import('onnxruntime-web/jspi'), require('onnxruntime-common'),
        (await import('onnxruntime-node')).default];
      for (const { InferenceSession, Tensor } of runtimes) {
        const session = await InferenceSession.create('digits.onnx');
        console.log((await session.run({ image: new Tensor(new Float32Array(784), [1, 1, 28, 28]) })).probabilities.size);
      }
      await runtimes[0].InferenceSession.create('missing').catch((error) => console.log(error instanceof require('onnxlens').OnnxLensError));
    })()`;
    writeFiles(folder, { 'ort.cjs': source });
    assert.equal(await node(['--import', 'onnxlens/ort/register', 'ort.cjs'], program), `${'10\n'.repeat(8)}true\n`);
  });
}

test('the bin runs', async () => {
  assert.match(
    await output(join(folder, 'node_modules/.bin/onnxlens'), ['info', 'digits.onnx'], { cwd: folder }),
    /probabilities/,
  );
});

test('importing it, as server-side rendering does, starts nothing and sets no global', async () => {
  const source = `
    const touched = [];
    globalThis.fetch = WebAssembly.compile = WebAssembly.instantiate = () => touched.push('engine');
    process.on('worker', () => touched.push('worker'));
    const before = Reflect.ownKeys(globalThis);
    for (const entry of ['', '/ort', '/inspect', '/dist/index.js', '/dist/ort.js', '/dist/inspect.js']) await import('onnxlens' + entry);
    process.on('exit', () => console.log([...touched, ...Reflect.ownKeys(globalThis).filter((key) => !before.includes(key))].length));`;
  assert.equal(await node(['--input-type=module', '-e', source]), '0\n');
});

test('a server bundle runs without node_modules, as a module and as CommonJS', async () => {
  const { default: onnxlens } = await import(join(installed, 'dist/esbuild.node.js'));
  for (const [format, name] of [
    ['esm', 'server.mjs'],
    ['cjs', 'server.cjs'],
  ]) {
    const deployed = scratchFolder({ 'digits.onnx': digits });
    await build({
      absWorkingDir: folder,
      entryPoints: ['import.mjs'],
      outfile: join(deployed, name),
      bundle: true,
      platform: 'node',
      format,
      logLevel: 'error',
      plugins: [onnxlens()],
    });
    assert.equal(await output(process.execPath, [name, 'true'], { cwd: deployed }), '1\n');
  }
});

test('the types hold for ESM and CommonJS', async () => {
  const options = ['--strict', '--noEmit', '--module', 'node16', '--target', 'es2022'];
  await node([join(projectRoot, 'node_modules/typescript/bin/tsc'), ...options, 'consumer.mts', 'consumer.cts']);
});

test("code written for onnxruntime-web compiles with its types and with ours, also under node10's resolution", async () => {
  const source = String(appFile('written-for-onnxruntime.ts'));
  const theirs = join(projectRoot, 'node_modules/onnxruntime-common');
  writeFiles(folder, {
    'theirs.ts': source.replaceAll('onnxruntime-web', theirs),
    'ours.ts': source.replaceAll('onnxruntime-web', 'onnxlens/ort'),
    'others.ts':
      "import 'onnxlens'; export { readNpy } from 'onnxlens/inspect'; export { Tensor } from 'onnxlens/ort/webgpu'; export { listSupportedBackends } from 'onnxlens/ort/node';",
  });
  const options = [
    '--strict',
    '--noEmit',
    '--esModuleInterop',
    '--module',
    'commonjs',
    '--moduleResolution',
    'node10',
    '--target',
    'es2022',
  ];
  await node([join(projectRoot, 'node_modules/typescript/bin/tsc'), ...options, 'theirs.ts', 'ours.ts', 'others.ts']);
});

test('the tarball passes publint, has no install script, and carries the licences', async () => {
  const { messages } = await publint({
    pack: { tarball: new Uint8Array(readFileSync(tarball)).buffer },
    level: 'warning',
  });
  assert.deepEqual(messages, []);
  const { scripts } = JSON.parse(readFileSync(join(installed, 'package.json')));
  assert.deepEqual(
    Object.keys(scripts).filter((name) => name.endsWith('install')),
    [],
  );
  assert.match(readFileSync(join(installed, 'LICENSE'), 'utf8'), /MIT/);
  const notices = readFileSync(join(installed, 'dist/THIRD_PARTY_NOTICES.txt'), 'utf8');
  for (const name of ['Protocol Buffers', 'ONNX', 'Emscripten', 'musl', 'LLVM libcxx', 'preact', 'fflate'])
    assert.match(notices, new RegExp(`^${name}.*\n===`, 'm'));
});

test('the JavaScript for load, convert and run is at most 40 KB gzipped, the worker included', async (context) => {
  const stdin = { contents: "export { load } from 'onnxlens'", resolveDir: folder };
  const { outputFiles } = await build({ stdin, bundle: true, minify: true, format: 'esm', write: false });
  const [main, worker] = [outputFiles[0].contents, readFileSync(join(installed, 'dist/onnxlens-worker.js'))].map(
    (bytes) => gzipSync(bytes).length,
  );
  context.diagnostic(`${main} bytes, and ${worker} for the worker`);
  assert.ok(main + worker <= 40_000);
});

test('each of the four wasm files is at most 1.5 MB, and 500 KB gzipped', (context) => {
  const names = readdirSync(join(installed, 'dist')).filter((name) => name.endsWith('.wasm'));
  assert.equal(names.length, 4);
  for (const name of names) {
    const bytes = readFileSync(join(installed, 'dist', name));
    const gzipped = gzipSync(bytes, { level: 9 }).length;
    context.diagnostic(`${name}: ${bytes.length} bytes, ${gzipped} gzipped`);
    assert.ok(bytes.length <= 1_500_000 && gzipped <= 500_000, name);
  }
});
