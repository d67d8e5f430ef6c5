import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readNpy } from 'onnxlens/inspect';
import { importSource } from '../support/project.mjs';
import { HOSTILE_NAME, writeModels } from '../inspect/models.mjs';
import { f32, model, node } from '../support/onnx.mjs';
import { joinTrace, splitTrace } from '../support/value-files.mjs';
import { pageUrl, servePage } from './inspector.mjs';
import { assertAccessible, shows, startWalks } from './walks.mjs';

const { ensureModel } = await importSource('tests/models/ensure.ts');
const [resnet, minilm, minilmInt8] = ['resnet18', 'minilm', 'minilm-int8'].map((name) => ensureModel(name));
const { header, data } = splitTrace(readFileSync(new URL('../inspect/version-1.onnxtrace', import.meta.url)));
const pathOf = writeModels({
  'damaged.onnxtrace': joinTrace({ header: { ...header, ir: null }, data }),
  'scopes.onnx': model({
    inputs: { x: f32(0) },
    outputs: ['y'],
    nodes: [node('Neg', ['x'], ['y'], {}, 'a/'.repeat(20_000))],
  }),
});
const server = await servePage({ '/models/': pathOf(), '/resnet/': resnet, '/minilm-int8/': minilmInt8 });
const walk = await startWalks(server, { viewport: { width: 1400, height: 900 } });

const best = (page, output) =>
  page
    .getByRole('list', { name: `Largest values of ${output}` })
    .locator('li b')
    .first();

walk('the first screen reads a drawn digit, in both themes and on a phone', null, async ({ page, button, idle }) => {
  await best(page, 'probabilities').filter({ hasText: '3' }).waitFor();
  const pad = await page.getByRole('img', { name: 'Pad to draw a digit on' }).boundingBox();
  await page.mouse.move(pad.x + 30, pad.y + 30);
  await page.mouse.down();
  for (const [x, y] of [
    [110, 30],
    [60, 130],
  ])
    await page.mouse.move(pad.x + x, pad.y + y, { steps: 4 });
  await page.mouse.up();
  await best(page, 'probabilities').filter({ hasText: '7' }).waitFor();
  await idle();
  await page.getByLabel('IR text', { exact: true }).check();
  await assertAccessible(page);
  await button('Dark theme').click();
  await button('Values').click();
  await page.setViewportSize({ width: 360, height: 740 });
  await assertAccessible(page);
  assert.equal(await page.evaluate('document.documentElement.scrollWidth'), 360);
});

walk('a planted NaN is found, saved, reopened and cut out', '/models/nan.onnx', async (controls) => {
  const { page, button, rows, tensor, selection, run, type, open, download } = controls;
  await type('x', '1, 3, 6, 11');
  await run();
  assert.match(await rows.nth(2).innerText(), /Sqrt[^]*\d (µs|ms)/);
  await shows(rows, HOSTILE_NAME.slice(0, -4));
  await button('NaN').click();
  assert.match(await rows.first().innerText(), /Sqrt/);
  await button(/First NaN/).click();
  await shows(selection, '/second/Sqrt');
  await tensor.getByRole('cell', { name: 'NaN' }).waitFor();
  const cut = await download('Cut out as a test case', pathOf('cut.zip'));
  await button('Save').click();
  const saved = await download(/Trace file/, pathOf('saved.onnxtrace'));

  await page.goto(pageUrl(server));
  await open(saved);
  await button(/First NaN: Sqrt/).click();
  await selection.getByRole('button', { name: /shifted/ }).click();
  await tensor.getByRole('cell', { name: '9', exact: true }).waitFor();
  assert.deepEqual(readNpy(readFileSync(await download('Download .npy', pathOf('value.npy')))), f32([[-1, 1, 4, 9]]));

  await open(cut);
  await run();
  assert.equal(await rows.count(), 1);
  await shows(page, 'The test passes');
});

walk(
  'the layer where a quantised MiniLM departs most is found',
  '/minilm-int8/model.onnx',
  async ({ page, button, run, pick, selection, tensor }) => {
    await run();
    await button('Compare').click();
    await pick('Choose what to compare with', join(minilm, 'model.onnx'));
    await shows(page.getByRole('table', { name: 'Nodes by harm' }).locator('tbody tr').first(), /encoder|embeddings/);
    assert.equal(await page.getByLabel('Colour').inputValue(), 'harm');
    await button('By value').click();
    const worst = await button(/Departs most/).getAttribute('title');
    assert.match(worst, /encoder\/layer\.\d/);
    await button('Relative').click();
    assert.ok(
      (await page.getByRole('table', { name: 'Compared values' }).locator('tbody tr').first().innerText()).includes(
        worst,
      ),
    );
    await button(/Departs most/).click();
    await shows(tensor, worst);
    await shows(selection, /encoder\/layer\.\d/);
    await assertAccessible(page);
  },
);

walk(
  "ResNet's feature maps for a photograph are shown",
  '/resnet/model.onnx',
  async ({ page, button, run, pick, find, tensor }) => {
    await pick('Choose a file for image', join(resnet, 'photograph.png'));
    await run();
    assert.equal(await page.getByRole('list', { name: 'Classes' }).locator('b').first().innerText(), 'Egyptian cat');
    await find('Relu');
    await shows(tensor, '1×64×112×112');
    await tensor.getByRole('img', { name: 'Map 15' }).waitFor();
    const shades = await tensor
      .locator('canvas')
      .evaluateAll((maps) => maps.map((map) => new Set(map.getContext('2d').getImageData(0, 0, 112, 112).data).size));
    assert.ok(shades.filter((count) => count > 100).length > 8);
    await button('Histogram').click();
    await tensor.getByRole('img', { name: /Histogram from 0 to/ }).waitFor();
  },
);

walk(
  'a long run is cancelled, and a Loop shows each iteration',
  '/models/endless.onnx',
  async ({ page, button, open, run, type, find, tensor }) => {
    await button('Run').click();
    await shows(page, 'Running');
    await button('Cancel').click();
    await shows(page, 'Cancelled');
    await open(pathOf('loop.onnx'));
    await type('x', '10 20');
    await run();
    await find('increment');
    await tensor.getByLabel(/Iteration/).fill('2');
    await tensor.getByRole('cell', { name: '23' }).waitFor();
    await button(/^before/).click();
    await tensor.getByRole('cell', { name: '22' }).waitFor();
  },
);

walk(
  'the keyboard walks the graph, and the three views are linked',
  '/models/nan.onnx',
  async ({ page, button, run, selection }) => {
    await run();
    await page.getByLabel(/Model graph/).focus();
    for (let press = 0; press < 4; press++) await page.keyboard.press('ArrowDown');
    await shows(selection, '/second/Sqrt');
    await page.getByLabel('IR text', { exact: true }).check();
    assert.match(await page.locator('.line.selected').innerText(), /sqrt/i);
    await selection
      .getByRole('button', { name: /^sqrt$/i })
      .first()
      .click();
    assert.equal(await button('Imported IR').getAttribute('aria-pressed'), 'true');
    await page.locator('.line', { hasText: /relu/i }).click();
    await shows(selection, '/first/Relu');

    // With its group closed, the graph is five boxes, and Sqrt is the one in the middle.
    await button('ONNX').click();
    await page.locator('.graph[aria-busy=false]').waitFor();
    await button('Collapse all groups').click();
    await page.getByLabel(/Model graph/).press('Escape');
    for (let press = 0; press < 2; press++) await page.keyboard.press('ArrowDown');
    await shows(selection, '2 nodes');
    await page.getByLabel(/Model graph/).click({ modifiers: ['Shift'] });
    await shows(selection, '3 nodes');
  },
);

walk(
  'trouble is explained in the page, and nothing is lost',
  '/models/unsupported.onnx',
  async ({ page, button, idle, open, run, type, find, selection }) => {
    const alert = page.getByRole('alert');
    await shows(alert, 'Mystery');
    await open(pathOf('broken.onnx'));
    await alert.waitFor();
    await find('odd');
    await shows(selection, 'Not supported');
    assert.ok(await button('Run').isDisabled());

    await open(pathOf('external.onnx'));
    await shows(alert, 'weights.bin');
    const dataTransfer = await page.evaluateHandle(() => {
      const transfer = new globalThis.DataTransfer();
      transfer.items.add(new File([Float32Array.of(10, 20)], 'weights.bin'));
      return transfer;
    });
    await page.dispatchEvent('main', 'drop', { dataTransfer });
    await shows(page.getByRole('banner'), 'external.onnx');
    await idle();
    await type('x', '1 2 3');
    await run();
    await shows(alert, 'takes 2 values, not 3');
    await page.getByLabel('Values of x', { exact: true }).fill('1 2');
    await page.keyboard.press('Tab');
    await alert.nth(1).waitFor({ state: 'detached' });
    await run();
    await shows(page.getByRole('list', { name: 'Largest values of y' }), '22');
  },
);

walk(
  'a damaged trace or a busy engine is explained, and the page works afterwards',
  '/models/nan.onnx',
  async ({ page, button, idle, open, run, rows }) => {
    await run();
    await open(pathOf('damaged.onnxtrace'));
    await shows(page.getByRole('alert'), 'The trace file is damaged');
    assert.equal(await rows.count(), 4);

    // The worker holds back the result of its next conversion until the route answers.
    const held = new Promise((resolve) => void page.context().route('**/hold', resolve));
    await page.workers()[0].evaluate(() => {
      const post = globalThis.postMessage;
      globalThis.postMessage = (reply, transfer) => {
        if (!reply.result?.description?.renames) return post(reply, transfer);
        globalThis.postMessage = post;
        return fetch('hold').then(() => post(reply, transfer));
      };
    });
    await page.getByLabel('Open a model, inputs or a saved trace').setInputFiles(pathOf('loop.onnx'));
    const route = await held;
    await button('Cancel').click();
    await shows(page, 'cannot be interrupted');
    await route.fulfill();
    await idle();
    await page.getByText('cannot be interrupted').waitFor({ state: 'detached' });
    await run();
    await shows(rows, 'increment');
  },
);

walk('a name with thousands of scopes is drawn', '/models/scopes.onnx', async ({ page, run }) => {
  await run();
  await page.locator('.graph[aria-busy=false]').waitFor();
  assert.equal(await page.getByRole('alert').count(), 0);
});
