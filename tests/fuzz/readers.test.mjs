// The readers of tensor and trace files, on seeded damage.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { zipSync } from 'fflate';
import { OnnxLensError } from 'onnxlens';
import { openTrace, readNpy, readNpz, writeNpy } from 'onnxlens/inspect';
import { f32, i64 } from '../support/onnx.mjs';
import { mutateBytes, mutateField, randomFrom } from './mutate.mjs';

const npy = writeNpy(f32([[1, 2, 3], [4, 5, 6]]));
const trace = readFileSync(new URL('../inspect/version-1.onnxtrace', import.meta.url));

/** Edits the description and keeps the file around it whole. */
function mutateTrace(bytes, random) {
  if (random.chance(4)) return mutateBytes(bytes, random);
  const end = 16 + trace.readUInt32LE(12);
  const header = JSON.parse(trace.subarray(16, end).toString());
  mutateField(random.chance(2) ? header : header.values, random);
  const json = Buffer.from(JSON.stringify(header));
  return Buffer.concat([trace.subarray(0, 12), new Uint8Array(Uint32Array.of(json.length).buffer), json, trace.subarray(end)]);
}

const readers = {
  '.npy': [npy, mutateBytes, (bytes) => [readNpy(bytes)]],
  '.npz': [zipSync({ 'a.npy': npy, 'b.npy': writeNpy(i64([7])) }), mutateBytes, (bytes) => Object.values(readNpz(bytes))],
  trace: [trace, mutateTrace, async (bytes) => [await (await openTrace(bytes)).value('shifted')]],
};

for (const [name, [seed, mutate, read]] of Object.entries(readers)) {
  test(`a damaged ${name} file gives whole tensors or an OnnxLensError`, async () => {
    const random = randomFrom(1);
    const rounds = Number(process.env.ONNXLENS_ROUNDS ?? 1000);
    let refused = 0;
    for (let round = 0; round < rounds; round++) {
      try {
        for (const { dims, data } of await read(mutate(Uint8Array.from(seed), random))) {
          assert.equal(data.length, dims.reduce((product, dim) => product * dim, 1));
          assert.ok(dims.every((dim) => Number.isInteger(dim) && dim >= 0), `dims ${JSON.stringify(dims)}`);
        }
      } catch (error) {
        if (!(error instanceof OnnxLensError)) throw error;
        refused++;
      }
    }
    assert.ok(refused > 0 && refused < rounds);
  });
}
