// How far each node's own error moves the outputs, found by trial runs whose number does not grow with the model.
import type { Trace } from '../../trace.ts';
import type { Value } from '../../types.ts';
import { measure } from './difference.ts';
import type { Effort } from './effort.ts';
import { descending } from './judgement.ts';
import { isRefusal, type OwnError } from './own-errors.ts';
import { patched } from './patches.ts';
import { fromRealNumbers, type Probe, toRealNumbers } from './probes.ts';
import { ROUNDING_ERROR } from './types.ts';
import { Walk } from './walk.ts';
import type { Wire } from './wiring.ts';

/** The largest errors get a trial each. */
const SINGLE_TRIALS = 12;
/** The rest are tried together and then by halves, which finds a small error that does great harm among thousands. */
const GROUP_TRIALS = 27;

/** The run that is patched: the reference if it is live, since a float model adds no rounding noise, or else the model. */
export interface Subject {
  trace: Trace;
  outputs: readonly Wire[];
  probeOf: (own: OwnError) => Probe;
}

interface Group {
  members: OwnError[];
  harm: number;
}

/** The outputs with these errors patched in; undefined if the run then fails. */
async function outputsWith(subject: Subject, errors: readonly OwnError[], signal?: AbortSignal) {
  const byWire = new Map(errors.map((own) => [subject.probeOf(own).wire, own]));
  const outputs = new Map<Wire, Value>();
  try {
    const walk = await Walk.start(subject.trace, [...byWire.keys(), ...subject.outputs], { mayReplace: true, signal });
    await walk.forEach(async ({ wire, iteration }) => {
      const value = await walk.value();
      const own = byWire.get(wire);
      const patch = own?.patches.get(iteration);
      const probe = own && subject.probeOf(own);
      const real = patch && probe && patched(toRealNumbers(probe, value), patch);
      const replacement = real && fromRealNumbers(probe, real);
      if (replacement) await walk.replace(replacement);
      if (wire.isOutput) outputs.set(wire, replacement ?? value);
    });
  } catch (error) {
    if (isRefusal(error)) return undefined;
    throw error;
  }
  return outputs;
}

function worstSingleHarm(groups: readonly Group[]): number {
  return Math.max(0, ...groups.filter(({ members }) => members.length === 1).map(({ harm }) => harm));
}

/**
 * A group's harm is shared out in proportion to its members' errors, as if they were independent. They may not be, so a
 * share outranks the nodes that were tried alone only if it would even with all the errors adding up.
 */
function shareOut(groups: readonly Group[]): Map<OwnError, { harm: number; estimated: boolean }> {
  const worst = worstSingleHarm(groups);
  const shares = groups.flatMap(({ members, harm }) => {
    const sum = members.reduce((total, { error }) => total + error, 0);
    const length = Math.sqrt(members.reduce((total, { error }) => total + error ** 2, 0));
    const shareOf = ({ error }: OwnError) =>
      length > 0 && length < Infinity ? Math.max((harm * error) / sum, Math.min((harm * error) / length, worst)) : harm;
    return members.map(
      (own) =>
        [own, members.length > 1 ? { harm: shareOf(own), estimated: true } : { harm, estimated: false }] as const,
    );
  });
  return new Map(shares);
}

export async function measureHarm(subject: Subject, errors: readonly OwnError[], { signal, report }: Effort) {
  const candidates = errors.filter(({ patches }) => patches.size > 0).sort((a, b) => descending(a.error, b.error));
  const baseline = candidates.length ? await outputsWith(subject, [], signal) : undefined;
  const groups: Group[] = [];
  if (!baseline) return shareOut(groups);

  let trials = 0;
  const tryOut = async (members: OwnError[]) => {
    const outputs = await outputsWith(subject, members, signal);
    let harm = outputs ? 0 : Infinity;
    for (const [wire, value] of outputs ?? [])
      harm = Math.max(harm, (await measure(value, baseline.get(wire) ?? null, signal)).rmsError);
    groups.push({ members, harm });
    report(++trials / (SINGLE_TRIALS + GROUP_TRIALS));
  };
  const singles = candidates.slice(0, SINGLE_TRIALS).filter(({ error }) => error > ROUNDING_ERROR);
  for (const own of singles) await tryOut([own]);
  if (singles.length < candidates.length) await tryOut(candidates.slice(singles.length));
  while (trials + 2 <= SINGLE_TRIALS + GROUP_TRIALS) {
    // A group that does less harm than one node cannot hide the culprit.
    const open = groups.filter(({ members, harm }) => members.length > 1 && harm > worstSingleHarm(groups));
    if (open.length === 0) break;
    // Harm for each member rises towards a fault, where the whole group's would lead to the largest group.
    const harmEach = ({ members, harm }: Group) => harm / Math.sqrt(members.length);
    const worst = open.reduce((a, b) => (harmEach(b) > harmEach(a) ? b : a));
    groups.splice(groups.indexOf(worst), 1);
    const half = Math.floor(worst.members.length / 2);
    await tryOut(worst.members.slice(0, half));
    await tryOut(worst.members.slice(half));
  }
  return shareOut(groups);
}
