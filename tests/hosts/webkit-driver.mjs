// Drives WebKitGTK through WebDriver, on a display of its own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { scratchFolder } from '../support/project.mjs';
import { tools } from './app.mjs';
import { freePort, whenListening } from './servers.mjs';

/** `settings` are environment variables, by which JavaScriptCore takes its options. */
export async function launchWebKit(context, settings = {}) {
  const programs = tools.webkit();
  const display = spawn(programs.display, ['-displayfd', '1', '-nolisten', 'tcp', '-screen', '0', '1400x900x24']);
  const [number] = await once(display.stdout, 'data');
  const port = await freePort();
  const env = { ...process.env, ...settings, DISPLAY: `:${String(number).trim()}`, HOME: scratchFolder() };
  const driver = spawn(programs.driver, [`--port=${port}`], { env, stdio: 'ignore' });
  let address = `http://127.0.0.1:${port}`;

  async function command(method, path, body) {
    const response = await fetch(address + path, { method, body: body && JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${value.error}: ${value.message}`);
    return value;
  }
  context.after(async () => {
    await command('DELETE', '').catch(() => undefined);
    driver.kill();
    display.kill();
  });
  await whenListening(`${address}/status`);
  const capabilities = { alwaysMatch: { timeouts: { script: 120_000, implicit: 60_000 } } };
  address += `/session/${(await command('POST', '/session', { capabilities })).sessionId}`;

  /** Waits for the element to appear. */
  const find = async (xpath) => Object.values(await command('POST', '/element', { using: 'xpath', value: xpath }))[0];
  return {
    goto: (url) => command('POST', '/url', { url }),
    evaluate: (work, ...args) => command('POST', '/execute/sync', { script: `return (${work})(...arguments)`, args }),
    click: async (xpath) => command('POST', `/element/${await find(xpath)}/click`, {}),
    textOf: async (xpath) => command('GET', `/element/${await find(xpath)}/text`),
    screenshot: async () => Buffer.from(await command('GET', '/screenshot'), 'base64'),
  };
}
