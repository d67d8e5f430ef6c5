// The limits as JavaScript knows them. core/base/limits.h has the engine's side, with the defaults.
import { checkEntries, checkInteger, checkOptions } from './checks.ts';
import { invalidInput } from './errors.ts';

/** Past one of these comes a `limit` error. The defaults are well above what real models need. */
export interface Limits {
  /** Bytes in the model file, not counting external data. */
  modelBytes: number;
  /** Nodes in a model, subgraphs included. */
  nodes: number;
  rank: number;
  /** Depth of subgraphs and function calls inside one another. */
  nesting: number;
  /** Nodes that calls of model-local functions may expand to. */
  functionExpansion: number;
  /** Bytes by which folding may grow a constant beyond the data it comes from. A larger one is computed by each run. */
  foldedBytes: number;
  /** Bytes that the engine holds at once. */
  memoryBytes: number;
  /** Multiply-adds or their like in one operator or one conversion, neither of which a signal can interrupt. */
  work: number;
}

/** The engine recurses as deep as `rank` and `nesting`, and its stack is fixed. */
const highest: Record<keyof Limits, number> = {
  modelBytes: Infinity,
  nodes: Infinity,
  rank: 256,
  nesting: 128,
  functionExpansion: Infinity,
  foldedBytes: Infinity,
  memoryBytes: Infinity,
  work: Infinity,
};

/** The limits that JavaScript keeps to as well: in what it downloads, and in what it copies out of the engine. */
export type ByteLimits = Pick<Limits, 'modelBytes' | 'memoryBytes'>;

export const defaultByteLimits: ByteLimits = { modelBytes: 2 ** 31 - 1, memoryBytes: 2 ** 32 };

export function checkLimits(limits: Partial<Limits>): Record<string, number> {
  checkOptions('limits', limits, Object.keys(highest));
  const entries = checkEntries('limits', limits).map(([name, given]) => {
    const [value, most] = [checkInteger(`limits.${name}`, given), highest[name as keyof Limits]];
    if (value > most) throw invalidInput(`limits.${name} can be at most ${String(most)}, not ${String(value)}`);
    return [name, value] as const;
  });
  return Object.fromEntries(entries);
}
