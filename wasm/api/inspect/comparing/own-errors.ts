// Runs the model with each value replaced by the reference's, so that what then differs is the next node's own doing.
import { OnnxLensError } from '../../errors.ts';
import type { Trace } from '../../trace.ts';
import { haveLikeShapes, measure } from './difference.ts';
import type { Effort } from './effort.ts';
import type { Match } from './matching.ts';
import { isNumeric, type Patch, patchBetween, sizeOfPatch } from './patches.ts';
import { fromRealNumbers, isPlain, toRealNumbers } from './probes.ts';
import { Reader } from './reader.ts';
import type { Side } from './side.ts';
import { ROUNDING_ERROR } from './types.ts';
import { type Stop, Walk } from './walk.ts';
import type { Wire } from './wiring.ts';

/** 512 MB. Past it the smallest errors lose their patches, and so their harm is not measured. */
const MOST_PATCH_ELEMENTS = 2 ** 27;

export interface OwnError {
  match: Match;
  /** The largest of all iterations. */
  error: number;
  mismatch?: string;
  /** By iteration. They lead from the reference's values to the model's if the reference is live, and else back. */
  patches: Map<number, Patch>;
  /** Whether it has a value that no patch can express, such as one of another shape. */
  isUnlike: boolean;
}

/** Whether a run failed because of the values that were put into it. */
export function isRefusal(error: unknown): error is OnnxLensError {
  return error instanceof OnnxLensError && ['invalid-input', 'invalid-model', 'limit'].includes(error.code);
}

class OwnErrors {
  readonly found = new Map<Match, OwnError>();
  #patchElements = 0;

  add(match: Match, iteration: number, error: number, mismatch: string | undefined, patch: Patch | undefined): void {
    const own: OwnError = this.found.get(match) ?? { match, error, patches: new Map(), isUnlike: false };
    this.found.set(match, own);
    own.error = Math.max(own.error, error);
    own.mismatch ??= mismatch;
    own.isUnlike ||= !patch;
    if (!patch) return;
    own.patches.set(iteration, patch);
    this.#patchElements += sizeOfPatch(patch);
    while (this.#patchElements > MOST_PATCH_ELEMENTS) this.#dropSmallest();
  }

  #dropSmallest(): void {
    const { patches } = [...this.found.values()]
      .filter((own) => own.patches.size > 0)
      .reduce((a, b) => (b.error < a.error ? b : a));
    for (const patch of patches.values()) this.#patchElements -= sizeOfPatch(patch);
    patches.clear();
  }
}

/** Adds the wires that read this one, as far as the next checkpoints. */
function taint(wire: Wire, tainted: Set<Wire>, checkpoints: ReadonlyMap<Wire, Match>): void {
  const pending = [...wire.readers];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (tainted.has(next)) continue;
    tainted.add(next);
    if (!checkpoints.has(next)) for (const reader of next.readers) pending.push(reader);
  }
}

export async function measureOwnErrors(
  trace: Trace,
  reference: Side,
  checkpoints: ReadonlyMap<Wire, Match>,
  { signal, report, notes }: Effort,
): Promise<OwnError[]> {
  const reads = [...checkpoints.values()].flatMap(({ theirs }) =>
    reference.iterationsOf(theirs.wire).map((iteration) => ({ probe: theirs, iteration })),
  );
  const reader = new Reader(reference, reads, signal);
  const errors = new OwnErrors();
  /** Those that read a wrong value which could not be replaced, so that their error is not their own. */
  const tainted = new Set<Wire>();
  let done = 0;

  async function visit({ wire, iteration }: Stop, walk: Walk): Promise<void> {
    const match = checkpoints.get(wire);
    if (!match || !reference.has(match.theirs.wire, iteration)) return;
    report(++done / reads.length);
    if (isPlain(match.ours) && (await reader.isSameAs(match.theirs, iteration, walk))) return;
    const actual = toRealNumbers(match.ours, await walk.value());
    const expected = await reader.read(match.theirs, iteration);
    const { rmsError, difference } = await measure(actual, expected, signal);
    if (difference.maxError === 0) return;
    if (!tainted.has(wire) && !wire.isRandom) {
      const patch = reference.live ? patchBetween(expected, actual) : patchBetween(actual, expected);
      errors.add(match, iteration, rmsError, difference.mismatch, patch);
    }
    const fits = isNumeric(actual) && isNumeric(expected) && haveLikeShapes(actual, expected);
    const isReplaced = fits && (await walk.replace(fromRealNumbers(match.ours, expected)));
    if (!isReplaced && rmsError > ROUNDING_ERROR) taint(wire, tainted, checkpoints);
  }
  try {
    await (await Walk.start(trace, checkpoints.keys(), { mayReplace: true, signal })).forEach(visit);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    notes.push(
      `The model cannot run to its end on the reference's values, so later nodes are not ranked: ${error.message}`,
    );
  } finally {
    reader.dispose();
  }
  return [...errors.found.values()];
}
