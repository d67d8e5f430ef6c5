// `npm run test:readers`: published models from raw inputs, in the page. It leaves screenshots in build/screenshots.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { servePage } from '../browser/inspector.mjs';
import { shows, startWalks } from '../browser/walks.mjs';
import { projectRoot } from '../support/project.mjs';
import { PHONEMES, published, SENTIMENTS } from './published.mjs';
import { ensureModel } from './support.mjs';

const names = ['detr', 'sentiment', 'sounds', 'pipeline', 'silero-vad'];
const folders = Object.fromEntries(names.map((name) => [name, published(name)]));
const mounts = Object.entries({ ...folders, whisper: ensureModel('whisper-tiny') }).map(([name, folder]) => [
  `/${name}/`,
  folder,
]);
const walk = await startWalks(await servePage(Object.fromEntries(mounts)));
const speech = join(folders.sounds, 'speech.wav');

/** `given` is a text or a file, and `expected` what the outputs then show. */
function check(title, model, given, expected, more) {
  walk(title, `/${model}/model.onnx`, async (controls) => {
    const { page, open, run } = controls;
    page.setDefaultTimeout(300_000);
    await (given.text ? page.getByLabel('Text', { exact: true }).fill(given.text) : open(given.file));
    await run();
    await shows(page.getByRole('region', { name: 'Outputs' }), expected);
    await page.screenshot({ path: join(projectRoot, 'build/screenshots', `${title}.png`) });
    await more?.(controls);
  });
}

check('Silero', 'silero-vad', { file: speech }, /^Speech from (0\.9|1\.[0-2])/);
check('scikit-learn', 'pipeline', { file: join(folders.pipeline, 'rows.csv') }, 'virginica');
check('DistilBERT', 'sentiment', { text: SENTIMENTS.join('\n') }, 'POSITIVE', async ({ page }) => {
  const best = page.getByRole('list', { name: 'Classes' }).locator('li:first-child b');
  assert.deepEqual(await best.allTextContents(), ['POSITIVE', 'NEGATIVE']);
});
check('DETR', 'detr', { file: join(folders.detr, 'coffee.png') }, /^cup$/);
check('Piper', 'sounds/piper', { text: PHONEMES }, 'a waveform at 22050 Hz');
check('Whisper', 'whisper', { file: speech }, 'float32[1×1500×384]', ({ page }) =>
  shows(page, /1×80×3000\] · speech\.wav/),
);
