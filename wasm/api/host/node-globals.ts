// The build puts these in the place of Node's globals, which a sandbox such as Jest's jsdom leaves out or fakes.
import { builtin } from './node-builtins.ts';

export const TextDecoder = /* @__PURE__ */ (() => builtin('util').TextDecoder)();
export const TextEncoder = /* @__PURE__ */ (() => builtin('util').TextEncoder)();
export const setImmediate = /* @__PURE__ */ (() => builtin('timers').setImmediate)();
