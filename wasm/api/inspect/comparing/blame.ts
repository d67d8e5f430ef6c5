// Which nodes answer for an error that is seen at one value.
import { formatCount } from '../format.ts';
import type { Match } from './matching.ts';
import type { Culprit } from './types.ts';
import type { Wire } from './wiring.ts';

const CONVERSIONS = new Set(['QuantizeLinear', 'DequantizeLinear', 'DynamicQuantizeLinear', 'Cast', 'Identity']);
const INTEGER_PRODUCTS = new Set(['MatMulInteger', 'ConvInteger']);
const PRODUCTS = new Set([...INTEGER_PRODUCTS, 'MatMul', 'MatMulNBits']);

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
  // A product and the addition of its bias are one layer.
  const isLayer = suspects.length === 2 && suspects[0].op === 'Add' && PRODUCTS.has(suspects[1].op);
  const { node: name = '', op } = suspects.at(isLayer ? 1 : 0) ?? match.ours.wire;
  const { graph } = match.wire;
  return {
    name,
    op,
    sources: [...new Set([name, ...[...stretch].flatMap(({ node }) => node ?? [])])],
    value: match.wire.name,
    ...(match.reference.name === match.wire.name ? {} : { reference: match.reference.name }),
    ...(graph ? { graph } : {}),
    suspects: isLayer ? 1 : Math.max(1, new Set(suspects.map(({ node }) => node)).size),
  };
}

export function describeCulprit({ op, name, reference, suspects }: Culprit): string {
  const others = `; the reference lacks the values that would rule out ${formatCount(suspects - 1, 'other node')}`;
  return `${op} ${name}${reference ? ` (${reference})` : ''}${suspects > 1 ? others : ''}`;
}
