import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { launchChromium } from '../browser/launch.mjs';
import { digits } from '../package/installed.mjs';
import { output, scratchFolder, writeFiles } from '../support/project.mjs';
import { digitApp, tools } from './app.mjs';
import { freePort, whenListening } from './servers.mjs';

const reader = "import * as onnxlens from 'onnxlens'; import { readDigit } from '../read-digit.js';";
const folder = await digitApp({
  'public/digits.onnx': digits,
  'app/layout.js': 'export default ({ children }) => <html><body>{children}</body></html>;',
  'app/page.js': `'use client'; import { useEffect, useState } from 'react'; ${reader}
    export default function Page() {
      const [answer, setAnswer] = useState();
      useEffect(() => void readDigit(onnxlens, '/digits.onnx', { worker: true }).then(JSON.stringify, String).then(setAnswer), []);
      return answer && <output>{answer}</output>;
    }`,
  'app/digit/route.js': `${reader.replace('../', '../../')}
    export const GET = async () => new Response(await readDigit(onnxlens, 'public/digits.onnx', { worker: true }).then(JSON.stringify, String));`,
});
// Turbopack does not follow links out of a project.
cpSync(tools.nextModules(), join(folder, 'node_modules'), { recursive: true, verbatimSymlinks: true });
const env = { NEXT_TELEMETRY_DISABLED: '1', NEXT_IGNORE_INCORRECT_LOCKFILE: '1', HOSTNAME: '127.0.0.1' };
const next = 'node_modules/next/dist/bin/next';

async function assertServes(cwd, args, { withPage }) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/`;
  const server = spawn(process.execPath, args, {
    cwd,
    env: { ...process.env, ...env, PORT: port },
    stdio: ['ignore', 'ignore', 2],
  });
  const browser = withPage && (await launchChromium());
  try {
    const route = await (await whenListening(`${url}digit`)).text();
    assert.match(route, /^{"digit":1,.*"worker":true}$/);
    if (!browser) return;
    const page = await browser.newPage();
    await page.goto(url);
    assert.match(await page.locator('output').textContent(), /^{"digit":1,.*"worker":true}$/);
  } finally {
    server.kill();
    await Promise.all([once(server, 'exit'), browser && browser.close()]);
  }
}

for (const [bundler, settings] of Object.entries({
  webpack: { outputFileTracingIncludes: { '/*': ['./node_modules/onnxlens/dist/onnxlens-*'] } },
  turbopack: {},
})) {
  test(`Next.js with ${bundler} runs a model in a page and in a route handler, also standalone`, async () => {
    rmSync(join(folder, '.next'), { recursive: true, force: true });
    const config = { output: 'standalone', experimental: { cpus: 1 }, ...settings };
    writeFiles(folder, { 'next.config.js': `export default ${JSON.stringify(config)};` });
    await output(process.execPath, [next, 'build', `--${bundler}`], { cwd: folder, env });
    await assertServes(folder, [next, 'start', '--hostname', '127.0.0.1'], { withPage: true });

    // A deployment has only the standalone folder, and not the project that it was built in.
    const deployed = join(scratchFolder(), 'standalone');
    renameSync(join(folder, '.next/standalone'), deployed);
    cpSync(join(folder, 'public'), join(deployed, 'public'), { recursive: true });
    renameSync(folder, `${folder}-away`);
    await assertServes(deployed, ['server.js'], { withPage: false }).finally(() =>
      renameSync(`${folder}-away`, folder),
    );
  });
}
