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

export type Split = Record<'fitting' | 'tuning' | 'heldOut', Sample[]>;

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

/** A fifth each is for tuning and held out, from all along the list. With fewer than three, parts are shared. */
export function splitSamples(all: readonly Feeds[]): Split {
  const samples = all.map((feeds, index) => ({ feeds, label: `sample ${String(index + 1)} of ${String(all.length)}` }));
  const fromEnd = (index: number) => (samples.length - 1 - index) % 5;
  const [heldOut, tuning] = [0, 2].map((turn) => samples.filter((_, index) => fromEnd(index) === turn));
  const fitting = samples.length === 1 ? samples : samples.filter((_, index) => ![0, 2].includes(fromEnd(index)));
  return { fitting, tuning: tuning.length > 0 ? tuning : fitting, heldOut };
}

/** The first samples that one stage can pay for, at `cost` multiply-adds each. */
export function affordable<Item>(samples: readonly Item[], cost: number, least: number): Item[] {
  return samples.slice(0, Math.max(least, Math.floor(STAGE_WORK / cost)));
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
