import { messageOf, OnnxLensError, quote } from '../errors.ts';
import { type FileLocation, type Host, type HostFile, unknownWorker } from './host.ts';
import { builtin } from './node-builtins.ts';

function resolveFile({ path, beside }: FileLocation): string {
  if (beside === undefined) return path;
  const { realpathSync } = builtin('fs');
  const paths = builtin('path');
  const file = realpathSync(paths.join(paths.dirname(path), beside));
  // In a model hub's cache the model is a link too, and both point into one other folder.
  const folders = [realpathSync(paths.dirname(path)), paths.dirname(realpathSync(path))];
  if (folders.some((folder) => file.startsWith(paths.join(folder, paths.sep)))) return file;
  throw new OnnxLensError(
    'invalid-model',
    `external data ${quote(beside)} is a link to a file outside the model's folder`,
  );
}

function explainFailure<Result>({ path, beside }: FileLocation, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    if (error instanceof OnnxLensError) throw error;
    const name = beside === undefined ? quote(path) : `external data ${quote(beside)} beside ${quote(path)}`;
    const reason = (error as NodeJS.ErrnoException).code === 'ENOENT' ? 'there is no such file' : messageOf(error);
    throw new OnnxLensError('io', `cannot read ${name}: ${reason}`);
  }
}

function openFile(location: FileLocation): HostFile {
  const fs = builtin('fs');
  const path = resolveFile(location);
  // Looked at before it is opened, as opening a pipe would block.
  const opened = fs.statSync(path);
  if (!opened.isFile()) throw new Error(opened.isDirectory() ? 'it is a folder' : 'it is not a regular file');
  const descriptor = fs.openSync(path, 'r');
  return {
    size: opened.size,
    read: (offset, destination) => {
      explainFailure(location, () => {
        const now = fs.fstatSync(descriptor);
        let unchanged = now.size === opened.size && now.mtimeMs === opened.mtimeMs;
        for (let done = 0; unchanged && done < destination.length;) {
          const count = fs.readSync(
            descriptor,
            destination,
            done,
            Math.min(destination.length - done, 1 << 30),
            offset + done,
          );
          unchanged = count > 0;
          done += count;
        }
        if (!unchanged) throw new Error('it has changed since it was loaded');
      });
    },
    close: () => {
      fs.closeSync(descriptor);
    },
  };
}

function enableWideVectors(): string | undefined {
  // Deno and Bun report a version of Node too, but do not let a program set V8's flags.
  if ('deno' in process.versions || 'bun' in process.versions) return 'only Node lets a program set the flag';
  if (parseInt(process.versions.node) < 26) return `it needs Node 26 or later, and this is ${process.versions.node}`;
  if (process.arch !== 'x64') return `it needs an x86-64 CPU. On ${process.arch} the default picks the faster tiles`;
  const { existsSync, readFileSync } = builtin('fs');
  if (existsSync('/proc/cpuinfo') && !/\bavx2\b/.test(readFileSync('/proc/cpuinfo', 'utf8')))
    return 'this CPU has no AVX2';
  builtin('v8').setFlagsFromString('--experimental-wasm-revectorize');
  return undefined;
}

function attempt(find: () => string): string | undefined {
  try {
    return find();
  } catch {
    return undefined;
  }
}

function locatePackaged(name: string, bundled: () => URL): string | undefined {
  const address = attempt(() => bundled().href);
  if (address && !address.startsWith('/')) return address;
  // Next.js with webpack gives a server the path that a browser would use, and a CommonJS bundle gives nothing.
  const paths = builtin('path');
  const places = [
    () => paths.join(__dirname, name),
    // webpack writes in where the package was when it ran.
    () => paths.join(builtin('url').fileURLToPath(import.meta.url), '..', name),
    // A deployment is somewhere else, and has only the files that its configuration lists.
    () => paths.resolve('node_modules/onnxlens/dist', name),
  ];
  return places.map(attempt).find((path) => path && builtin('fs').existsSync(path));
}

export const host: Host = {
  pathOf(address) {
    if (/^file:/i.test(address)) return builtin('url').fileURLToPath(address);
    return /^(https?|data|blob):/i.test(address) ? undefined : builtin('path').resolve(address);
  },
  baseUrl: () => undefined,
  fileSize: (location) => explainFailure(location, () => builtin('fs').statSync(resolveFile(location)).size),
  openFile: (location) => explainFailure(location, () => openFile(location)),
  cores: () => builtin('os').availableParallelism(),
  canShareMemory: () => true,
  enableWideVectors,
  yieldTurn: () => new Promise((resolve) => setImmediate(resolve)),

  workerName: 'onnxlens-worker.node.cjs',
  packagedWorker: () => new URL('./onnxlens-worker.node.cjs', import.meta.url),

  locatePackaged,

  spawn(script) {
    if (script === undefined) throw new Error(unknownWorker);
    // The caller's loaders and flags are not meant for this script, and --input-type would stop it.
    const worker = new (builtin('worker_threads').Worker)(
      script.startsWith('file:') ? builtin('url').fileURLToPath(script) : script,
      {
        execArgv: [],
      },
    );
    worker.unref();
    return {
      post: (message, transfer) => {
        worker.postMessage(message, transfer);
      },
      onMessage(listener) {
        // Listening would keep the process alive again.
        worker.on('message', listener as (message: unknown) => void).unref();
      },
      onFailure: (listener) =>
        worker.on('error', (error) => {
          listener(messageOf(error));
        }),
      keepAlive: (alive) => {
        worker[alive ? 'ref' : 'unref']();
      },
    };
  },
  parentPort() {
    const port = builtin('worker_threads').parentPort;
    return {
      post: (message, transfer) => port?.postMessage(message, transfer),
      onMessage: (listener) => port?.on('message', listener as (message: unknown) => void),
    };
  },
};
