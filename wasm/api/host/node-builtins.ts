import { createRequire } from 'node:module';

// Importing a built-in as a module runs all its lazy getters, which would be a tenth of the time to a first result.
export const builtin = /* @__PURE__ */ createRequire(process.execPath) as {
  (name: 'fs'): typeof import('node:fs');
  (name: 'os'): typeof import('node:os');
  (name: 'path'): typeof import('node:path');
  (name: 'timers'): typeof import('node:timers');
  (name: 'url'): typeof import('node:url');
  (name: 'util'): typeof import('node:util');
  (name: 'v8'): typeof import('node:v8');
  (name: 'worker_threads'): typeof import('node:worker_threads');
};
