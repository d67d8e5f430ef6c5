// Picks one of the four builds and compiles it.
import { linkedBuilds } from '#glue';
import { host } from '#host';
import { messageOf, OnnxLensError } from '../errors.ts';
import { compileAt, wasmAddress, workerAddress } from '../loading/engine-files.ts';
import { hasRelaxedSimd, hasSimd } from './simd-support.ts';

export interface Settings {
  simd: 'auto' | 'plain' | 'relaxed' | 'wide';
  maxThreads?: number;
  wasmUrl?: string;
  wasmModule?: WebAssembly.Module;
  worker: boolean;
}

/** All that it takes to start the engine, on this thread or in a worker. */
export interface CompiledEngine {
  module: WebAssembly.Module;
  /** Undefined in a bundle that does not know its own address. Only threads and `worker: true` need it. */
  workerScript: string | undefined;
  /** Whether the module was linked for a shared memory. */
  threaded: boolean;
  maxThreads: number | undefined;
  simd: Settings['simd'];
}

// Bundlers copy a file only if its URL is spelt out in this form.
const packagedBuilds: Record<string, () => URL> = {
  'relaxed-threads': () => new URL('./onnxlens-relaxed-threads.wasm', import.meta.url),
  'relaxed-single': () => new URL('./onnxlens-relaxed-single.wasm', import.meta.url),
  'plain-threads': () => new URL('./onnxlens-plain-threads.wasm', import.meta.url),
  'plain-single': () => new URL('./onnxlens-plain-single.wasm', import.meta.url),
};

/** The builds that this host can run, best first. */
function usableBuilds({ simd, maxThreads }: Settings): string[] {
  if (!hasSimd()) {
    throw new OnnxLensError(
      'unsupported',
      'this host has no WebAssembly SIMD, which came with Safari 16.4 and Chrome 91',
    );
  }
  const relaxed = hasRelaxedSimd();
  if (simd === 'relaxed' && !relaxed) throw new OnnxLensError('unsupported', 'this host has no relaxed SIMD');
  const simds = simd === 'wide' ? ['relaxed'] : simd !== 'auto' ? [simd] : relaxed ? ['relaxed', 'plain'] : ['plain'];
  const pools = !host.canShareMemory()
    ? ['single']
    : (maxThreads ?? host.cores()) > 1
      ? ['threads', 'single']
      : ['single', 'threads'];
  const usable = simds.flatMap((kind) => pools.map((pool) => `${kind}-${pool}`));
  const linked = usable.filter((name) => linkedBuilds.includes(name));
  if (linked.length > 0) return linked;
  throw new OnnxLensError(
    'unsupported',
    `this host needs ${usable.join(' or ')}, but only ${linkedBuilds.join(', ')} was built`,
  );
}

/** A host may know an instruction and still fail to compile it, so the plain build is the second choice. */
async function compileFirstOf(builds: string[], wasmUrl: string | undefined): Promise<WebAssembly.Module> {
  const [build] = builds;
  const address = wasmAddress(`onnxlens-${build}.wasm`, packagedBuilds[build], wasmUrl);
  try {
    return await compileAt(address);
  } catch (error) {
    const plain = builds.find((name) => name.startsWith('plain'));
    if (!(error instanceof WebAssembly.CompileError) || !plain || plain === build || address === wasmUrl) throw error;
    return compileFirstOf([plain], wasmUrl);
  }
}

async function compileBestBuild(settings: Settings): Promise<WebAssembly.Module> {
  const builds = usableBuilds(settings);
  try {
    return await compileFirstOf(builds, settings.wasmUrl);
  } catch (cause) {
    const advice =
      "Serve the package's dist/onnxlens-* files beside the script, or name their folder in configure({ wasmUrl }). " +
      'Where a host forbids compiling, import one of the .wasm files and pass it as configure({ wasmModule })';
    throw new OnnxLensError('io', `the engine did not load: ${messageOf(cause)}. ${advice}`, { cause });
  }
}

export async function compileEngine(settings: Settings): Promise<CompiledEngine> {
  const { simd, maxThreads } = settings;
  const obstacle = simd === 'wide' ? host.enableWideVectors() : undefined;
  if (obstacle) throw new OnnxLensError('unsupported', `wide SIMD is not available: ${obstacle}`);
  const module = settings.wasmModule ?? (await compileBestBuild(settings));
  // `wasmUrl` and `wasmModule` may be any of the builds.
  const threaded = WebAssembly.Module.exports(module).some(({ name }) => name === 'onnxlens_serve');
  if (threaded && !host.canShareMemory()) {
    const advice = 'use onnxlens-plain-single.wasm or onnxlens-relaxed-single.wasm';
    throw new OnnxLensError(
      'io',
      `the engine did not load: a build with threads needs cross-origin isolation; ${advice}`,
    );
  }
  return { module, threaded, maxThreads, simd, workerScript: workerAddress(settings.wasmUrl) };
}
