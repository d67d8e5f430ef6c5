import { spawn } from 'node:child_process';
import { basename, dirname, join, posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Command } from 'commander';
import { extensionOf, TRACE_EXTENSION } from 'onnxlens/inspect';
import { wholeNumber } from '../arguments.ts';
import { serveFiles } from '../serve.ts';
import { note, print } from '../terminal.ts';
import { addCommand, loadModel, modelPath } from './model-options.ts';
import { obtainTrace } from './trace.ts';

const DEFAULT_PORT = 8421;
const MODEL_FOLDER = 'model';

function openBrowser(url: string): void {
  const openers: Partial<Record<string, string>> = { darwin: 'open', win32: 'explorer' };
  spawn(openers[process.platform] ?? 'xdg-open', [url], { stdio: 'ignore', detached: true })
    .on('error', () => {
      note('No browser could be started; open that address yourself.');
    })
    .unref();
}

/** The file and its external data, relative to its folder. Reading it also reports a bad file here, in the terminal. */
async function filesOf(path: string): Promise<string[]> {
  if (extensionOf(path) === TRACE_EXTENSION) return obtainTrace(path, {}).then(() => [basename(path)]);
  const model = await loadModel(path);
  model.dispose();
  return [basename(path), ...model.externalFiles];
}

async function view(model: string | undefined, { port, open }: { port?: number; open: boolean }): Promise<void> {
  // This file is bundled into dist/.
  const mounts: Record<string, string> = { '/': fileURLToPath(new URL('web', import.meta.url)) };
  let address = model;
  if (model !== undefined && !/^https?:/.test(model)) {
    const path = modelPath(model);
    for (const file of await filesOf(path)) mounts[posix.join('/', MODEL_FOLDER, file)] = join(dirname(path), file);
    address = `${MODEL_FOLDER}/${encodeURIComponent(basename(path))}`;
  }
  const server = await serveFiles(mounts, { port: port ?? DEFAULT_PORT, orAnyPort: port === undefined });
  const url =
    server.url + (address === undefined ? '' : `?model=${encodeURIComponent(address).replaceAll('%2F', '/')}`);
  print(url);
  note('Press Ctrl+C to stop.');
  if (open) openBrowser(url);
}

export function addViewCommand(parent: Command): void {
  addCommand(
    parent,
    'view',
    'open the inspector page in a browser, served on this machine alone',
    'model.onnx --port 8080 --no-open',
  )
    .argument('[model]', 'an .onnx file or a saved trace')
    .option(
      '--port <number>',
      `0 takes any free port (default: ${String(DEFAULT_PORT)} if it is free)`,
      wholeNumber(0, 65535),
    )
    .option('--no-open', 'only print the address')
    .action(view);
}
