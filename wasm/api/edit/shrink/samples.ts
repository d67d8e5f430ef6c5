// Divides the samples between fitting, tuning and the final measurement.
import { OnnxLensError, type ValueInfo } from 'onnxlens';
import { completeInputs, isSampleRate, isTensor } from 'onnxlens/inspect';
import type { Feeds } from './types.ts';

const GENERATED_SAMPLES = 15;
// A stage takes no more samples than this many multiply-adds pay for. Time would make the result depend on the machine.
const STAGE_WORK = 1e11;

export interface Sample {
  feeds: Feeds;
  /** Which of the user's samples it is. */
  label: string;
}

/** Samples with the same `group` are alike. */
export type GroupedSample = Sample & { group: number };

export type Split = Record<'fitting' | 'tuning' | 'heldOut', GroupedSample[]>;

const FIFTHS = ['heldOut', 'fitting', 'tuning', 'fitting', 'fitting'] as const;

export function labelSamples(all: readonly Feeds[]): Sample[] {
  return all.map((feeds, index) => ({ feeds, label: `sample ${String(index + 1)} of ${String(all.length)}` }));
}

/** A failure says which sample it came from. */
export async function withSample<Result>(
  { feeds, label }: Sample,
  work: (feeds: Feeds) => Promise<Result>,
): Promise<Result> {
  try {
    return await work(feeds);
  } catch (error) {
    if (!(error instanceof OnnxLensError) || error.code !== 'invalid-input') throw error;
    throw new OnnxLensError(error.code, `${label}: ${error.message}`, { node: error.node });
  }
}

/**
 * Deals whole groups into fifths, from the largest and the last, each to the fifth that has least. In a part the
 * groups take turns, so that its first few samples are varied. With fewer than three groups, parts are shared.
 */
export function splitSamples(groups: readonly Sample[][]): Split {
  const sizes = FIFTHS.map(() => 0);
  const fifthOf = new Map<Sample[], number>();
  const fairShare = Math.ceil(groups.flat().length / FIFTHS.length);
  for (const group of groups.toReversed().sort((a, b) => b.length - a.length)) {
    const isOutsized = fifthOf.size === 0 && group.length > fairShare;
    const fifth = isOutsized ? FIFTHS.indexOf('fitting') : sizes.indexOf(Math.min(...sizes));
    fifthOf.set(group, fifth);
    sizes[fifth] += group.length;
  }
  const inTurns = groups
    .flatMap((members, group) =>
      members.map((sample, turn) => ({ ...sample, group, turn, part: FIFTHS[fifthOf.get(members) ?? 0] })),
    )
    .sort((a, b) => a.turn - b.turn);
  const samplesOf = (name: keyof Split, otherwise: GroupedSample[]) => {
    const own = inTurns.filter(({ part }) => part === name);
    return own.length > 0 ? own : otherwise;
  };
  const heldOut = samplesOf('heldOut', []);
  const fitting = samplesOf('fitting', heldOut);
  return { fitting, tuning: samplesOf('tuning', fitting), heldOut };
}

/** How many samples one stage can pay for, at `cost` multiply-adds each. */
export function affordableCount(cost: number, least: number): number {
  return Math.max(least, Math.floor(STAGE_WORK / cost));
}

/** At most `most` items, from the first on and from all along the list. */
export function evenlySpaced<Item>(items: readonly Item[], most: number): Item[] {
  const count = Math.min(items.length, most);
  return Array.from({ length: count }, (_, index) => items[Math.floor((index * items.length) / count)]);
}

export async function generateSamples(inputs: readonly ValueInfo[]): Promise<Feeds[]> {
  const first = await completeInputs(inputs);
  const samples = [first];
  while (samples.length < GENERATED_SAMPLES) {
    const sample = { ...first };
    for (const [name, value] of Object.entries(first)) {
      if (!isTensor(value) || isSampleRate(name)) continue;
      // The generator is seeded by the input's name.
      const seeded = `${name} ${String(samples.length)}`;
      sample[name] = (await completeInputs([{ name: seeded, type: value.type, dims: [...value.dims] }]))[seeded];
    }
    samples.push(sample);
  }
  return samples;
}
