import { env } from '@huggingface/transformers';
import { KokoroTTS } from 'kokoro-js';

env.allowRemoteModels = false;

/** The length and loudness of a sentence in each voice. */
export async function speak({ folder, dtype }) {
  const speaker = await KokoroTTS.from_pretrained(folder, { dtype });
  const results = [];
  for (const [text, voice] of [
    ['Life is like a box of chocolates.', 'af_heart'],
    ['Mind the gap, please.', 'bm_george'],
  ]) {
    const { audio } = await speaker.generate(text, { voice });
    const rms = Math.sqrt(audio.reduce((sum, sample) => sum + sample * sample, 0) / audio.length);
    results.push({ voice, samples: audio.length, rms });
  }
  return results;
}
