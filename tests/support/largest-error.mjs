import assert from 'node:assert/strict';

/** The largest difference, as a share of the reference's largest value. */
export function errorOf(numbers, reference) {
  assert.equal(numbers.length, reference.length);
  const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return largest(reference.map((value, index) => value - numbers[index])) / largest(reference);
}
