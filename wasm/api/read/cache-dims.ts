// The sizes of a decoder's cache that its inputs leave as symbols, such as `kv_cache_dim`.
import type { Graph, GraphNode, ValueInfo } from 'onnxlens';
import { objectIn, positiveIn } from './text-files.ts';
import type { OpenedModel } from './types.ts';

interface CacheShape {
  heads?: number;
  headSize?: number;
}

/** The last dimension of a value: as declared, or that of the product which makes it. */
function widthOf(graph: Graph, id: string | null | undefined, depth = 0): number | undefined {
  const declared = graph.values.find((value) => value.id === id)?.dims?.at(-1);
  if (typeof declared === 'number') return declared;
  const producer = graph.nodes.find(({ outputs }) => id && outputs.includes(id));
  if (!producer || depth > 4) return undefined;
  if (producer.op === 'MatMulNBits') return positiveIn(Number(producer.attributes.N));
  if (producer.op === 'MatMul') return widthOf(graph, producer.inputs[1], depth + 1);
  return ['Add', 'RotaryEmbedding', 'Cast'].includes(producer.op)
    ? widthOf(graph, producer.inputs[0], depth + 1)
    : undefined;
}

function shapeInAttention(graph: Graph, { op, attributes, inputs }: GraphNode): CacheShape {
  const queryHeads = Number(attributes.num_heads ?? attributes.q_num_heads);
  const heads = positiveIn(Number(attributes.kv_num_heads)) ?? positiveIn(queryHeads);
  // With no key of its own, GroupQueryAttention takes the query, key and value in one tensor.
  const packedHeads = op === 'GroupQueryAttention' && !inputs[1] ? queryHeads + 2 * (heads ?? 0) : queryHeads;
  const headSize = (widthOf(graph, inputs[0]) ?? NaN) / packedHeads;
  return { heads, headSize: Number.isInteger(headSize) ? headSize : undefined };
}

async function shapeInSettings({ files }: OpenedModel): Promise<CacheShape> {
  const config = await files.json('config.json');
  const generator = objectIn(objectIn((await files.json('genai_config.json')).model).decoder);
  const settings = { ...config, ...objectIn(config.text_config), ...generator };
  const first = (...keys: string[]) => keys.map((key) => positiveIn(settings[key])).find(Boolean);
  const queryHeads = first('num_attention_heads', 'decoder_attention_heads', 'n_head', 'num_heads');
  const share = (first('hidden_size', 'd_model', 'n_embd') ?? NaN) / (queryHeads ?? NaN);
  return {
    heads: first('num_key_value_heads') ?? queryHeads,
    headSize: first('head_size', 'head_dim', 'd_kv') ?? (Number.isInteger(share) ? share : undefined),
  };
}

/** A cache is batch by heads by past length by head size. */
function isOpenCache({ name, dims }: ValueInfo): boolean {
  return /^past/i.test(name) && dims?.length === 4 && [dims[1], dims[3]].some((dim) => typeof dim === 'string');
}

/** By symbol: from the attention operator that reads the cache, or else from the model's settings. */
export async function cacheDims(opened: OpenedModel): Promise<Record<string, number>> {
  const caches = new Map(opened.model.inputs.filter(isOpenCache).map((input) => [String(input.dims), input]));
  if (caches.size === 0) return {};
  return opened.files.once('cache dims', async () => {
    const graph = await opened.model.graph();
    const sizes: [string, number][] = [];
    for (const { name, dims } of caches.values()) {
      const reader = graph.nodes.find(({ op, inputs }) => op.endsWith('Attention') && inputs.includes(name));
      const own = reader ? shapeInAttention(graph, reader) : {};
      const stated = own.heads && own.headSize ? own : await shapeInSettings(opened);
      const [heads, headSize] = [own.heads ?? stated.heads, own.headSize ?? stated.headSize];
      if (typeof dims?.[1] === 'string' && heads) sizes.push([dims[1], heads]);
      if (typeof dims?.[3] === 'string' && headSize) sizes.push([dims[3], headSize]);
    }
    return Object.fromEntries(sizes);
  });
}
