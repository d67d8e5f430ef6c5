// The readers of tensor and trace files, on seeded damage. `npm run fuzz:readers` checks the same with libFuzzer.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { zipSync } from 'fflate';
import { openTrace, readNpy, readNpz, writeNpy } from 'onnxlens/inspect';
import { f32, i64 } from '../support/onnx.mjs';
import { joinTrace, splitTrace } from '../support/value-files.mjs';
import { mutateBytes, mutateField, randomFrom } from './mutate.mjs';
import { isAccepted, useTrace, useValue } from './readers/properties.mjs';

const rounds = 1000;
const npy = writeNpy(
  f32([
    [1, 2, 3],
    [4, 5, 6],
  ]),
);
const trace = readFileSync(new URL('../inspect/version-1.onnxtrace', import.meta.url));

/** Mostly edits the description and keeps the file around it whole. */
function mutateTrace(bytes, random) {
  if (random.chance(4)) return mutateBytes(bytes, random);
  const { header, data } = splitTrace(bytes);
  mutateField(random.chance(2) ? header : header.values, random);
  return joinTrace({ header, data });
}

const readers = {
  '.npy': [npy, mutateBytes, readNpy, useValue],
  '.npz': [
    zipSync({ 'a.npy': npy, 'b.npy': writeNpy(i64([7])) }),
    mutateBytes,
    (bytes) => Object.values(readNpz(bytes)),
    useValue,
  ],
  trace: [trace, mutateTrace, openTrace, useTrace],
};

for (const [name, [seed, mutate, read, use]] of Object.entries(readers)) {
  test(`a damaged ${name} file gives whole values or an OnnxLensError`, async () => {
    const random = randomFrom(1);
    let accepted = 0;
    for (let round = 0; round < rounds; round++) {
      let result;
      if (!(await isAccepted(async () => (result = await read(mutate(Uint8Array.from(seed), random)))))) continue;
      await use(result);
      accepted++;
    }
    assert.ok(accepted > 0 && accepted < rounds);
  });
}
