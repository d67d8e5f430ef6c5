// Runs the original on samples, and sums how the inputs of each layer vary together.
import type { Program } from 'onnxlens';
import { pace } from 'onnxlens/inspect';
import type { Arithmetic } from './arithmetic.ts';
import { namesOf, type Layer, type Vectors } from './layer-inputs.ts';
import { withSample, type Sample } from './samples.ts';
import type { Watching } from './types.ts';
import { floatsOf, type Weight } from './weights.ts';

// Errors are fed back within spans of at most this many inputs, which bounds memory and time in deep layers.
const LONGEST_SPAN = 1024;
const MOST_VECTORS = 4096;
const VECTORS_AT_ONCE = 128;
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

export interface Covariance {
  observations: number;
  spans: { first: number; size: number; sums: number }[];
}

function emptyCovariance(arithmetic: Arithmetic, depth: number): Covariance {
  const count = Math.ceil(depth / LONGEST_SPAN);
  const spans = Array.from({ length: count }, (_, index) => {
    const first = Math.floor((depth * index) / count);
    const size = Math.floor((depth * (index + 1)) / count) - first;
    return { first, size, sums: arithmetic.allocate(size * size) };
  });
  return { observations: 0, spans };
}

async function accumulate(
  arithmetic: Arithmetic,
  { depth }: Weight,
  covariance: Covariance,
  vectors: Vectors,
  most: number,
  signal?: AbortSignal,
): Promise<void> {
  const total = Math.min(vectors.count, most);
  const rows = arithmetic.allocate(VECTORS_AT_ONCE * depth);
  for (let done = 0; done < total; done += VECTORS_AT_ONCE) {
    const count = Math.min(VECTORS_AT_ONCE, total - done);
    for (let row = 0; row < count; row++) {
      // A regular step could land on the same column of a picture every time.
      const scattered = Math.floor((((covariance.observations + row) * GOLDEN_RATIO) % 1) * vectors.count);
      vectors.copy(total < vectors.count ? scattered : done + row, arithmetic.floats(rows + 4 * row * depth, depth));
    }
    for (const { first, size, sums } of covariance.spans)
      arithmetic.kernels.add_covariance(rows + 4 * first, count, depth, size, sums);
    covariance.observations += count;
    await pace(signal);
  }
  arithmetic.kernels.free(rows);
}

export async function observe(
  arithmetic: Arithmetic,
  program: Program,
  layers: Layer[],
  samples: readonly Sample[],
  { signal, onProgress }: Watching,
): Promise<Map<Weight, Covariance>> {
  const outputs = namesOf(layers);
  const observed = [...new Set(layers.map(({ weight }) => weight))];
  const covariances = new Map(observed.map((weight) => [weight, emptyCovariance(arithmetic, weight.depth)]));
  arithmetic.checkReserve();
  const most = Math.ceil(MOST_VECTORS / samples.length);
  for (const [done, sample] of samples.entries()) {
    // The survey was the first half of this stage.
    onProgress?.({ stage: 'observing', done: samples.length + done, total: 2 * samples.length });
    const values = await withSample(sample, (feeds) => program.run(feeds, { outputs, signal }));
    for (const { weight, name, vectorsOf } of layers) {
      const [covariance, tensor] = [covariances.get(weight), values[name]];
      if (covariance)
        await accumulate(arithmetic, weight, covariance, vectorsOf(floatsOf(tensor), tensor.dims), most, signal);
    }
  }
  return covariances;
}
