// Compares one run with its reference: first the error that each value has gathered, then each node's own.
import { invalidInput } from '../../errors.ts';
import type { Value } from '../../types.ts';
import { formatNames } from '../format.ts';
import { pace } from '../pace.ts';
import { checkpointsOf } from './blame.ts';
import { measure, type Measurement, NO_DIFFERENCE } from './difference.ts';
import { type Effort, partOf } from './effort.ts';
import { type Match, matchValues } from './matching.ts';
import { findNodeErrors } from './node-errors.ts';
import { Reader } from './reader.ts';
import { type Occurrence, recordSide, type Side, traceSide } from './side.ts';
import { type Findings, ROUNDING_ERROR, type TraceValues } from './types.ts';
import type { Wire } from './wiring.ts';

interface Pair extends Occurrence {
  match: Match;
}

type MeasuredPair = Pair & Measurement;

function isTrace(reference: TraceValues | Record<string, Value>): reference is TraceValues {
  return typeof reference.value === 'function';
}

function pairsOf(model: Side, reference: Side, matches: readonly Match[]): Pair[] {
  const byWire = new Map<Wire, Match[]>();
  for (const match of matches) byWire.set(match.wire, [...(byWire.get(match.wire) ?? []), match]);
  return model.offered.flatMap((occurrence) => {
    const { wire, iteration } = occurrence;
    return (byWire.get(wire) ?? [])
      .filter(({ ours, theirs }) => model.has(ours.wire, iteration) && reference.has(theirs.wire, iteration))
      .map((match) => ({ ...occurrence, match }));
  });
}

async function measurePairs(model: Side, reference: Side, pairs: Pair[], { signal, report }: Effort) {
  const readerOf = (side: Side, which: 'ours' | 'theirs') =>
    new Reader(
      side,
      pairs.map(({ match, iteration }) => ({ probe: match[which], iteration })),
      signal,
    );
  const [ours, theirs] = [readerOf(model, 'ours'), readerOf(reference, 'theirs')];
  const measured: MeasuredPair[] = [];
  try {
    for (const pair of pairs) {
      const { match, iteration } = pair;
      const walk = await ours.walkAt(match.ours, iteration);
      if (walk && (await theirs.isSameAs(match.theirs, iteration, walk))) {
        measured.push({ ...pair, ...NO_DIFFERENCE });
      } else {
        const expected = await theirs.read(match.theirs, iteration);
        measured.push({ ...pair, ...(await measure(await ours.read(match.ours, iteration), expected, signal)) });
      }
      report(measured.length / pairs.length);
      await pace(signal);
    }
  } finally {
    ours.dispose();
    theirs.dispose();
  }
  return measured;
}

function describePair({ match, iteration, step, sources, difference }: MeasuredPair): Findings['values'][number] {
  const { wire, reference, ours } = match;
  return {
    name: wire.name,
    op: wire.op,
    sources,
    ...(wire.graph ? { graph: wire.graph } : {}),
    ...(iteration === undefined ? {} : { iteration }),
    step,
    ...(reference.name === wire.name ? {} : { reference: reference.name }),
    ...(ours.wire === wire ? {} : { through: ours.wire.name }),
    ...difference,
  };
}

function namesBesides(side: Side, used: Wire[]): string[] {
  const usedWires = new Set(used);
  return [...new Set(side.offered.filter(({ wire }) => !usedWires.has(wire)).map(({ wire }) => wire.name))];
}

export async function findDifferences(
  trace: TraceValues,
  given: TraceValues | Record<string, Value>,
  effort: Effort,
): Promise<Findings> {
  const reference = isTrace(given) ? await traceSide(given) : recordSide(given);
  const model = await traceSide(trace, (name) => reference.named(name).length > 0 && reference.isRecord);
  const pairs = pairsOf(model, reference, await matchValues(model, reference));
  // Inputs and weights that agree say nothing about what the model computes.
  if (!pairs.some(({ wire }) => wire.node !== undefined || wire.isOutput)) {
    const known = pairs.flatMap(({ match }) => [match.wire, match.reference]);
    const [ours, theirs] = [model, reference].map((side) => formatNames(namesBesides(side, known)));
    throw invalidInput(
      `No value has the same name on both sides${known.length ? ', except inputs and weights' : ''}: ${ours} against ${theirs}`,
    );
  }
  const matches = [...new Set(pairs.map(({ match }) => match))];
  const measured = await measurePairs(model, reference, pairs, partOf(effort, 0, 0.3));

  const floor = Math.min(effort.tolerance, ROUNDING_ERROR);
  const nodes = measured.some(({ difference }) => difference.relativeError > floor)
    ? await findNodeErrors([model, reference], measured, checkpointsOf(matches), partOf(effort, 0.3, 1))
    : [];
  effort.report(1);
  return {
    values: measured.map(describePair),
    nodes,
    unmatched: namesBesides(
      model,
      matches.flatMap(({ wire, ours }) => [wire, ours.wire]),
    ),
    unused: namesBesides(
      reference,
      matches.flatMap((match) => [match.reference, match.theirs.wire]),
    ),
    outputs: model.outputs.map(({ name }) => name),
    notes: effort.notes,
  };
}
