// Wide SIMD sets a flag for the whole process, so each case has a process of its own.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { cli, importSource, output, projectRoot, scratchFolder } from '../support/project.mjs';
import { largeProduct } from './models.mjs';

const { currentNode } = await importSource('wasm/toolchain/tools.ts');
const { ensureModel } = await importSource('tests/models/ensure.ts');
const { toleranceOf } = await importSource('tests/models/catalogue.ts');
const model = join(scratchFolder({ 'model.onnx': largeProduct().bytes }), 'model.onnx');
const onX64 = { skip: process.arch !== 'x64' };

async function evaluate(source) {
  const prelude = `
    import * as onnxlens from 'onnxlens';
    const { configure, engineInfo } = onnxlens;
    const print = (value) => console.log(JSON.stringify(value));`;
  return JSON.parse(await output(currentNode(), ['--input-type=module', '-e', prelude + source]));
}

test('whole models agree with native onnxruntime under wide SIMD, on two threads', onX64, async () => {
  const names = ['resnet18', 'minilm', 'minilm-int8'];
  const { simd, errors } = await evaluate(`
    import { compareOutputs } from './tests/models/checks.mjs';
    configure({ simd: 'wide', maxThreads: 2 });
    const errors = [];
    for (const folder of ${JSON.stringify(names.map((name) => ensureModel(name)))})
      errors.push((await compareOutputs(onnxlens, folder)).error);
    print({ simd: (await engineInfo()).simd, errors });`);
  assert.equal(simd, 'wide');
  names.forEach((name, index) => assert.ok(errors[index] <= toleranceOf(name), `${name} is off by ${errors[index]}`));
});

test('wide SIMD gives the same bits as relaxed SIMD, also in a worker', onX64, async () => {
  const run = (simd) =>
    evaluate(`
      import { readDataSet } from './tests/models/data-sets.mjs';
      configure({ simd: '${simd}', worker: true });
      const folder = ${JSON.stringify(ensureModel('resnet18'))};
      const program = await (await onnxlens.load(folder + '/model.onnx')).convert();
      const [{ data }] = Object.values(await program.run(readDataSet(folder).feeds));
      print({ simd: (await engineInfo()).simd, data: [...data] });`);
  assert.deepEqual(await run('wide'), { ...(await run('relaxed')), simd: 'wide' });
});

test('where wide SIMD cannot work the error says why, and another setting then works', async () => {
  const attempt = (setup, settings = {}) =>
    evaluate(`
      ${setup};
      configure({ simd: 'wide', ...${JSON.stringify(settings)} });
      const { code, message } = await engineInfo().catch((error) => error);
      configure({ simd: 'plain' });
      print([code, message, (await engineInfo()).simd].join(' '));`);
  const oldNode = "Object.defineProperty(process.versions, 'node', { value: '22.1.0' })";
  assert.match(await attempt(oldNode), /^unsupported wide SIMD .* Node 26 or later, and this is 22\.1\.0 plain$/);
  assert.match(await attempt("Object.defineProperty(process, 'arch', { value: 'arm64' })"), /x86-64.*arm64.* plain$/);
  if (process.arch !== 'x64') return;
  const wasmUrl = join(projectRoot, 'dist/onnxlens-plain-single.wasm');
  assert.match(await attempt('', { wasmUrl }), /^unsupported .* a plain build plain$/);
});

test('the command line takes --simd wide, and passes it on', onX64, async () => {
  const args = [cli, 'run', model, '--simd', 'wide', '--json'];
  assert.ok(JSON.parse(await output(currentNode(), args)));
  const onArm = "data:text/javascript,Object.defineProperty(process, 'arch', { value: 'arm64' })";
  await assert.rejects(output(currentNode(), ['--import', onArm, ...args]), /wide SIMD is not available/);
});
