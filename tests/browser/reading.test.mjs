// The page can be read and worked at 1280×800.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { readNpy } from 'onnxlens/inspect';
import { writeModels } from '../inspect/models.mjs';
import { f32, model, node } from '../support/onnx.mjs';
import { servePage } from './inspector.mjs';
import { shows, startWalks } from './walks.mjs';

const floats = (...dims) => ({ type: 'float32', dims });
const LAYERS = 250;
const layers = Array.from({ length: LAYERS }, (_, layer) => ({
  ...node(
    'Sqrt',
    [`v${layer}`],
    [`v${layer + 1}`],
    {},
    `/model/text_encoder/layers.${layer}/self_attention/output_projection/Sqrt`,
  ),
  metadata_props: [
    { key: 'pkg.torch.onnx.stack_trace', value: 'File "/src/net.py", line 12, in forward\n    x = x.sqrt()' },
  ],
}));
const spare = Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`spare${index}`, floats(1)]));

const pathOf = writeModels({
  'deep.onnx': model({
    inputs: { x: floats(28, 28), ...spare },
    outputs: [`v${LAYERS}`],
    nodes: [node('Neg', ['x'], ['v0']), ...layers],
  }),
  'picture.onnx': model({
    inputs: { image: floats(1, 3, 4, 8) },
    outputs: ['y'],
    nodes: [node('Identity', ['image'], ['y'])],
  }),
  'narrow.onnx': model({
    inputs: { x: floats(3) },
    outputs: ['y'],
    initializers: { offset: f32(100) },
    nodes: [node('Add', ['x', 'offset'], ['y'])],
  }),
});
const walk = await startWalks(await servePage({ '/models/': pathOf() }));

const focused = (page) =>
  page.evaluate('document.activeElement === document.body ? null : document.activeElement.innerText');

/** The texts of the cells that are cut, by their own box or by the edge of the table's pane. */
function cutCells(table) {
  const edge = table.parentElement.getBoundingClientRect().left + table.parentElement.clientWidth;
  const isCut = (box) => box.scrollWidth > box.clientWidth;
  return [...table.querySelectorAll('td')]
    .filter((cell) => {
      const { left, right } = cell.getBoundingClientRect();
      return (left < edge - 1 && right > edge + 1) || isCut(cell) || [...cell.querySelectorAll('.tail')].some(isCut);
    })
    .map((cell) => cell.innerText);
}

walk(
  'outputs, names, counts and menus are whole and in view, and the focus stays',
  '/models/deep.onnx',
  async (controls) => {
    const { page, button, idle, rows, outputs, selection, download } = controls;
    await button('Run').press('Enter');
    await rows.first().waitFor();
    await idle();
    assert.equal(await focused(page), 'Run');
    const count = await outputs.getByRole('button', { name: '784 NaN' }).boundingBox();
    const table = page.getByRole('table', { name: 'Operators' });
    assert.ok(count.y + count.height < (await page.getByRole('region', { name: 'Results' }).boundingBox()).y);
    assert.match(await rows.nth(4).locator('bdi').innerText(), /layers\.3\//);
    assert.deepEqual(await table.evaluate(cutCells), []);

    await rows.first().press('End');
    await shows(selection, `layers.${LAYERS - 1}/`);
    await page.locator(`tr:focus[aria-rowindex="${LAYERS + 2}"]`).waitFor();
    await shows(selection, 'net.py:12');
    await download('Cut out as a test case', pathOf('cut.zip'));
    await idle();
    assert.equal(await focused(page), 'Cut out as a test case');

    await button('Save').click();
    assert.ok(await page.locator('.menu .popup').evaluate((menu) => menu.scrollWidth <= menu.clientWidth));
    await download(/CSV/, pathOf('steps.csv'));
    assert.equal(await focused(page), 'Save');
  },
);

walk(
  'panes are resized, and keep their size and the theme after a reload',
  '/models/narrow.onnx',
  async ({ page, button }) => {
    const details = page.getByRole('complementary', { name: 'Details' });
    const before = await details.boundingBox();
    await page.mouse.move(before.x, 400);
    await page.mouse.down();
    await page.mouse.move(before.x - 100, 400);
    await page.mouse.up();
    await page.getByRole('separator', { name: 'Size of the details' }).press('ArrowLeft');
    await button('Dark theme').click();
    await page.reload();
    await button('Light theme').waitFor();
    assert.equal((await details.boundingBox()).width, before.width + 124);
    await page.getByLabel('IR text', { exact: true }).check();
    assert.ok((await page.getByRole('region', { name: 'Imported IR text' }).boundingBox()).width > 500);
  },
);

walk(
  'typed values stay in their box, and a narrow histogram has distinct ticks',
  '/models/narrow.onnx',
  async (controls) => {
    const { page, button, type, run, rows } = controls;
    await type('x', '0 0.01 0.02');
    await button('Type').click();
    await button('Type').click();
    assert.equal(await page.getByLabel('Values of x').inputValue(), '0 0.01 0.02');
    await run();
    await rows.first().click();
    await page.evaluate(() => {
      const { prototype } = globalThis.CanvasRenderingContext2D;
      const { fillText } = prototype;
      globalThis.written = [];
      prototype.fillText = function record(text, ...place) {
        globalThis.written.push(text);
        fillText.call(this, text, ...place);
      };
    });
    await button('Histogram').click();
    await page.waitForFunction("['100', '100.01', '100.02'].every((tick) => written.includes(tick))");
  },
);

walk('a picture keeps its settings, its units and its ground', '/models/picture.onnx', async (controls) => {
  const { page, pick, run, rows, download } = controls;
  // Black on the left, and transparent on the right.
  const address = await page.evaluate(() => {
    const canvas = Object.assign(globalThis.document.createElement('canvas'), { width: 16, height: 16 });
    canvas.getContext('2d').fillRect(0, 0, 8, 16);
    return canvas.toDataURL();
  });
  const picture = (name) => ({ name, mimeType: 'image/png', buffer: Buffer.from(address.split(',')[1], 'base64') });
  await pick('Choose a file for image', picture('first.png'));
  await page.getByText('Image settings').click();
  await page.getByLabel('Scaling').selectOption('0 to 255');
  await page.getByLabel('Mean').fill('100');
  await page.getByLabel('Mean').press('Tab');
  await pick('Choose a file for image', picture('second.png'));
  const preview = page.getByRole('img', { name: 'second.png' });
  assert.equal(await preview.evaluate(({ width, height }) => width / height), 2);
  await run();
  await rows.first().click();
  const { data } = readNpy(readFileSync(await download('Download .npy', pathOf('picture.npy'))));
  assert.deepEqual([data[0], data[7]], [-100, 155]);
});
