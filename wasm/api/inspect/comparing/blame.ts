// Which nodes answer for an error that is seen at one value.
import { formatCount } from '../format.ts';
import type { Match } from './matching.ts';
import type { Culprit } from './types.ts';
import type { Wire } from './wiring.ts';

const CONVERSIONS = new Set(['QuantizeLinear', 'DequantizeLinear', 'DynamicQuantizeLinear', 'Cast', 'Identity']);
const INTEGER_PRODUCTS = new Set(['MatMulInteger', 'ConvInteger']);

/** The computed values at which the reference can take over, each with its first match. */
export function checkpointsOf(matches: readonly Match[]): Map<Wire, Match> {
  const checkpoints = new Map<Wire, Match>();
  for (const match of matches) {
    const { wire } = match.ours;
    // A wrong weight is blamed on the node that uses it, which packed it long before the run.
    if (wire.node !== undefined && !wire.isConstant && !checkpoints.has(wire)) checkpoints.set(wire, match);
  }
  return checkpoints;
}

/** The nodes between a checkpoint and those before it, under the name of the one that does the work. */
export function blameFor(match: Match, checkpoints: ReadonlyMap<Wire, Match>): Culprit {
  const stretch = new Set([match.ours.wire]);
  for (const { reads } of stretch) {
    for (const read of reads) if (read.node !== undefined && !checkpoints.has(read)) stretch.add(read);
  }
  const computing = [...stretch].filter(({ op, isConstant }) => !isConstant && !CONVERSIONS.has(op));
  // Dynamic quantisation turns one product into an integer one and two multiplications by scales.
  const isScaling = ({ op, reads }: Wire) =>
    op === 'Mul' && reads.some((read) => stretch.has(read) && ['Cast', 'DynamicQuantizeLinear'].includes(read.op));
  const hasProduct = computing.some(({ op }) => INTEGER_PRODUCTS.has(op));
  const suspects = hasProduct ? computing.filter((wire) => !isScaling(wire)) : computing;
  const product = suspects.length <= 2 ? suspects.find(({ op }) => INTEGER_PRODUCTS.has(op)) : undefined;
  const { node: name = '', op } = product ?? suspects.at(0) ?? match.ours.wire;
  const { graph } = match.wire;
  return {
    name,
    op,
    sources: [...new Set([name, ...[...stretch].flatMap(({ node }) => node ?? [])])],
    value: match.wire.name,
    ...(graph ? { graph } : {}),
    suspects: Math.max(1, new Set(suspects.map(({ node }) => node)).size),
  };
}

export function describeCulprit({ op, name, suspects }: Culprit): string {
  const others = `, or what comes before it: the reference lacks the values of ${formatCount(suspects - 1, 'node')} there`;
  return `${op} ${name}${suspects > 1 ? others : ''}`;
}
