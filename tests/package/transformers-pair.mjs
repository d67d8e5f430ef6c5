// Unmodified transformers.js in two processes: one on onnxruntime-web, and one with onnxlens/ort in its place.
import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { installedApp, linkThirdParty } from './installed.mjs';

const { folder } = await installedApp({ 'pipelines.mjs': readFileSync(new URL('apps/pipelines.mjs', import.meta.url)) });
await linkThirdParty(folder, '@huggingface/transformers');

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

/** Text must be the same. Numbers must be within 1e-3 of the largest, or 5% where arithmetic is 8-bit. */
function assertSame(ours, peer, dtype) {
  if (typeof peer === 'string') return assert.equal(ours, peer);
  const largest = (numbers) => Math.max(...numbers.map(Math.abs));
  const error = largest(peer.map((value, index) => value - ours[index])) / largest(peer);
  assert.ok(ours.length === peer.length && error <= (dtype === 'q8' ? 0.05 : 1e-3), `off by ${error} of the largest value`);
}

/** Runs `{ task, folder, dtype }` on each side in turn, checks that they agree, and returns each round's times. */
export async function runOnBoth(job, rounds = 1) {
  const children = [['--import', 'onnxlens/ort/register'], []].map((execArgv) => fork('pipelines.mjs', { cwd: folder, execArgv }));
  try {
    const times = [];
    for (let round = 0; round < rounds; round++) {
      const [ours, peer] = [await ask(children[0], job), await ask(children[1], job)];
      assert.deepEqual([ours.isOnnxruntime, peer.isOnnxruntime], [false, true]);
      assertSame(ours.result, peer.result, job.dtype);
      times.push({ ours: ours.ms, peer: peer.ms, result: ours.result });
    }
    return times;
  } finally {
    for (const child of children) child.kill();
  }
}
