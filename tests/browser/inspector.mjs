// Serves the built page from a subfolder, with no special headers, and drives it as a user would.
import { importSource } from '../support/project.mjs';

const { serveFiles } = await importSource('wasm/cli/serve.ts');
const { pageRoot } = await importSource('wasm/toolchain/page.ts');

export function servePage(mounts = {}) {
  return serveFiles({ '/some/folder/': pageRoot, ...mounts }, { headers: {} });
}

export function pageUrl(server, model) {
  return `${server.url}some/folder/${model ? `?model=${model}` : ''}`;
}

export function controlsOf(page) {
  const button = (name) => page.getByRole('button', { name, exact: typeof name === 'string' });
  const idle = () => button('Cancel').waitFor({ state: 'detached' });
  const pick = async (label, files) => {
    await page.getByLabel(label, { exact: true }).setInputFiles(files);
    await idle();
  };
  return {
    page,
    button,
    idle,
    pick,
    tensor: page.getByRole('region', { name: 'Tensor' }),
    selection: page.getByRole('region', { name: 'Selection' }),
    outputs: page.getByRole('region', { name: 'Outputs' }),
    alert: page.getByRole('alert'),
    conclusion: page.getByRole('status', { name: 'Conclusion' }),
    rows: page.getByRole('table', { name: 'Operators' }).locator('tbody tr'),
    open: (files) => pick('Open a model, inputs or a saved trace', files),
    async compareWith(files) {
      await button('Compare').click();
      await pick('Choose what to compare with', files);
    },
    async run() {
      await page.getByRole('button', { name: 'Run', exact: true }).click();
      await idle();
    },
    async find(query) {
      await page.getByLabel('Search nodes').fill(query);
      await page.keyboard.press('Enter');
    },
    async type(input, text) {
      const box = page.getByLabel(`Values of ${input}`, { exact: true });
      const card = page.locator('.card', { has: page.getByLabel(`Choose a file for ${input}`, { exact: true }) });
      if ((await box.count()) === 0) await card.getByRole('button', { name: 'Type' }).click();
      await box.fill('');
      await box.pressSequentially(text);
      await box.press('Tab');
    },
    async download(name, path) {
      const [download] = await Promise.all([page.waitForEvent('download'), button(name).click()]);
      await download.saveAs(path);
      return path;
    },
  };
}
