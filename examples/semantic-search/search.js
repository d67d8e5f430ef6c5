import { Tokenizer } from '@huggingface/tokenizers';
import { configure, load, tensor } from 'onnxlens';

const folder =
  new URLSearchParams(location.search).get('model') ?? 'https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/';
const [input, progress, list] = ['input', 'progress', 'ol'].map((tag) => document.querySelector(tag));
const json = async (name) => (await fetch(folder + name)).json();

configure({ worker: true });
const model = await load(`${folder}onnx/model_quantized.onnx`, {
  cache: true,
  onProgress: ({ loaded, total }) => total && (progress.value = loaded / total),
});
const program = await model.convert();
const tokenizer = new Tokenizer(await json('tokenizer.json'), await json('tokenizer_config.json'));

/** The mean of the tokens' vectors, scaled to length 1. */
async function embed(text) {
  const ids = tokenizer.encode(text).ids.slice(0, 256);
  const row = (values) => tensor([values], { type: 'int64' });
  const feeds = { input_ids: row(ids), attention_mask: row(ids.map(() => 1)), token_type_ids: row(ids.map(() => 0)) };
  const { data, dims } = (await program.run(feeds)).last_hidden_state;
  const sum = new Float32Array(dims[2]);
  data.forEach((value, index) => (sum[index % sum.length] += value));
  const length = Math.hypot(...sum);
  return sum.map((value) => value / length);
}

const entries = await Promise.all(
  [...list.children].map(async (item) => ({ item, vector: await embed(item.textContent) })),
);
input.addEventListener('input', async () => {
  const query = await embed(input.value);
  const score = ({ vector }) => vector.reduce((sum, value, index) => sum + value * query[index], 0);
  list.append(...entries.sort((a, b) => score(b) - score(a)).map(({ item }) => item));
});
progress.hidden = true;
input.disabled = false;
