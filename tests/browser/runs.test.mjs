// What is on screen belongs to one run, and says so when the inputs have moved on.
import assert from 'node:assert/strict';
import { writeModels } from '../inspect/models.mjs';
import { bool, f32, graph, i64, model, node } from '../support/onnx.mjs';
import { servePage } from './inspector.mjs';
import { launchFirefox } from './launch.mjs';
import { lacks, shows, showsCell, startWalks } from './walks.mjs';

/** log(x)[index] + count. A large index fails, and a large count takes for ever. */
const steered = model({
  inputs: { x: f32([0, 0]), index: i64([0]), count: i64(0) },
  outputs: { y: f32([0]) },
  initializers: { go: bool(1), one: f32(1) },
  nodes: [
    node('Log', ['x'], ['logged'], {}, 'log'),
    node('Gather', ['logged', 'index'], ['picked'], {}, 'pick'),
    node('Loop', ['count', 'go', 'picked'], ['y'], {
      body: graph({
        inputs: { i: i64(0), going: bool(1), before: f32([0]) },
        outputs: { still_going: bool(1), after: f32([0]) },
        nodes: [node('Identity', ['going'], ['still_going']), node('Add', ['before', 'one'], ['after'])],
      }),
    }),
  ],
});
const pathOf = writeModels({ 'steered.onnx': steered });
const serve = () => servePage({ '/models/': pathOf() });
const walks = {
  Chromium: await startWalks(await serve()),
  Firefox: await startWalks(await serve(), { launch: launchFirefox }),
};

for (const [browser, walk] of Object.entries(walks)) {
  walk(
    `${browser} marks a run after a change of input, a cancel and a failure`,
    '/models/steered.onnx',
    async (controls) => {
      const { page, button, run, type, idle, rows, outputs, tensor, selection, alert } = controls;
      const results = page.getByRole('region', { name: 'Results' });
      const isMarked = async (reason) => {
        for (const place of [outputs, results]) await shows(place, `Out of date: ${reason}`);
      };
      await type('x', '-3 1');
      await type('count', '7');
      await run();
      await shows(outputs, /^7$/);
      await lacks(page, 'Out of date');

      await type('x', '3 1');
      await isMarked('inputs changed');
      await button(/First NaN: Log/).click();
      await selection.getByRole('button', { name: /^x / }).click();
      await showsCell(tensor, '-3');
      await shows(tensor, 'Out of date');
      await page.getByRole('region', { name: 'Inputs' }).getByRole('button', { name: /^x / }).click();
      await showsCell(tensor, '3');
      await lacks(tensor, 'Out of date');
      await run();
      await lacks(page, 'Out of date');

      await type('count', String(2n ** 62n));
      await button('Run').click();
      await shows(page, 'Running');
      await page.getByLabel('Fused').check();
      await button('Cancel').click();
      await idle();
      await isMarked('last run cancelled');
      assert.equal(await page.getByLabel('Fused').isChecked(), false);
      await lacks(results, 'fused step');

      await type('count', '2');
      await type('index', '9');
      await run();
      await shows(alert, 'pick');
      await isMarked('last run failed');
      await shows(tensor, 'The node that makes this value failed');

      await type('index', '1');
      await run();
      await shows(outputs, /^2$/);
      await lacks(page, 'Out of date');
      assert.match(await rows.first().innerText(), /Log[^]*\d (ns|µs|ms)/);
    },
  );

  walk(`${browser} runs a model with external data`, '/models/external.onnx', async ({ run, rows }) => {
    await run();
    assert.match(await rows.first().innerText(), /Add[^]*\d (ns|µs|ms)/);
  });
}

const walk = walks.Chromium;

walk('clearing the pad marks the answer', null, async ({ button, outputs }) => {
  await button('Clear').click();
  await shows(outputs, 'Out of date');
});

walk('Compare uses the inputs on screen, or those of a saved trace', '/models/sound.onnx', async (controls) => {
  const { page, button, run, type, open, compareWith, download, conclusion, idle, outputs } = controls;
  await type('x', '4 9 16 25');
  await run();
  await button('Save').click();
  const saved = await download(/Trace file/, pathOf('sound.onnxtrace'));
  await idle();
  await type('x', '36 36 36 36');
  await compareWith(pathOf('nan.onnx'));
  await shows(outputs, '-6');
  await lacks(page, 'Out of date');
  await shows(conclusion, /Culprit.*\/first\/Sub/);

  await open(pathOf('sound.onnx'));
  await compareWith(saved);
  await shows(conclusion, /All \d+ values within the tolerance/);
  await shows(outputs, '-5');
  await type('x', '1 1 1 1');
  await run();
  await shows(conclusion, 'came from other inputs');
  await button('Run on those').click();
  await shows(conclusion, /All \d+ values within the tolerance/);
});

walk(
  'settings end with their model, and a saved trace says that it is fused',
  '/models/sound.onnx',
  async (controls) => {
    const { page, button, run, type, idle, open, compareWith, download, conclusion } = controls;
    await type('x', '4 9 16 25');
    await run();
    await page.getByLabel('Fused').check();
    await shows(page, 'fused step');
    await idle();
    await button('Save').click();
    const saved = await download(/Trace file/, pathOf('fused.onnxtrace'));
    await idle();
    await compareWith(pathOf('nan.onnx'));
    await page.getByLabel('Tolerance', { exact: true }).fill('5');
    await shows(conclusion, 'within the tolerance of 5');

    await open(pathOf('sound.onnx'));
    await run();
    assert.equal(await page.getByLabel('Fused').isChecked(), false);
    await lacks(page, 'fused step');
    await compareWith(pathOf('nan.onnx'));
    await shows(conclusion, 'past the tolerance of 0.001');
    await open(saved);
    await shows(page, 'fused step');
  },
);
