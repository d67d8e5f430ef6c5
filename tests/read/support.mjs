import assert from 'node:assert/strict';
import { openModel, readAnswers, readSample, runSample } from 'onnxlens/read';
import { cli, execute, importSource } from '../support/project.mjs';
import { named } from './fixtures.mjs';

export const { ensureModel } = await importSource('tests/models/ensure.ts');
export const { lightPython } = await importSource('tests/models/environments.ts');

/** The bytes of a model, or the files of its folder. */
export const open = (files) => openModel(named(files instanceof Uint8Array ? { 'model.onnx': files } : files));

/** The whole way from raw inputs to answers. */
export async function ask(files, items, options = {}) {
  const opened = await open(files);
  const sample = await readSample(opened, items, options);
  const outputs = await runSample(await opened.model.convert(), sample);
  return { sample, outputs, answers: await readAnswers(opened, outputs, sample, options) };
}

export const onnxlens = (args, options) => execute(process.execPath, [cli, ...args], options);

export async function printed(args, options) {
  const { status, stdout, stderr } = await onnxlens(args, options);
  assert.equal(status, 0, stderr);
  return stdout;
}

/** Gives the largest difference. */
export function assertClose(actual, expected, bound) {
  assert.equal(actual.length, expected.length);
  const largest = Array.from(actual).reduce(
    (most, value, index) => Math.max(most, Math.abs(value - expected[index])),
    0,
  );
  assert.ok(largest <= bound, `they differ by ${largest}, which is more than ${bound}`);
  return largest;
}
