// Charges the differences between two runs to the nodes that made them.
import type { Trace } from '../../trace.ts';
import { formatNames } from '../format.ts';
import { blameFor } from './blame.ts';
import { isSameInput, type Measurement } from './difference.ts';
import { type Effort, partOf } from './effort.ts';
import { measureHarm } from './harm.ts';
import type { Match } from './matching.ts';
import { measureOwnErrors, type OwnError } from './own-errors.ts';
import type { Side } from './side.ts';
import { type NodeError, ROUNDING_ERROR } from './types.ts';
import type { Wire } from './wiring.ts';

type MeasuredPair = Measurement & { match: Match };

async function measureNodeErrors(
  [trace, model, reference]: [Trace, Side, Side],
  measured: MeasuredPair[],
  checkpoints: Map<Wire, Match>,
  effort: Effort,
): Promise<NodeError[]> {
  const errors = await measureOwnErrors(trace, reference, checkpoints, partOf(effort, 0, 0.2));
  const subject = reference.live
    ? { trace: reference.live, outputs: reference.outputs, probeOf: ({ match }: OwnError) => match.theirs }
    : { trace, outputs: model.outputs, probeOf: ({ match }: OwnError) => match.ours };
  const harms = await measureHarm(subject, errors, partOf(effort, 0.2, 1));
  // What cannot be tried, such as a wrong shape, is charged with all the error in the outputs.
  const outputErrors = measured.filter(({ match }) => match.wire.isOutput).map(({ rmsError }) => rmsError);
  const wholeHarm = outputErrors.length ? outputErrors.reduce((a, b) => Math.max(a, b)) : Infinity;
  return errors.map((own) => ({
    ...blameFor(own.match, checkpoints),
    ownError: own.error,
    ...(harms.get(own) ?? { harm: own.isUnlike && own.error > ROUNDING_ERROR ? wholeHarm : null, estimated: true }),
    ...(own.mismatch ? { mismatch: own.mismatch } : {}),
  }));
}

/** A saved trace cannot be run on other values, so a node is charged with how much the error grows at it. */
function estimateNodeErrors(measured: MeasuredPair[], checkpoints: Map<Wire, Match>): NodeError[] {
  const nodes = new Map<Match, NodeError>();
  let before = 0;
  for (const { match, rmsError, difference } of measured) {
    if (checkpoints.get(match.ours.wire) !== match || !(rmsError > before)) continue;
    const grown = rmsError - before;
    before = rmsError;
    if (match.wire.isRandom) continue;
    const node = nodes.get(match) ?? { ...blameFor(match, checkpoints), ownError: 0, harm: null, estimated: true };
    node.ownError = Math.max(node.ownError, grown);
    if (difference.mismatch) node.mismatch = difference.mismatch;
    nodes.set(match, node);
  }
  return [...nodes.values()];
}

/** The names of the inputs that two traces were given differently. A record's inputs are compared as values. */
async function differingInputs(model: Side, reference: Side): Promise<string[]> {
  const names = [];
  for (const wire of model.inputs) {
    const other = reference.inputs.find(({ name }) => name === wire.name);
    if (other && !(await isSameInput(await model.value(wire), await reference.value(other)))) names.push(wire.name);
  }
  return names;
}

export async function findNodeErrors(
  [model, reference]: [Side, Side],
  measured: MeasuredPair[],
  checkpoints: Map<Wire, Match>,
  effort: Effort,
): Promise<NodeError[]> {
  const differing = await differingInputs(model, reference);
  if (differing.length) {
    effort.notes.push(`The two runs had different inputs, so no node is blamed: ${formatNames(differing)}.`);
    return [];
  }
  const random = model.wiring.wires.filter((wire) => wire.isRandom && model.has(wire)).map(({ name }) => name);
  if (random.length)
    effort.notes.push(`Random values differ in every run unless they have a seed: ${formatNames(random)}.`);
  if (model.live) return measureNodeErrors([model.live, model, reference], measured, checkpoints, effort);
  effort.notes.push("A saved trace cannot be run again, so each node's own error is an estimate.");
  return estimateNodeErrors(measured, checkpoints);
}
