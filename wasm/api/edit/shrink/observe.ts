// Runs the original on samples, and sums how the inputs of each layer vary together.
import type { Program } from 'onnxlens';
import { pace } from 'onnxlens/inspect';
import type { Arithmetic } from './arithmetic.ts';
import { inputsOf, type Vectors } from './layer-inputs.ts';
import { affordable, withSample, type Sample } from './samples.ts';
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

export interface Observed {
  covariances: Map<Weight, Covariance>;
  /** Of the observed layers, in one run. */
  multiplyAdds: number;
  fitted: number;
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
  weights: Weight[],
  samples: readonly Sample[],
  { signal, onProgress }: Watching,
): Promise<Observed> {
  const layers = weights.flatMap((weight) => inputsOf(weight).map((input) => ({ weight, input })));
  const outputs = [...new Set(layers.map(({ input }) => input.name))];
  const observed = [...new Set(layers.map(({ weight }) => weight))];
  const covariances = new Map(observed.map((weight) => [weight, emptyCovariance(arithmetic, weight.depth)]));
  arithmetic.checkReserve();
  let [multiplyAdds, total] = [0, layers.length > 0 ? samples.length : 0];
  for (let done = 0; done < total; done++) {
    onProgress?.({ stage: 'observing', done, total });
    const values = await withSample(samples[done], (feeds) => program.run(feeds, { outputs, signal }));
    const found = layers.map(({ weight, input }) => {
      const tensor = values[input.name];
      return { weight, vectors: input.vectorsOf(floatsOf(tensor), tensor.dims) };
    });
    if (done === 0) {
      multiplyAdds = found.reduce((sum, { weight, vectors }) => sum + vectors.count * weight.rows * weight.depth, 0);
      total = affordable(samples, multiplyAdds, 4).length;
    }
    for (const { weight, vectors } of found) {
      const covariance = covariances.get(weight);
      if (covariance)
        await accumulate(arithmetic, weight, covariance, vectors, Math.ceil(MOST_VECTORS / total), signal);
    }
  }
  return { covariances, multiplyAdds, fitted: total };
}
