// Finds samples that are alike, such as crops of one picture. Rounding that is fitted to one of them suits the others
// two or three times better than it suits a new input, so they must not be used to measure it.
import { pace } from 'onnxlens/inspect';

/** Two groups are one if their samples' features correlate by more than this on average. */
const LEAST_LIKENESS = 0.3;
/** One each for fitting, tuning and holding out. */
const FEWEST_GROUPS = 3;

export interface Grouping {
  /** Places in the list of samples. Each list rises, and so do their last places. */
  groups: number[][];
  /** Some of the groups are alike too, and were kept apart only so that there are enough. */
  isNarrow: boolean;
}

/** Gives each feature a mean of 0 and a variance of 1 over the samples, and then each sample a length of 1. */
function standardize(features: readonly Float32Array[]): void {
  for (let k = 0; k < features[0].length; k++) {
    const mean = features.reduce((sum, each) => sum + each[k], 0) / features.length;
    const spread = Math.sqrt(features.reduce((sum, each) => sum + (each[k] - mean) ** 2, 0));
    for (const each of features) each[k] = spread > 0 && spread < Infinity ? (each[k] - mean) / spread : 0;
  }
  for (const each of features) {
    const length = Math.sqrt(dot(each, each));
    // Samples that no feature tells apart are all alike.
    each.set(each.map((value) => (length > 0 ? value / length : each.length ** -0.5)));
  }
}

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let k = 0; k < a.length; k++) sum += a[k] * b[k];
  return sum;
}

/** `likeness[a][b]` is set for each `b` below `a`. */
function mostAlike(likeness: number[][]): [later: number, earlier: number, likeness: number] {
  let best: [number, number, number] = [0, 0, -Infinity];
  likeness.forEach((row, a) => {
    for (let b = 0; b < a; b++) if (row[b] > best[2]) best = [a, b, row[b]];
  });
  return best;
}

/** Clusters by average linkage. It uses up the features, of which each sample has as many. */
export async function groupAlike(features: readonly Float32Array[], signal?: AbortSignal): Promise<Grouping> {
  standardize(features);
  const groups = features.map((_, index) => [index]);
  const likeness: number[][] = [];
  for (const [a, each] of features.entries()) {
    likeness.push(features.slice(0, a).map((other) => dot(each, other)));
    await pace(signal);
  }
  const between = (a: number, b: number) => likeness[Math.max(a, b)][Math.min(a, b)];
  for (;;) {
    const [kept, gone, most] = mostAlike(likeness);
    if (most <= LEAST_LIKENESS || groups.length <= FEWEST_GROUPS) return { groups, isNarrow: most > LEAST_LIKENESS };
    const share = groups[gone].length / (groups[gone].length + groups[kept].length);
    for (const other of groups.keys()) {
      if (other === kept || other === gone) continue;
      const mean = share * between(gone, other) + (1 - share) * between(kept, other);
      likeness[Math.max(kept, other)][Math.min(kept, other)] = mean;
    }
    groups[kept] = [...groups[gone], ...groups[kept]].sort((a, b) => a - b);
    for (const list of [groups, likeness, ...likeness]) list.splice(gone, 1);
    await pace(signal);
  }
}
