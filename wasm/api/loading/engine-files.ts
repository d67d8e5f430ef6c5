// Finds and reads the package's own files: the wasm builds and the worker script.
import { host } from '#host';
import { fetchOk } from './requests.ts';
import { locateAddress } from './sources.ts';

const isFolder = (address: string) => /[/\\]$/.test(address);

function absolute(address: string): string {
  const source = locateAddress(address);
  return 'file' in source ? source.file.path : source.url.href;
}

export function wasmAddress(name: string, bundled: () => URL, wasmUrl: string | undefined): string {
  if (wasmUrl !== undefined) return isFolder(wasmUrl) ? absolute(wasmUrl + name) : wasmUrl;
  const address = host.locatePackaged(name, bundled);
  if (address === undefined) throw new Error('this bundle does not know its own address');
  return address;
}

export function workerAddress(wasmUrl: string | undefined): string | undefined {
  if (wasmUrl !== undefined && isFolder(wasmUrl)) return absolute(wasmUrl + host.workerName);
  return host.locatePackaged(host.workerName, () => host.packagedWorker());
}

export async function compileAt(address: string): Promise<WebAssembly.Module> {
  const source = locateAddress(address);
  if ('file' in source) {
    const file = host.openFile(source.file);
    const bytes = new Uint8Array(file.size);
    file.read(0, bytes);
    file.close();
    return WebAssembly.compile(bytes);
  }
  const response = await fetchOk(source.url);
  // Streaming insists on this type, which not every server sends.
  if (response.headers.get('content-type') === 'application/wasm') return WebAssembly.compileStreaming(response);
  return WebAssembly.compile(await response.arrayBuffer());
}
