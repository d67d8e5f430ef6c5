export function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function geometricMean(numbers) {
  return Math.exp(numbers.reduce((sum, number) => sum + Math.log(number), 0) / numbers.length);
}

/** Medians of `{ ours, peer }` pairs, and the median of the peer's figure over ours within each pair. */
export function summarize(pairs) {
  return {
    ours: median(pairs.map(({ ours }) => ours)),
    peer: median(pairs.map(({ peer }) => peer)),
    ratio: median(pairs.map(({ ours, peer }) => peer / ours)),
  };
}

/** Three significant digits, without an exponent. */
export function figure(number) {
  return number >= 100 ? number.toFixed(0) : number.toPrecision(3);
}

export function times(ratio) {
  return `${ratio.toFixed(2)}x`;
}
