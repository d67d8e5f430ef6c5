// Unmodified transformers.js in two processes: one on onnxruntime-web, and one with onnxlens/ort in its place.
import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { errorOf } from '../support/largest-error.mjs';
import { installedApp, linkThirdParty } from './installed.mjs';

const { folder } = await installedApp({
  'pipelines.mjs': readFileSync(new URL('apps/pipelines.mjs', import.meta.url)),
});
await linkThirdParty(folder, '@huggingface/transformers');

const swapIn = ['--import', 'onnxlens/ort/register'];

function ask(child, job) {
  return new Promise((resolve, reject) => {
    const died = (status) => reject(new Error(`transformers.js ended with ${status}`));
    child.once('exit', died).once('message', (answer) => {
      child.off('exit', died);
      resolve(answer);
    });
    child.send(job);
  });
}

/**
 * Text must be the same, and float32 numbers within 1e-3 of the largest. In 8 bits one flipped rounding spreads, so that
 * onnxruntime's own builds part by 7% here. The two sides must then be closer than quantising moves the peer.
 */
function assertSame(ours, peer, unquantised) {
  if (typeof peer === 'string') return assert.equal(ours, peer);
  const [error, bound] = [errorOf(ours, peer), unquantised ? errorOf(unquantised, peer) : 1e-3];
  assert.ok(error <= bound, `off by ${error} of the largest value, not at most ${bound}`);
}

export async function runOnOnnxlens(job) {
  const child = fork('pipelines.mjs', { cwd: folder, execArgv: swapIn });
  const { result, isOnnxruntime } = await ask(child, job).finally(() => child.kill());
  assert.equal(isOnnxruntime, false);
  return result;
}

/** Runs `{ task, folder, dtype }` on each side in turn, checks that they agree, and returns each round's times. */
export async function runOnBoth(job, rounds = 1) {
  const children = [swapIn, []].map((execArgv) => fork('pipelines.mjs', { cwd: folder, execArgv }));
  try {
    const unquantised = job.dtype === 'fp32' ? undefined : (await ask(children[1], { ...job, dtype: 'fp32' })).result;
    const times = [];
    for (let round = 0; round < rounds; round++) {
      const [ours, peer] = [await ask(children[0], job), await ask(children[1], job)];
      assert.deepEqual([ours.isOnnxruntime, peer.isOnnxruntime], [false, true]);
      assertSame(ours.result, peer.result, unquantised);
      times.push({ ours: ours.ms, peer: peer.ms, result: ours.result });
    }
    return times;
  } finally {
    for (const child of children) child.kill();
  }
}
