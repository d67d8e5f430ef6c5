import type { Limits } from '../types.ts';

/** The limits that JavaScript keeps to as well: in what it downloads, and in what it copies out of the engine. */
export type ByteLimits = Pick<Limits, 'modelBytes' | 'memoryBytes'>;

/** As in core/base/limits.h. */
export const defaultByteLimits: ByteLimits = { modelBytes: 2 ** 31 - 1, memoryBytes: 2 ** 32 };
