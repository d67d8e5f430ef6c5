// `onnxlens/sound`: a sound as a waveform, or as Whisper's log-mel features.
import { tensor, type Model, type Tensor, type Value, type ValueInfo } from 'onnxlens';
import {
  defaultDims,
  elementCount,
  fitToInput,
  formatDims,
  formatNumber,
  isSampleRate,
  isState,
  isTensor,
  resolveDims,
  soundInput,
  toNumbers,
  type NamedFile,
} from 'onnxlens/inspect';
import { badInput, noInputTakes, tooLarge } from '../errors.ts';
import { positiveIn, type JsonObject } from '../text-files.ts';
import type { OpenedModel, Reading, SampleOptions, Sound, Windows } from '../types.ts';
import { decodeSound } from './decode.ts';
import { checkRate } from './limits.ts';
import { logMel, type MelOptions } from './log-mel.ts';
import { resampleSound } from './resample.ts';
import { windowOf } from './windows.ts';

export { decodeSound, encodeWave } from './decode.ts';
export { logMel, resampleSound, type MelOptions };

const USUAL_RATE = 16_000;
const MAX_ELEMENTS = 2 ** 26;
const MAX_WINDOW_LENGTH = 4096;

function melOptionsOf(input: ValueInfo, settings: JsonObject, rate: number): MelOptions | undefined {
  const [, declaredBands, declaredFrames] = input.dims ?? [];
  const extractor = typeof settings.feature_extractor_type === 'string' ? settings.feature_extractor_type : undefined;
  const looksLikeWhisper = /^(input_features|mel)$/.test(input.name) || declaredFrames === 3000;
  if (input.dims?.length !== 3 || !(extractor ? extractor.startsWith('Whisper') : looksLikeWhisper)) return undefined;
  const hop = positiveIn(settings.hop_length) ?? 160;
  const options = {
    rate,
    hop,
    bands: positiveIn(declaredBands) ?? positiveIn(settings.feature_size) ?? 80,
    frames: positiveIn(declaredFrames) ?? Math.floor(((positiveIn(settings.chunk_length) ?? 30) * rate) / hop),
    windowLength: positiveIn(settings.n_fft) ?? 400,
  };
  if (
    Math.max(options.bands, options.windowLength) * options.frames > MAX_ELEMENTS ||
    options.windowLength > MAX_WINDOW_LENGTH
  )
    throw tooLarge(`Input "${input.name}": its features are too large to compute`);
  return options;
}

/** A voice detector such as Silero takes a rate and a state, and hears 32 ms at a time. */
function windowsOf({ inputs, outputs }: Model, input: ValueInfo, rate: number): Windows | undefined {
  const states = inputs
    .filter(({ name }) => isState(name))
    .map(({ name }) => [
      name,
      outputs.find((output) => output.name.toLowerCase() === `${name.replace(/0$/, '')}n`)?.name,
    ]);
  if (!inputs.some(({ name }) => isSampleRate(name)) || states.length === 0 || states.some(([, output]) => !output))
    return undefined;
  // From version 5 on, which has a single state, each window also starts with the last 4 ms of the one before.
  const context = states.length === 1 ? Math.round(0.004 * rate) : 0;
  return {
    input: input.name,
    step: Math.round(0.032 * rate),
    context,
    states: Object.fromEntries(states) as Windows['states'],
  };
}

/** To zero mean and unit variance, as wav2vec 2.0 wants it. */
function standardised(samples: Float32Array): Float32Array {
  const mean = samples.reduce((sum, sample) => sum + sample, 0) / samples.length;
  const variance = samples.reduce((sum, sample) => sum + (sample - mean) ** 2, 0) / samples.length;
  return samples.map((sample) => (sample - mean) / Math.sqrt(variance + 1e-7));
}

function waveformOf(input: ValueInfo, sound: Sound, settings: JsonObject): Tensor {
  const fixed = (input.dims ?? []).filter((dim) => typeof dim === 'number' && dim !== 1) as number[];
  const isOpen = typeof input.dims?.at(-1) !== 'number';
  if (fixed.length > (isOpen ? 0 : 1) || (input.dims?.length === 3 && positiveIn(settings.num_mel_bins)))
    throw badInput(
      `Input "${input.name}": ${formatDims(input.dims ?? [])} is neither a waveform nor Whisper's features`,
    );
  const length = fixed.at(0) ?? sound.samples.length;
  if (length > MAX_ELEMENTS) throw tooLarge(`Input "${input.name}": ${String(length)} samples are too many`);
  const heard = sound.samples.subarray(0, length);
  const data = new Float32Array(length);
  data.set(settings.do_normalize === true ? standardised(heard) : heard);
  return tensor(data);
}

/** The inputs that describe the sound, or start from silence. */
function companionOf(input: ValueInfo, { rate }: Sound, length: number): Tensor | undefined {
  if (isSampleRate(input.name)) return tensor(BigInt(rate));
  if (/length/i.test(input.name)) return tensor(BigInt(length));
  if (input.name === 'attention_mask') return tensor(new Int32Array(length).fill(1));
  if (!isState(input.name)) return undefined;
  const dims = resolveDims(input, defaultDims([input]));
  return tensor(new Float32Array(Math.min(MAX_ELEMENTS, elementCount(dims))), { dims });
}

export async function readSound(
  { model, files }: OpenedModel,
  file: NamedFile,
  { values = {} }: SampleOptions = {},
  named?: ValueInfo,
): Promise<Reading> {
  const input = soundInput(named ? [named] : model.inputs);
  if (!input) throw noInputTakes('a sound', named ? [named] : model.inputs);
  const settings = await files.json('preprocessor_config.json');
  const rateInput = model.inputs.find(({ name }) => isSampleRate(name));
  const givenRate = rateInput && values[rateInput.name];
  const statedRate = isTensor(givenRate)
    ? toNumbers(givenRate)[0]
    : positiveIn(settings.sampling_rate ?? Number(files.properties.sample_rate));
  const rate = checkRate("the model's rate", statedRate ?? USUAL_RATE);
  const recorded = await decodeSound(file);
  const sound = await resampleSound(recorded, rate);

  const mel = melOptionsOf(input, settings, rate);
  const windows = windowsOf(model, input, rate);
  const value = mel
    ? tensor(await logMel(sound.samples, mel), { dims: [1, mel.bands, mel.frames] })
    : windows
      ? windowOf(sound.samples, windows, 0)
      : waveformOf(input, sound, settings);
  const feeds: [string, Value][] = [];
  for (const each of model.inputs) {
    const fed = each.name === input.name ? value : companionOf(each, sound, value.dims.at(-1) ?? 0);
    if (fed) feeds.push([each.name, await fitToInput(each, fed)]);
  }

  const notes: string[] = [];
  const heard = mel ? mel.frames * mel.hop : value.data.length;
  const seconds = (count: number) => formatNumber(count / rate, 3);
  if (!windows && heard < sound.samples.length)
    notes.push(
      `The model hears the first ${seconds(heard)} of the ${seconds(sound.samples.length)} seconds of ${file.path}`,
    );
  if (!statedRate && !rateInput && !mel && recorded.rate !== rate)
    notes.push(`The model's files give no sample rate, so ${file.path} was resampled to ${String(rate)} Hz`);
  return { feeds: Object.fromEntries(feeds), notes, sound: { ...sound, windows } };
}
