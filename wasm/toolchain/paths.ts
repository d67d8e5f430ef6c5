import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));
export const buildRoot = join(projectRoot, 'build');
export const distRoot = join(projectRoot, 'dist');

/** Outside the checkout, so that a second clone or an install from a git URL reuses it. */
export const cacheRoot =
  process.env.ONNXLENS_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'onnxlens');
