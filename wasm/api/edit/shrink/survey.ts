// A first look at the samples: what a run costs, and which of them the layers see as alike.
import type { Program, Tensor } from 'onnxlens';
import { elementCount } from 'onnxlens/inspect';
import { groupAlike } from './groups.ts';
import { namesOf, type Layer } from './layer-inputs.ts';
import { affordableCount, evenlySpaced, withSample, type Sample } from './samples.ts';
import type { Watching } from './types.ts';
import { floatsOf } from './weights.ts';

// Grouping compares every pair of samples.
const MOST_SAMPLES = 1000;
const FEWEST_SAMPLES = 25;
const MOST_LAYERS = 16;
const MOST_CHANNELS = 128;

export interface Survey {
  /** Samples in one group are alike. Of too many samples, only some are here. */
  groups: Sample[][];
  isNarrow: boolean;
  /** Of the layers, in one run. */
  multiplyAdds: number;
}

/** The mean of some of a tensor's channels, over all else. */
function channelMeans(tensor: Tensor, axis: number): number[] {
  const values = floatsOf(tensor);
  const [channels, ...after] = tensor.dims.slice(axis);
  const run = elementCount(after);
  return evenlySpaced([...Array(channels).keys()], MOST_CHANNELS).map((channel) => {
    let sum = 0;
    for (let start = channel * run; start < values.length; start += channels * run)
      for (let i = start; i < start + run; i++) sum += values[i];
    return (sum * channels) / Math.max(values.length, 1);
  });
}

function multiplyAddsOf(layers: Layer[], values: Record<string, Tensor>): number {
  return layers.reduce((sum, { weight, name, vectorsOf }) => {
    const { count } = vectorsOf(floatsOf(values[name]), values[name].dims);
    return sum + count * weight.rows * weight.depth;
  }, 0);
}

export async function survey(
  program: Program,
  layers: Layer[],
  given: readonly Sample[],
  { signal, onProgress }: Watching,
): Promise<Survey> {
  // Where nothing is fitted, samples that are alike flatter nothing.
  if (layers.length === 0) return { groups: given.map((sample) => [sample]), isNarrow: false, multiplyAdds: 0 };
  const outputs = namesOf(layers);
  const watched = evenlySpaced([...new Map(layers.map((layer) => [layer.name, layer])).values()], MOST_LAYERS);
  const features: Float32Array[] = [];
  let [samples, multiplyAdds] = [given, 0];
  for (let done = 0; done < samples.length; done++) {
    const values = await withSample(samples[done], (feeds) => program.run(feeds, { outputs, signal }));
    if (done === 0) {
      multiplyAdds = multiplyAddsOf(layers, values);
      // A run costs less than the stages that follow, which also sum covariances or convert models.
      samples = evenlySpaced(given, Math.min(MOST_SAMPLES, affordableCount(multiplyAdds / 2, FEWEST_SAMPLES)));
    }
    features.push(
      Float32Array.from(watched.flatMap(({ name, channelAxis }) => channelMeans(values[name], channelAxis))),
    );
    onProgress?.({ stage: 'observing', done, total: 2 * samples.length });
  }
  const { groups, isNarrow } = await groupAlike(features, signal);
  return { groups: groups.map((group) => group.map((place) => samples[place])), isNarrow, multiplyAdds };
}
