// Sound files as one channel of samples, and back.
import { OnnxLensError } from 'onnxlens';
import { bytesOfFile, type NamedFile } from 'onnxlens/inspect';
import { WaveFile } from 'wavefile';
import { badInput, checkFileSize, reasonOf } from '../errors.ts';
import type { Sound } from '../types.ts';
import { checkDuration, checkRate, MAX_FILE_BYTES } from './limits.ts';

const FORMATS = { pcm: 1, float: 3, aLaw: 6, muLaw: 7, extensible: 0xfffe };
/** A browser resamples whatever it decodes, and this rate loses nothing. */
const BROWSER_RATE = 48_000;

interface WaveFormat {
  audioFormat: number;
  numChannels: number;
  sampleRate: number;
  bitsPerSample: number;
  subformat: number[];
}

function mixed(frames: number, channels: number, sampleAt: (frame: number, channel: number) => number) {
  const samples = new Float32Array(frames);
  for (let frame = 0; frame < frames; frame++) {
    let sum = 0;
    for (let channel = 0; channel < channels; channel++) sum += sampleAt(frame, channel);
    samples[frame] = sum / channels;
  }
  return samples;
}

function decodeWave(bytes: Uint8Array, path: string): Sound {
  const wave = new WaveFile(bytes);
  const { audioFormat, subformat, numChannels: channels, sampleRate, bitsPerSample } = wave.fmt as WaveFormat;
  const rate = checkRate(`the rate of ${path}`, sampleRate);
  const format = audioFormat === FORMATS.extensible ? subformat[0] : audioFormat;
  if (!Object.values(FORMATS).includes(format) || channels < 1) throw new Error('it is compressed; save it as PCM');
  const stored = wave.data as { samples: Uint8Array };
  const frameBytes = channels * Math.ceil(bitsPerSample / 8);
  const frames = Math.floor(stored.samples.length / frameBytes);
  checkDuration(path, frames / rate);
  // A recording that was cut off may end inside a frame.
  stored.samples = stored.samples.subarray(0, frames * frameBytes);
  if (format === FORMATS.float) {
    // The library takes the floats of an extensible file for integers.
    const view = new DataView(stored.samples.buffer, stored.samples.byteOffset);
    const isLittleEndian = wave.container !== 'RIFX';
    const floatAt = (index: number) =>
      bitsPerSample === 64 ? view.getFloat64(8 * index, isLittleEndian) : view.getFloat32(4 * index, isLittleEndian);
    return { rate, samples: mixed(frames, channels, (frame, channel) => floatAt(frame * channels + channel)) };
  }
  if (format === FORMATS.aLaw) wave.fromALaw();
  if (format === FORMATS.muLaw) wave.fromMuLaw();
  const bits = format === FORMATS.pcm ? 8 * Math.ceil(bitsPerSample / 8) : 16;
  const levels = wave.getSamples(true, Float32Array);
  // Only 8-bit samples are unsigned.
  const [silence, fullScale] = [bits === 8 ? 128 : 0, 2 ** (bits - 1)];
  const sampleAt = (frame: number, channel: number) => (levels[frame * channels + channel] - silence) / fullScale;
  return { rate, samples: mixed(frames, channels, sampleAt) };
}

async function decodeInBrowser(bytes: Uint8Array, path: string): Promise<Sound> {
  if (!('OfflineAudioContext' in globalThis)) throw new Error('Node reads WAV only');
  const audio = await new OfflineAudioContext(1, 1, BROWSER_RATE).decodeAudioData(bytes.buffer as ArrayBuffer);
  checkDuration(path, audio.duration);
  const channels = Array.from({ length: audio.numberOfChannels }, (_, channel) => audio.getChannelData(channel));
  return {
    rate: audio.sampleRate,
    samples: mixed(audio.length, channels.length, (frame, channel) => channels[channel][frame]),
  };
}

/** The mean of its channels. Node reads WAV, and a browser also whatever it can play. */
export async function decodeSound(file: NamedFile): Promise<Sound> {
  checkFileSize(file, MAX_FILE_BYTES, 'a sound');
  const bytes = await bytesOfFile(file);
  try {
    const isWave = /^(RIF[FX]|RF64)/.test(String.fromCharCode(...bytes.subarray(0, 4)));
    const sound = isWave ? decodeWave(bytes, file.path) : await decodeInBrowser(bytes, file.path);
    if (sound.samples.length === 0) throw new Error('it has no samples');
    return sound;
  } catch (error) {
    throw error instanceof OnnxLensError
      ? error
      : badInput(`${file.path} cannot be read as a sound: ${reasonOf(error)}`, error);
  }
}

/** 16-bit PCM. What lies beyond -1 and 1 is clipped. */
export function encodeWave({ samples, rate }: Sound): Blob {
  const wave = new WaveFile();
  const levels = Int16Array.from(samples, (sample) => Math.max(-32768, Math.min(32767, Math.round(sample * 32768))));
  wave.fromScratch(1, checkRate('the rate', rate), '16', levels);
  return new Blob([wave.toBuffer() as Uint8Array<ArrayBuffer>], { type: 'audio/wav' });
}
