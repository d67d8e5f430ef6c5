// Whisper's features: the logarithm of a power spectrogram on Slaney's mel scale.
import { pace } from 'onnxlens/inspect';

export interface MelOptions {
  rate: number;
  bands: number;
  frames: number;
  windowLength: number;
  hop: number;
}

const HIGHEST_HERTZ = 8000;
/** The scale is linear up to 1 kHz, which is 15 mels, and logarithmic above. */
const LOG_STEP = Math.log(6.4) / 27;
const toMel = (hertz: number) => (hertz < 1000 ? (3 * hertz) / 200 : 15 + Math.log(hertz / 1000) / LOG_STEP);
const toHertz = (mel: number) => (mel < 15 ? (200 * mel) / 3 : 1000 * Math.exp(LOG_STEP * (mel - 15)));
/** In powers of ten: the least power, and how far below the loudest a value may lie. */
const [FLOOR, RANGE] = [-10, 8];

/** Triangles of equal area, as the bins that each one covers. */
function melFilters({ rate, bands, windowLength }: MelOptions, bins: number): { bin: number; weight: number }[][] {
  const edge = (index: number) => toHertz((index * toMel(HIGHEST_HERTZ)) / (bands + 1));
  return Array.from({ length: bands }, (_, band) => {
    const [low, centre, high] = [edge(band), edge(band + 1), edge(band + 2)];
    return Array.from({ length: bins }, (_, bin) => {
      const hertz = (bin * rate) / windowLength;
      const height = Math.min((hertz - low) / (centre - low), (high - hertz) / (high - centre));
      return { bin, weight: (2 * height) / (high - low) };
    }).filter(({ weight }) => weight > 0);
  });
}

/** The power at one frequency, by Goertzel's recurrence. A window of 400 samples is no power of two, and is short. */
function powerAt(frame: Float64Array, bin: number): number {
  const coefficient = 2 * Math.cos((2 * Math.PI * bin) / frame.length);
  let [last, beforeLast] = [0, 0];
  for (let i = 0; i < frame.length; i++) {
    const next = frame[i] + coefficient * last - beforeLast;
    beforeLast = last;
    last = next;
  }
  return last ** 2 + beforeLast ** 2 - coefficient * last * beforeLast;
}

/** Bands by frames. The sound is cut, or padded with silence, to fill the frames. */
export async function logMel(samples: Float32Array, options: MelOptions): Promise<Float32Array> {
  const { bands, frames, windowLength, hop } = options;
  const length = frames * hop;
  const bins = Math.floor(windowLength / 2) + 1;
  const filters = melFilters(options, bins);
  const hann = Float64Array.from(
    { length: windowLength },
    (_, i) => 0.5 - 0.5 * Math.cos((2 * Math.PI * i) / windowLength),
  );
  const reflected = (at: number) => (at < length ? Math.abs(at) : 2 * (length - 1) - at);

  const features = new Float32Array(bands * frames).fill(FLOOR);
  for (let frame = 0; frame < frames; frame++) {
    const start = frame * hop - Math.floor(windowLength / 2);
    if (start >= samples.length) break;
    const windowed = hann.map((weight, i) => weight * (samples[reflected(start + i)] ?? 0));
    const powers = Array.from({ length: bins }, (_, bin) => powerAt(windowed, bin));
    for (const [band, filter] of filters.entries()) {
      const power = filter.reduce((sum, { bin, weight }) => sum + weight * powers[bin], 0);
      features[band * frames + frame] = Math.log10(Math.max(power, 10 ** FLOOR));
    }
    await pace();
  }
  const quietest = features.reduce((most, level) => Math.max(most, level), FLOOR) - RANGE;
  return features.map((level) => (Math.max(level, quietest) + 4) / 4);
}
