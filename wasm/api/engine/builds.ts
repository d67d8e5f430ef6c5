// Picks one of the four builds and compiles it.
import { linkedBuilds } from '#glue';
import { host } from '#host';
import { messageOf, OnnxLensError } from '../errors.ts';
import { fetchOk } from '../loading/download.ts';
import { locateAddress } from '../loading/sources.ts';

export interface Settings {
  simd: 'auto' | 'plain' | 'relaxed';
  maxThreads?: number;
  wasmUrl?: string;
  worker: boolean;
}

/** All that it takes to start the engine, on this thread or in a worker. */
export interface CompiledEngine {
  module: WebAssembly.Module;
  workerScript: string;
  /** Whether the module was linked for a shared memory. */
  threaded: boolean;
  maxThreads: number | undefined;
}

// Bundlers copy a file only if its URL is spelt out in this form.
const packagedBuilds: Record<string, () => URL> = {
  'relaxed-threads': () => new URL('./onnxlens-relaxed-threads.wasm', import.meta.url),
  'relaxed-single': () => new URL('./onnxlens-relaxed-single.wasm', import.meta.url),
  'plain-threads': () => new URL('./onnxlens-plain-threads.wasm', import.meta.url),
  'plain-single': () => new URL('./onnxlens-plain-single.wasm', import.meta.url),
};

/** Validates a module whose one function applies an instruction to `operands` vectors. */
function hasInstruction(operands: number, ...opcode: number[]): boolean {
  const zeroVector = [0x41, 0, 0xfd, 0x0f];
  const body = [0, ...Array.from({ length: operands }, () => zeroVector).flat(), 0xfd, ...opcode, 0x1a, 0x0b];
  const start = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, 1, 4, 1, 0x60, 0, 0, 3, 2, 1, 0];
  return WebAssembly.validate(Uint8Array.of(...start, 10, body.length + 2, 1, body.length, ...body));
}

function chooseBuild({ simd, maxThreads }: Settings): string {
  // v128.not, then f32x4.relaxed_madd.
  if (!('WebAssembly' in globalThis) || !hasInstruction(1, 0x4d)) {
    throw new OnnxLensError(
      'unsupported',
      'this host has no WebAssembly SIMD, which came with Safari 16.4 and Chrome 91',
    );
  }
  const relaxed = hasInstruction(3, 0x85, 0x02);
  if (simd === 'relaxed' && !relaxed) throw new OnnxLensError('unsupported', 'this host has no relaxed SIMD');
  const simds = simd !== 'auto' ? [simd] : relaxed ? ['relaxed', 'plain'] : ['plain'];
  const pools = !host.canShareMemory()
    ? ['single']
    : (maxThreads ?? host.cores()) > 1
      ? ['threads', 'single']
      : ['single', 'threads'];
  const usable = simds.flatMap((kind) => pools.map((pool) => `${kind}-${pool}`));
  const build = usable.find((name) => linkedBuilds.includes(name));
  if (build) return build;
  throw new OnnxLensError(
    'unsupported',
    `this host needs ${usable.join(' or ')}, but only ${linkedBuilds.join(', ')} was built`,
  );
}

async function compile(address: string): Promise<WebAssembly.Module> {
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

function absolute(address: string): string {
  const source = locateAddress(address);
  return 'file' in source ? source.file.path : source.url.href;
}

export async function compileEngine(settings: Settings): Promise<CompiledEngine> {
  const build = chooseBuild(settings);
  const { wasmUrl, maxThreads } = settings;
  const inFolder = (name: string) => (wasmUrl && /[/\\]$/.test(wasmUrl) ? absolute(wasmUrl + name) : undefined);
  try {
    const module = await compile(inFolder(`onnxlens-${build}.wasm`) ?? wasmUrl ?? packagedBuilds[build]().href);
    // `wasmUrl` may name any of the builds.
    const threaded = WebAssembly.Module.exports(module).some(({ name }) => name === 'onnxlens_serve');
    if (threaded && !host.canShareMemory()) throw new Error('a build with threads needs cross-origin isolation');
    return { module, threaded, maxThreads, workerScript: inFolder(host.workerName) ?? host.packagedWorker().href };
  } catch (cause) {
    const advice =
      "Serve the package's dist/onnxlens-* files beside the script, or name their folder in configure({ wasmUrl })";
    throw new OnnxLensError('io', `the engine did not load: ${messageOf(cause)}. ${advice}`, { cause });
  }
}
