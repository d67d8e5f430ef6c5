// Tests that each walk through the page in a tab of their own.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import axe from 'axe-core';
import { controlsOf, pageUrl } from './inspector.mjs';
import { launchChromium } from './launch.mjs';

/**
 * Returns `walk(title, address, steps)`. Any uncaught error, dialog or request to another host fails a walk. The
 * browser and the server are closed after the file's tests.
 */
export async function startWalks(
  server,
  { launch = launchChromium, viewport = { width: 1280, height: 800 }, otherHosts = [] } = {},
) {
  const browser = await launch();
  after(async () => {
    await browser.close();
    server.close();
  });
  const isExpected = (url) => [server.url, ...otherHosts].some((host) => url.includes(host));
  return (title, address, steps) =>
    test(title, async (context) => {
      const page = await browser.newPage({ viewport });
      context.after(() => page.close());
      page.setDefaultTimeout(Number(process.env.ONNXLENS_PAGE_TIMEOUT_MS ?? 60_000));
      const faults = [];
      page.on('pageerror', (error) => faults.push(error.message));
      page.on('dialog', (dialog) => faults.push(dialog.message()));
      page.on('request', (request) => isExpected(request.url()) || faults.push(request.url()));
      await page.goto(pageUrl(server, address));
      const controls = controlsOf(page);
      await page.getByRole('banner').waitFor();
      await controls.idle();
      await steps(controls);
      assert.deepEqual(faults, []);
    });
}

export const shows = (place, text) => place.getByText(text).first().waitFor();
export const lacks = (place, text) => place.getByText(text).first().waitFor({ state: 'detached' });
export const showsCell = (tensor, text) => tensor.getByRole('cell', { name: text, exact: true }).first().waitFor();

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate('axe.run()');
  const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
  assert.deepEqual(
    serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
    [],
  );
}
