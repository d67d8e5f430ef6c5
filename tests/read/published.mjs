// Published models with raw inputs, and what Python makes of those. Making them needs PyTorch.
import { ensureModel } from './support.mjs';

const recipes = {
  processors: () => ({ recipe: ['readers.processors'] }),
  tokenizers: () => ({ recipe: ['readers.tokenizers'] }),
  sounds: () => ({ recipe: ['readers.sounds', ensureModel('silero-vad')], from: 'piper' }),
  detr: () => ({ recipe: ['readers.detr'], from: 'detr' }),
  sentiment: () => ({ recipe: ['readers.sentiment'] }),
  pipeline: () => ({ recipe: ['readers.pipeline'] }),
};

export const published = (name) => (recipes[name] ? ensureModel(`read-${name}`, recipes[name]()) : ensureModel(name));

/** What the recorded data sets were made from. */
export const PHONEMES = 'ðə kwˈɪk bɹˈaʊn fˈɑːks dʒˈʌmps ˌoʊvɚ ðə lˈeɪzi dˈɑːɡ.';
export const SENTIMENTS = ['I loved every minute of it.', 'A dull, overlong mess of a film.'];
