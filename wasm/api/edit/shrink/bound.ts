// How large the error may be on other inputs of the same kind, given what it was on some samples.

/** The 97.5% points of Student's t for 1, 2, ... degrees of freedom. */
const T_POINTS = [12.71, 4.3, 3.18, 2.78];

export interface SampleErrors {
  /** Samples of one group are alike, so together they say little more than one does. */
  group: number;
  /** For each output. */
  errors: number[];
}

/** Beyond the table, the first terms of its series are within 1%. */
function tPoint(freedom: number): number {
  return T_POINTS.at(freedom - 1) ?? 1.96 + 2.37 / freedom + 2.82 / freedom ** 2;
}

/** For each output, the mean over the samples. */
export function meanErrors(samples: readonly SampleErrors[]): number[] {
  return samples[0].errors.map(
    (_, output) => samples.reduce((sum, { errors }) => sum + errors[output], 0) / samples.length,
  );
}

/**
 * The worst output's mean error plus some standard errors, in which a group counts once. By default they are as many
 * as give 97.5% confidence.
 */
export function boundOf(samples: readonly SampleErrors[], standardErrors?: number): number {
  const bounds = meanErrors(samples).map((mean, output) => {
    const excess = new Map<number, number>();
    for (const { group, errors } of samples) excess.set(group, (excess.get(group) ?? 0) + errors[output] - mean);
    const freedom = excess.size - 1;
    if (freedom === 0) return mean;
    const squares = [...excess.values()].reduce((sum, each) => sum + each ** 2, 0);
    const standardError = Math.sqrt((squares * excess.size) / freedom) / samples.length;
    return mean + (standardErrors ?? tPoint(freedom)) * standardError;
  });
  return Math.max(0, ...bounds);
}
