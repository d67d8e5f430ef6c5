// The Shrink tab, from samples to a downloaded model.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'onnxlens';
import { completeInputs, writeNpy } from 'onnxlens/inspect';
import { slowLayer } from '../edit/shrink-models.mjs';
import { model, node } from '../support/onnx.mjs';
import { scratchFolder } from '../support/project.mjs';
import { servePage } from './inspector.mjs';
import { launchFirefox } from './launch.mjs';
import { assertAccessible, lacks, shows, startWalks } from './walks.mjs';

/** Numbers from -0.5 to 0.5, seeded by the name. */
async function noise(name, dims) {
  const { [name]: made } = await completeInputs([{ name, type: 'float32', dims }]);
  return { ...made, data: made.data.map((value) => value - 0.5) };
}

const files = {
  'slow.onnx': slowLayer,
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
const serve = () => servePage({ '/models/': folder });
const walks = {
  Chromium: await startWalks(await serve()),
  Firefox: await startWalks(await serve(), { launch: launchFirefox }),
};

const reportOf = (page) => page.getByRole('status', { name: 'Shrunk model' });

async function shrinkAndPin(controls) {
  const { page, button, pick, idle, alert, selection } = controls;
  const report = reportOf(page);
  const weights = page.getByRole('table', { name: 'Weights' });
  // It waits for the bits, since a short task may end before Cancel is ever drawn.
  const showsBits = async (bitsByName) => {
    for (const [name, bits] of Object.entries(bitsByName)) {
      const cell = weights
        .getByRole('row', { name: new RegExp(name) })
        .getByRole('cell')
        .nth(2);
      await cell.filter({ hasText: new RegExp(`^${bits}\\s*$`) }).waitFor();
    }
    await idle();
  };
  const shrink = () => idle().then(() => button('Shrink model').click());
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
  await shows(report, /on 2 samples, and likely under [\d.]+% on others\. A run:/);
  await showsBits({ first: 8, second: 8 });
  assert.equal(await page.getByLabel('Colour').inputValue(), 'bits');
  await assertAccessible(page);

  await page
    .getByRole('img', { name: 'Error against size' })
    .locator('.u-over')
    .click({ position: { x: 2, y: 20 } });
  await showsBits({ first: 4, second: 4 });

  await page.getByLabel('Keep second in float').check();
  await shows(report, /pins have changed/);
  await shows(selection, 'down');
  await shrink();
  await alert.waitFor();
  const size = page.getByLabel('MB', { exact: true });
  await size.selectText();
  await size.pressSequentially('0.17');
  await shrink();
  await lacks(report, /pins have changed/);
  await showsBits({ first: 8, second: 32 });
}

async function shrinkAndDownload(controls) {
  await shrinkAndPin(controls);
  const path = await controls.download('Download', join(folder, 'small.onnx'));
  assert.ok(statSync(path).size <= 170_000);
  const { y } = await (await (await load(path)).convert()).run({ x: await noise('x', [8, 128]) });
  assert.deepEqual(y.dims, [8, 128]);
}

async function cancelAndGoOn({ page, button, open }) {
  await button('Shrink').click();
  await button('Shrink model').click();
  await shows(page, 'Rounding the weights');
  await button('Cancel').click();
  await shows(page, 'Cancelled.');
  assert.equal(await button('Download').count(), 0);

  await open(join(folder, 'layers.onnx'));
  await shows(page, 'layers.onnx');
  await button('Shrink').click();
  await button('Shrink model').click();
  await shows(reportOf(page), /generated inputs/);
}

walks.Chromium('a model is shrunk, repicked, pinned and downloaded', '/models/layers.onnx', shrinkAndDownload);
// Playwright gets no event for this download from Firefox.
walks.Firefox('Firefox shrinks, repicks and pins', '/models/layers.onnx', shrinkAndPin);
for (const [browser, walk] of Object.entries(walks))
  walk(`${browser} cancels shrinking, and shrinks afterwards`, '/models/slow.onnx', cancelAndGoOn);

walks.Chromium('what was measured goes with the dialect', '/models/layers.onnx', async ({ page, button }) => {
  await button('Shrink').click();
  await button('Shrink model').click();
  await reportOf(page).waitFor();
  await page.getByLabel('Dialect').selectOption('onnxruntime');
  await shows(page, /Store each weight in as few bits/);
  assert.equal(await button('Download').count(), 0);
});
