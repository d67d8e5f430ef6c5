import { pace } from 'onnxlens/inspect';
import type { Sound } from '../types.ts';

/** Zero crossings of the sinc on each side, and table entries between two of them. */
const CROSSINGS = 24;
const STEPS = 512;
/** The filter starts to fall a little below the lower Nyquist frequency, so that little folds back from above it. */
const ROLL_OFF = 0.94;

/** One side of a sinc under a Blackman window. */
function filterTable(): Float32Array {
  return Float32Array.from({ length: CROSSINGS * STEPS + 2 }, (_, index) => {
    const angle = (Math.PI * index) / STEPS;
    const window = 0.42 + 0.5 * Math.cos(angle / CROSSINGS) + 0.08 * Math.cos((2 * angle) / CROSSINGS);
    return index === 0 ? 1 : (window * Math.sin(angle)) / angle;
  });
}

/** Band-limited interpolation. */
export async function resampleSound(sound: Sound, rate: number): Promise<Sound> {
  if (sound.rate === rate) return sound;
  const source = sound.samples;
  const table = filterTable();
  const cutoff = ROLL_OFF * Math.min(1, rate / sound.rate);
  const reach = CROSSINGS / cutoff;
  const samples = new Float32Array(Math.ceil((source.length * rate) / sound.rate));
  for (let index = 0; index < samples.length; index++) {
    const centre = (index * sound.rate) / rate;
    const last = Math.min(source.length - 1, Math.floor(centre + reach));
    let sum = 0;
    for (let tap = Math.max(0, Math.ceil(centre - reach)); tap <= last; tap++) {
      const place = Math.abs(tap - centre) * cutoff * STEPS;
      const entry = Math.floor(place);
      sum += source[tap] * (table[entry] + (place - entry) * (table[entry + 1] - table[entry]));
    }
    samples[index] = sum * cutoff;
    if (index % 8192 === 0) await pace();
  }
  return { samples, rate };
}
