// Pairs the values of a model with those of a reference, like with like.
import { matchModules } from './modules.ts';
import { dequantisedFormOf, originalProbe, type Probe, QUANTISED_SUFFIX, quantisedProbe } from './probes.ts';
import type { Side } from './side.ts';
import type { Wire } from './wiring.ts';

export interface Match {
  /** The two values as they are named. */
  wire: Wire;
  reference: Wire;
  /** Where each is read. */
  ours: Probe;
  theirs: Probe;
}

/** The value of that name in the same graph or, where graphs are named differently, the only one of that name. */
function namesake(wire: Wire, own: Side, other: Side, name = wire.name): Wire | undefined {
  const candidates = other.named(name);
  const isUnique = candidates.length === 1 && own.named(wire.name).length === 1;
  return candidates.find(({ graph }) => graph === wire.graph) ?? (isUnique ? candidates[0] : undefined);
}

function likeWithLike(model: Side, reference: Side, wire: Wire, other: Wire): Match {
  const [ours, theirs] = [dequantisedFormOf(model, wire), dequantisedFormOf(reference, other)];
  // Two models that are quantised alike are alike before QuantizeLinear too.
  const areAlike = ours && ours.name === theirs?.name && (reference.isRecord || wire.op === other.op);
  const isShared = (form: Wire | undefined, side: Side) =>
    !form || (!(ours && theirs) && side.named(form.name).length > 0);
  return {
    wire,
    reference: other,
    ours: { wire: areAlike || isShared(ours, reference) ? wire : (ours ?? wire) },
    theirs: { wire: areAlike || isShared(theirs, model) ? other : (theirs ?? other) },
  };
}

/** A model of QLinear operators has `x_quantized` where the original has `x`. */
async function matchQuantised(model: Side, reference: Side, wire: Wire): Promise<Match | undefined> {
  const isOurs = wire.name.endsWith(QUANTISED_SUFFIX);
  const name = isOurs ? wire.name.slice(0, -QUANTISED_SUFFIX.length) : wire.name + QUANTISED_SUFFIX;
  const other = namesake(wire, model, reference, name);
  const probe = other && (await (isOurs ? quantisedProbe(model, wire) : quantisedProbe(reference, other)));
  if (!probe) return undefined;
  const [ours, theirs] = isOurs ? [probe, originalProbe(other, probe)] : [originalProbe(wire, probe), probe];
  return { wire, reference: other, ours, theirs };
}

/** A value has several matches where nested modules return it. One by its own name comes first. */
export async function matchValues(model: Side, reference: Side): Promise<Match[]> {
  const hooks = reference.isRecord ? reference.wiring.wires : [];
  const byModule = matchModules(model, hooks);
  // The dynamo exporter calls values `linear` and `relu`, as people call modules.
  const areHooks = [...byModule.keys()].some(({ name }) => model.named(name).length === 0);

  const matches: Match[] = [];
  for (const wire of new Set(model.offered.map((occurrence) => occurrence.wire))) {
    const other = namesake(wire, model, reference);
    if (!other) {
      const match = await matchQuantised(model, reference, wire);
      if (match) matches.push(match);
    } else if (wire.isOutput || !areHooks || !byModule.has(other)) {
      byModule.delete(other);
      matches.push(likeWithLike(model, reference, wire, other));
    }
  }
  for (const [hook, wire] of byModule) matches.push(likeWithLike(model, reference, wire, hook));

  // Two exports of one model may call their outputs differently.
  const matched = new Set(matches.flatMap((match) => [match.wire, match.reference]));
  if (model.outputs.length === reference.outputs.length) {
    for (const [index, wire] of model.outputs.entries()) {
      const other = reference.outputs[index];
      if (!matched.has(wire) && !matched.has(other)) matches.push(likeWithLike(model, reference, wire, other));
    }
  }
  return matches;
}
