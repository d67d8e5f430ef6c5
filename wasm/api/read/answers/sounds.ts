// Outputs that are sounds, or that follow one through time.
import { elementCount, isFloat, isNamedLikeSound, toNumbers } from 'onnxlens/inspect';
import { areFractions, rowsOf } from './scores.ts';
import type { Interpretation } from './types.ts';

const SHORTEST_SOUND = 256;
/** Longer than any embedding or list of classes that is not named as one. */
const SHORTEST_LIKELY_SOUND = 2048;
const GUESSED_RATE = 16_000;
/** Speech that has begun lasts until its probability falls this far below the threshold. */
const HYSTERESIS = 0.15;

export const sound: Interpretation = {
  fit({ name, tensor: { type, dims }, sample, rate }) {
    const length = dims.at(-1) ?? 0;
    if (!isFloat(type) || length < SHORTEST_SOUND || dims.slice(1, -1).some((dim) => dim !== 1)) return undefined;
    const isOther = /logit|hidden|embed|prob/i.test(name) || length < SHORTEST_LIKELY_SOUND;
    return isNamedLikeSound(name) || (!isOther && (rate ?? sample.sound)) ? 'likely' : 'possible';
  },
  read({ tensor, sample, rate: stated }) {
    const known = stated ?? sample.sound?.rate;
    const rate = known ?? GUESSED_RATE;
    const rows = rowsOf(tensor).map((samples) => ({ samples: Float32Array.from(samples), rate }));
    return { kind: 'sound', rows, how: `a waveform at ${String(rate)} Hz${known ? '' : ', which is a guess'}` };
  },
};

export const activity: Interpretation = {
  fit({ tensor, sample: { sound: heard } }) {
    const windows = heard?.windows && Math.ceil(heard.samples.length / heard.windows.step);
    return windows === elementCount(tensor.dims) && areFractions(toNumbers(tensor)) ? 'likely' : undefined;
  },
  read({ tensor, sample: { sound: heard }, threshold = 0.5 }) {
    const seconds = (heard?.windows?.step ?? 0) / (heard?.rate ?? 1);
    const probabilities = [...toNumbers(tensor)];
    const spans: { start: number; end: number }[] = [];
    let isActive = false;
    for (const [index, probability] of probabilities.entries()) {
      if (!isActive && probability >= threshold) spans.push({ start: index * seconds, end: 0 });
      isActive = probability >= threshold - (isActive ? HYSTERESIS : 0);
      if (isActive) spans[spans.length - 1].end = (index + 1) * seconds;
    }
    const how = `the probability of speech in each ${String(Math.round(1000 * seconds))} ms, from ${String(Math.round(100 * threshold))}%`;
    return { kind: 'activity', threshold, seconds, probabilities, spans, how };
  },
};
