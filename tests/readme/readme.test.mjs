// Runs the README's commands and code. They rebuild dist/, so `npm test` starts this after every other test.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { digits } from '../package/installed.mjs';
import { output, projectRoot, scratchFolder, writeFiles } from '../support/project.mjs';

const blocks = [...readFileSync(join(projectRoot, 'README.md'), 'utf8').matchAll(/^```(\w+)\n(.*?)^```/gms)];
const blocksIn = (language) => blocks.filter((block) => block[1] === language).map((block) => block[2]);
const commands = blocksIn('sh')
  .join('')
  .split('\n')
  .map((line) => line.replace(/#.*/, '').trim())
  .filter(Boolean);
const shell = (command, cwd) =>
  output('sh', ['-c', command.replace('/path/to/onnxlens', join(projectRoot, '.'))], { cwd });
const appFiles = { 'package.json': '{}', 'digits.onnx': digits };

async function assertServesPage(command, cwd) {
  const server = spawn('sh', ['-c', command], { cwd, detached: true, stdio: ['ignore', 'pipe', 'inherit'] });
  const ended = once(server, 'exit').then(([status]) => assert.fail(`${command} ended with ${status}`));
  const printed = new Promise((resolve) =>
    server.stdout.on('data', (text) => /http:\S+/.test(text) && resolve(/http:\S+/.exec(text)[0])),
  );
  const url = await Promise.race([printed, ended]);
  try {
    assert.match(await (await fetch(url)).text(), /<title>onnxlens/);
    assert.equal((await fetch(`${url}onnxlens-plain-single.wasm`)).headers.get('content-type'), 'application/wasm');
  } finally {
    process.kill(-server.pid);
  }
}

async function assertAppWorks(folder) {
  for (const command of commands.filter((line) => /^(npx|node) /.test(line) && !line.includes('app.mjs')))
    await shell(command, folder);
  for (const code of blocksIn('js')) {
    writeFiles(folder, { 'app.mjs': code });
    const withOrt = commands.find((line) => line.includes('app.mjs'));
    assert.match(await shell(code.includes('onnxruntime') ? withOrt : 'node app.mjs', folder), /Float32Array\(10\)/);
  }
  await assertServesPage('npx onnxlens view --no-open --port 0', folder);
}

test('the README has no command that goes untested', () => {
  assert.deepEqual(
    commands.filter((line) => !/^(npm (start|test|pack|install \S+)$|npx onnxlens |node )/.test(line)),
    [],
  );
  assert.ok(blocksIn('js').length > 0);
});

test('npm start builds and serves the page', () => assertServesPage('npm start', projectRoot));

test('npm pack makes a tarball, and the snippets run on it', async (context) => {
  const tarball = (await shell('npm pack --silent', projectRoot)).trim();
  context.after(() => rmSync(join(projectRoot, tarball)));
  const folder = scratchFolder(appFiles);
  await shell(
    commands.find((line) => line.endsWith(tarball)),
    folder,
  );
  await assertAppWorks(folder);
});

test('an install from a git URL builds the last commit, with the bin and the page', async () => {
  const folder = scratchFolder(appFiles);
  await shell(
    commands.find((line) => line.includes('git+file:')),
    folder,
  );
  await assertAppWorks(folder);
});
