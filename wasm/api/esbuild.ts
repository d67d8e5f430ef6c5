// Vite and webpack copy the files that `new URL(..., import.meta.url)` names. esbuild does not, so this plugin does.
import { copyFile, mkdir, readdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The part of esbuild's PluginBuild that is used here. */
interface Build {
  initialOptions: { outdir?: string; outfile?: string; absWorkingDir?: string; platform?: string };
  onEnd(callback: () => Promise<void>): void;
}

/** Puts the wasm files and the worker beside the bundle. */
export default function onnxlens(): { name: string; setup(build: Build): void } {
  return {
    name: 'onnxlens',
    setup(build) {
      const { outdir, outfile = '', absWorkingDir = '', platform } = build.initialOptions;
      const target = resolve(absWorkingDir, outdir ?? dirname(outfile));
      const worker = platform === 'node' ? 'onnxlens-worker.node.cjs' : 'onnxlens-worker.js';
      build.onEnd(async () => {
        // This file is bundled into dist/.
        const dist = dirname(fileURLToPath(import.meta.url));
        const names = (await readdir(dist)).filter((name) => name.endsWith('.wasm') || name === worker);
        await mkdir(target, { recursive: true });
        await Promise.all(names.map((name) => copyFile(join(dist, name), join(target, name))));
      });
    },
  };
}
