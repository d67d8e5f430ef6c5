import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Command } from 'commander';
import { extensionOf, TRACE_EXTENSION } from 'onnxlens/inspect';
import { companionNames, isHubName } from 'onnxlens/read';
import { wholeNumber } from '../arguments.ts';
import { serveFiles } from '../serve.ts';
import { note, print } from '../terminal.ts';
import { isFolder } from './files.ts';
import { addCommand, loadModel, openModelAt } from './model-options.ts';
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

/**
 * The file and its external data, and what describes its inputs and outputs, by their place beside the served model.
 * Reading the file also reports a bad one here, in the terminal.
 */
async function filesOf(path: string): Promise<Record<string, string>> {
  const besides = (names: string[], folder = dirname(path)) =>
    names.map((name): [string, string] => [name, join(folder, name)]);
  if (extensionOf(path) === TRACE_EXTENSION) return obtainTrace(path, {}).then(() => ({ [basename(path)]: path }));
  const model = await loadModel(path);
  model.dispose();
  if (extensionOf(path) === '.zip') return { [basename(path)]: path };
  const names = companionNames(basename(path));
  const companions = [...besides(names, join(dirname(path), '..')), ...besides(names)].filter(([, file]) =>
    existsSync(file),
  );
  return Object.fromEntries([...companions, ...besides([basename(path), ...model.externalFiles])]);
}

async function modelIn(path: string, variant?: string): Promise<string> {
  if (!isFolder(path)) return path;
  const { model, files } = await openModelAt(path, { variant });
  model.dispose();
  return join(path, files.path);
}

async function view(
  model: string | undefined,
  { port, open, variant }: { port?: number; open: boolean; variant?: string },
): Promise<void> {
  // This file is bundled into dist/.
  const mounts: Record<string, string> = { '/': fileURLToPath(new URL('web', import.meta.url)) };
  let query: Partial<Record<string, string>> = { model };
  if (model !== undefined && isHubName(model)) query = { hub: model, variant, endpoint: process.env.HF_ENDPOINT };
  else if (model !== undefined && !/^https?:/.test(model)) {
    const path = await modelIn(model, variant);
    for (const [name, file] of Object.entries(await filesOf(path))) mounts[posix.join('/', MODEL_FOLDER, name)] = file;
    query = { model: `${MODEL_FOLDER}/${encodeURIComponent(basename(path))}` };
  }
  const server = await serveFiles(mounts, { port: port ?? DEFAULT_PORT, orAnyPort: port === undefined });
  const fields = Object.entries(query).flatMap(([key, value]) =>
    value ? [`${key}=${encodeURIComponent(value).replaceAll('%2F', '/')}`] : [],
  );
  const url = server.url + (fields.length ? `?${fields.join('&')}` : '');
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
    .argument('[model]', 'an .onnx file, a folder, a name on the Hugging Face hub, or a saved trace')
    .option('--variant <name>', 'which of several models to open')
    .option(
      '--port <number>',
      `0 takes any free port (default: ${String(DEFAULT_PORT)} if it is free)`,
      wholeNumber(0, 65535),
    )
    .option('--no-open', 'only print the address')
    .action(view);
}
