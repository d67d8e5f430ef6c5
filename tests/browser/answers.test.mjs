// From a sentence, a photograph, a sound or a table to the answer, in the page.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after } from 'node:test';
import { zipSync } from 'fflate';
import * as fixtures from '../read/fixtures.mjs';
import { ensureModel } from '../read/support.mjs';
import { scratchFolder } from '../support/project.mjs';
import { pageUrl, servePage } from './inspector.mjs';
import { launchChromium } from './launch.mjs';
import { assertAccessible, shows, startWalks } from './walks.mjs';

const { echo, entityFolder, input, png, sentimentFolder, tone, wave } = fixtures;
const [resnet, minilm] = ['resnet18', 'minilm'].map((name) => ensureModel(name));
const hub = await fixtures.serveHub({
  'acme/sentiment': { ...sentimentFolder, 'onnx/model_quantized.onnx': sentimentFolder['onnx/model.onnx'] },
});
after(hub.close);
const folder = scratchFolder({
  'entities.zip': zipSync(
    Object.fromEntries(Object.entries(entityFolder).map(([path, contents]) => [path, Buffer.from(contents)])),
  ),
  'yolo.onnx': fixtures.yoloModel,
  'wide.png': png(128, 64, (x, y) => [2 * x, 4 * y, 90]),
  'detector.onnx': fixtures.detectorModel,
  'louder.onnx': echo({ audio: input('float32', 1, 'samples') }),
  'tone.wav': wave([[...Array(5120).fill(0), ...tone(500, 16000, 0.3, 0.9), ...Array(5120).fill(0)]], 16000, '16'),
  'pipeline.onnx': fixtures.pipelineModel,
  'rows.csv': 'Soil;Petal length;Note\nclay;4,500;=1+1\n"sand, wet";;<img src=x onerror=alert(1)>\n',
});
const server = await servePage({ '/models/': folder, '/resnet/': resnet, '/minilm/': minilm });
const launch = () => launchChromium(['--use-fake-device-for-media-stream', '--use-fake-ui-for-media-stream']);
const walk = await startWalks(server, { launch, otherHosts: [hub.endpoint] });
const list = (page, name) => page.getByRole('list', { name, exact: true });

walk(
  'a name on the hub offers its variants, and a sentence gets its class',
  null,
  async ({ page, button, idle, run }) => {
    const scripts = await page.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name));
    assert.deepEqual(
      scripts.filter((name) => /\/(read|text|picture|sound|table|hub|Answers)-/.test(name)),
      [],
    );
    await button('Hub…').click();
    await page.getByLabel('Name or URL').fill('acme/sentiment');
    await page.getByLabel('Address of the hub').fill(hub.endpoint);
    assert.deepEqual(hub.requests, []);
    await button('List its models').click();
    await shows(list(page, 'Variants'), /\d+ B/);
    await assertAccessible(page);
    await button(/model_quantized\.onnx/).click();
    await page.getByLabel('Text', { exact: true }).fill('Good film\nbad');
    await idle();
    await shows(list(page, 'Tokens'), 'film');
    await run();
    await shows(list(page, 'Classes').first(), '88.1%');
    const best = list(page, 'Classes').locator('li:first-child b');
    assert.deepEqual(await best.allTextContents(), ['POSITIVE', fixtures.HOSTILE_LABEL]);
    await assertAccessible(page);

    await page.getByText('Read as softmax over 2 classes').click();
    await page.getByLabel('Read as').selectOption('Independent classes');
    await shows(list(page, 'Classes').first(), '50.0%');
    await page
      .getByRole('region', { name: 'Outputs' })
      .getByRole('button', { name: /^logits/ })
      .click();
    await shows(page.getByRole('region', { name: 'Tensor' }), 'float32[2×2]');

    await page.goto(`${pageUrl(server)}?hub=acme/sentiment&endpoint=${hub.endpoint}`);
    await shows(page, 'Opened onnx/model.onnx');
  },
);

walk('a zip brings its tokenizer, and tokens get their labels', null, async ({ page, open, run }) => {
  await open(join(folder, 'entities.zip'));
  await page.getByLabel('Text', { exact: true }).fill('Ada Lovelace in Paris');
  await run();
  await shows(list(page, 'Entities'), 'ada lovelace: PER');
  await shows(list(page, 'Labels on tokens'), 'B-LOC');
});

walk(
  "MiniLM's attention has the tokens along its sides",
  '/minilm/onnx/model.onnx',
  async ({ page, button, run, find, tensor }) => {
    await page.getByLabel('Text', { exact: true }).fill('A cat sleeps.\nThe kitten naps.');
    await run();
    await shows(page.getByRole('region', { name: 'Cosines' }), /^0\.7\d*$/);
    await find('Softmax');
    await shows(tensor, '2×12×7×7');
    await tensor.getByRole('img', { name: 'Map 13' }).click();
    await shows(tensor.locator('.axis.rows'), 'kitten');
    await shows(tensor.locator('.axis.columns'), 'kitten');
    await button('Values').click();
    await tensor.getByRole('columnheader', { name: '2 cat' }).waitFor();
  },
);

walk('a feature map lies over the photograph', '/resnet/model.onnx', async ({ page, open, run, find, tensor }) => {
  await open(join(resnet, 'photograph.png'));
  await run();
  await shows(list(page, 'Classes'), 'Egyptian cat');
  await find('Relu');
  await tensor.getByRole('img', { name: 'Map 3', exact: true }).click();
  await tensor.getByRole('img', { name: 'The map over the picture' }).waitFor();
});

walk('boxes are drawn where they lie on the picture', '/models/yolo.onnx', async ({ page, open, run }) => {
  await open(join(folder, 'wide.png'));
  await run();
  const picture = await page.getByRole('img', { name: 'Boxes on wide.png' }).boundingBox();
  const box = await page.locator('.box', { hasText: 'dog' }).boundingBox();
  const inPixels = [box.x - picture.x, box.y - picture.y, box.width].map((length) =>
    Math.round((128 * length) / picture.width),
  );
  assert.deepEqual(inPixels, [16, 16, 32]);
  await page.getByText(/^Read as the layout of YOLO v8/).click();
  await page.getByLabel('From probability').fill('0.7');
  await page.locator('.box', { hasText: 'cat' }).waitFor({ state: 'detached' });
});

walk(
  'a sound is heard, played and saved, from a file or the microphone',
  '/models/detector.onnx',
  async ({ page, button, open, run, download }) => {
    await open(join(folder, 'tone.wav'));
    await run();
    await shows(page, 'Speech from 0.32 to 0.64 s');

    await open([join(folder, 'louder.onnx'), join(folder, 'tone.wav')]);
    await run();
    const player = await page.getByLabel('Play audio.out').elementHandle();
    await page.waitForFunction((audio) => audio.duration === 0.94, player);
    const saved = await download('Save audio.out.wav', join(folder, 'saved.wav'));
    assert.deepEqual(readFileSync(saved), readFileSync(join(folder, 'tone.wav')));

    await button('Record').click();
    await button('Stop recording').waitFor();
    await page.waitForTimeout(1500);
    await button('Stop recording').click();
    await shows(page.getByRole('region', { name: 'Inputs', exact: true }), /1×\d{4,}\] · recorded/);
  },
);

walk(
  "a table's doubt is settled, and its predictions are shown and saved",
  '/models/pipeline.onnx',
  async ({ page, open, run, download }) => {
    await open(join(folder, 'rows.csv'));
    await shows(page.getByRole('alert'), /line 2, column "Petal length": "4,500" could have/);
    await page.getByLabel('Decimal mark').selectOption('Comma');
    await shows(page, '1 empty cell became NaN');
    await run();
    await shows(page.getByRole('region', { name: 'Predictions' }), '<img src=x onerror=alert(1)>');
    const saved = readFileSync(await download('Save predictions.csv', join(folder, 'saved.csv')), 'utf8');
    assert.match(saved, /\r\nclay,"4,500",'=1\+1,large,0\.0758/);
  },
);
