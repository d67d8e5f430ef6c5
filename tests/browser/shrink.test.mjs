// The Shrink tab, from samples to a downloaded model.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'onnxlens';
import { completeInputs, writeNpy } from 'onnxlens/inspect';
import { model, node } from '../support/onnx.mjs';
import { scratchFolder } from '../support/project.mjs';
import { servePage } from './inspector.mjs';
import { assertAccessible, lacks, shows, startWalks } from './walks.mjs';

/** Numbers from -0.5 to 0.5, seeded by the name. */
async function noise(name, dims) {
  const { [name]: made } = await completeInputs([{ name, type: 'float32', dims }]);
  return { ...made, data: made.data.map((value) => value - 0.5) };
}

const files = {
  'layers.onnx': model({
    inputs: { x: { type: 'float32', dims: [8, 128] } },
    outputs: { y: { type: 'float32', dims: [8, 128] } },
    initializers: { first: await noise('first', [128, 256]), second: await noise('second', [256, 128]) },
    nodes: [
      node('MatMul', ['x', 'first'], ['h'], {}, 'up'),
      node('Relu', ['h'], ['r']),
      node('MatMul', ['r', 'second'], ['y'], {}, 'down'),
    ],
  }),
};
const sampleNames = Array.from({ length: 10 }, (_, index) => `${index}.npy`);
for (const name of sampleNames) files[name] = await writeNpy(await noise(name, [8, 128]));
const folder = scratchFolder(files);
const walk = await startWalks(await servePage({ '/models/': folder }));

walk('a model is shrunk, repicked, pinned and downloaded', '/models/layers.onnx', async (controls) => {
  const { page, button, pick, idle, download, alert, selection } = controls;
  const report = page.getByRole('status', { name: 'Shrunk model' });
  const weights = page.getByRole('table', { name: 'Weights' });
  const bitsOf = (name) =>
    weights
      .getByRole('row', { name: new RegExp(name) })
      .getByRole('cell')
      .nth(2)
      .innerText();
  const shrink = () => button('Shrink model').click().then(idle);
  const fetched = () =>
    page.evaluate(() => performance.getEntriesByType('resource').some(({ name }) => /ShrinkPanel/.test(name)));

  assert.equal(await fetched(), false);
  await button('Shrink').click();
  await pick(
    'Choose samples',
    sampleNames.map((name) => join(folder, name)),
  );
  assert.equal(await fetched(), true);
  await button('10 samples').waitFor();
  await shrink();
  await shows(report, /on 2 samples\. A run:/);
  assert.deepEqual([await bitsOf('first'), await bitsOf('second')], ['8', '8']);
  assert.equal(await page.getByLabel('Colour').inputValue(), 'bits');
  await assertAccessible(page);

  await page
    .getByRole('img', { name: 'Error against size' })
    .locator('.u-over')
    .click({ position: { x: 2, y: 20 } });
  await idle();
  assert.deepEqual([await bitsOf('first'), await bitsOf('second')], ['4', '4']);

  await page.getByLabel('Keep second in float').check();
  await shows(report, /pins have changed/);
  await shows(selection, 'down');
  await shrink();
  await alert.waitFor();
  await page.getByLabel('MB', { exact: true }).fill('0.17');
  await shrink();
  await lacks(report, /pins have changed/);
  assert.deepEqual([await bitsOf('first'), await bitsOf('second')], ['8', '32']);

  const path = await download('Download', join(folder, 'small.onnx'));
  assert.ok(statSync(path).size <= 170_000);
  const { y } = await (await (await load(path)).convert()).run({ x: await noise('x', [8, 128]) });
  assert.deepEqual(y.dims, [8, 128]);
});
