// Judges a run of `onnxlens test --json` with the list of expected failures.
import assert from 'node:assert/strict';

/** Each of these is ten draws without a seed, which equal NumPy's once in 164 runs. */
const UNSEEDED = /^test_bernoulli(_double)?(_expanded)?$/;

const passesByChance = ({ name, reason }) => UNSEEDED.test(name) && reason.startsWith('it passes');

export function assertAsListed(report, status) {
  const failed = report.cases.filter((each) => each.status === 'failed');
  assert.deepEqual(
    failed.filter((each) => !passesByChance(each)).map(({ name, reason }) => `${name}: ${reason}`),
    [],
  );
  assert.equal(status, failed.length > 0 ? 1 : 0);
}
