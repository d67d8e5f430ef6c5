import { OnnxLensError } from '../errors.ts';
import { type Host, unknownWorker } from './host.ts';

/** The address of the script element that is running this code, which is known only while it first runs. */
const classicScript = /* @__PURE__ */ (() =>
  'document' in globalThis ? (document.currentScript as HTMLScriptElement | null)?.src : undefined)();

function noFiles(): never {
  throw new OnnxLensError('io', 'a browser has no paths');
}

function portOf(target: Worker) {
  return {
    post: (message: unknown, transfer: ArrayBuffer[] = []) => {
      target.postMessage(message, transfer);
    },
    onMessage: (listener: (message: never) => void) => {
      target.addEventListener('message', (event) => {
        listener(event.data as never);
      });
    },
  };
}

export const host: Host = {
  pathOf: () => undefined,
  baseUrl: () => ('document' in globalThis ? document.baseURI : 'location' in globalThis ? location.href : undefined),
  fileSize: noFiles,
  openFile: noFiles,
  cores: () => ('navigator' in globalThis && navigator.hardwareConcurrency) || 1,
  canShareMemory: () => 'Worker' in globalThis && globalThis.crossOriginIsolated,
  enableWideVectors: () =>
    'only Node lets a program set the flag. Where the browser has it set, the default finds that out',

  // A timer would wait 4 ms, and a second in a hidden tab.
  yieldTurn: () =>
    new Promise((resolve) => {
      // Cloudflare's workerd has had channels only since August 2025.
      if (!('MessageChannel' in globalThis)) {
        setTimeout(resolve);
        return;
      }
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => {
        port1.close();
        resolve();
      };
      port2.postMessage(0);
    }),

  workerName: 'onnxlens-worker.js',
  // Bundlers know this form, and copy the file as it is.
  packagedWorker: () => new URL('./onnxlens-worker.js', import.meta.url),

  locatePackaged(name, bundled) {
    try {
      // Next.js makes it a path without an origin.
      return new URL(bundled().href, host.baseUrl()).href;
    } catch {
      // A bundle that is not a module has no `import.meta.url`.
      return classicScript ? new URL(name, classicScript).href : undefined;
    }
  },

  spawn(script) {
    if (script === undefined) throw new Error(unknownWorker);
    // A worker must start from the page's own origin, but may then import from a CDN.
    const address =
      new URL(script).origin === location.origin
        ? script
        : URL.createObjectURL(new Blob([`import ${JSON.stringify(script)}`], { type: 'text/javascript' }));
    const worker = new Worker(address, { type: 'module', name: 'onnxlens' });
    return {
      ...portOf(worker),
      onFailure(listener) {
        worker.addEventListener('error', (event) => {
          event.preventDefault();
          listener(event.message || `cannot load ${script}`);
        });
      },
      keepAlive: () => undefined,
    };
  },
  parentPort: () => portOf(globalThis as unknown as Worker),
};
