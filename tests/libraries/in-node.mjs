// Runs an application of an unmodified library twice: on the onnxruntime that it installs, and on the packed package.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { appFiles, installedApp, linkModules } from '../package/installed.mjs';
import { errorOf } from '../support/largest-error.mjs';
import { importSource, output } from '../support/project.mjs';

export const { ensureModel } = await importSource('tests/models/ensure.ts');
export const { libraryModules } = await importSource('tests/libraries/packages.ts');

/** A spoken sentence at 16 kHz, with a second of silence before it and two after. */
export function speech() {
  const samples = new Float32Array(new Uint8Array(readFileSync(join(ensureModel('piper'), 'speech.f32'))).buffer);
  const padded = new Float32Array(samples.length + 48000);
  padded.set(samples, 16000);
  return padded;
}

export function assertClose(context, ours, peer, tolerance) {
  const error = errorOf(ours, peer);
  context.diagnostic(`off by ${error.toExponential(1)} of the largest value`);
  assert.ok(error <= tolerance, `off by ${error} of the largest value, not at most ${tolerance}`);
}

/** `libraries` are those of the set that the applications import. Resolves to a function that runs one on both sides. */
export async function appsOn(set, libraries, files = {}) {
  const apps = ['main.mjs', 'transformers.mjs', 'kokoro.mjs', 'voice-activity.mjs', 'ocr.mjs'];
  const { folder } = await installedApp({ ...appFiles(new URL('apps/', import.meta.url), ...apps), ...files });
  linkModules(folder, libraryModules(set), libraries);
  const run = async (flags, job) => {
    await output(process.execPath, [...flags, 'main.mjs', JSON.stringify(job)], { cwd: folder });
    return JSON.parse(readFileSync(join(folder, 'answer.json')));
  };
  return async (app, name, settings = {}) => {
    const peer = await run([], { app, name, settings });
    const ours = await run(['--import', 'onnxlens/ort/register'], { app, name, settings });
    assert.deepEqual([ours.usedOnnxruntime, peer.usedOnnxruntime], [false, true]);
    return { ours: ours.result, peer: peer.result };
  };
}
