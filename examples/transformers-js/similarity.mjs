// node --import onnxlens/ort/register similarity.mjs [MODEL]
// Nothing here names onnxlens: the flag puts it in onnxruntime's place. MODEL is a name on the hub, or a folder.
import { dot, pipeline } from '@huggingface/transformers';

const embed = await pipeline('feature-extraction', process.argv[2] ?? 'Xenova/all-MiniLM-L6-v2', { dtype: 'q8' });
const sentences = ['A dog runs through the park.', 'A puppy is playing outside.', 'The invoice is due on Friday.'];
const [first, ...others] = (await embed(sentences, { pooling: 'mean', normalize: true })).tolist();

console.log(sentences[0]);
others.forEach((vector, index) => console.log(`${dot(first, vector).toFixed(2)} ${sentences[index + 1]}`));
