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

/** A group's harm is shared out in proportion to its members' errors, as if they were independent. */
function shareOut({ members, harm }: Group): [OwnError, { harm: number; estimated: boolean }][] {
  const total = Math.sqrt(members.reduce((sum, { error }) => sum + error ** 2, 0));
  const shareOf = ({ error }: OwnError) => (total > 0 && total < Infinity ? error / total : 1);
  return members.map((own) => [own, { harm: harm * shareOf(own), estimated: members.length > 1 }]);
}

export async function measureHarm(subject: Subject, errors: readonly OwnError[], { signal, report }: Effort) {
  const candidates = errors.filter(({ patches }) => patches.size > 0).sort((a, b) => descending(a.error, b.error));
  const baseline = candidates.length ? await outputsWith(subject, [], signal) : undefined;
  const groups: Group[] = [];
  if (!baseline) return new Map(groups.flatMap(shareOut));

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
    const worst = groups.reduce((a, b) => (b.harm > a.harm ? b : a));
    if (worst.members.length === 1 || worst.harm === 0) break;
    groups.splice(groups.indexOf(worst), 1);
    const half = Math.floor(worst.members.length / 2);
    await tryOut(worst.members.slice(0, half));
    await tryOut(worst.members.slice(half));
  }
  return new Map(groups.flatMap(shareOut));
}
