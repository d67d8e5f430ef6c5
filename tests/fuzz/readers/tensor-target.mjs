// An input is a byte that says what kind of file it is, three that may repeat a part of it, and the file.
import { zipSync } from 'fflate';
import { findDataSets, readInputs, readReferences } from 'onnxlens/inspect';
import { isAccepted, useValue } from './properties.mjs';

const kinds = [
  ['x.npy', (bytes) => bytes],
  ['x.npz', (bytes) => bytes],
  ['x.txt', (bytes) => bytes],
  ['arr_0.npz', (bytes) => zipSync({ 'arr_0.npy': bytes, '__proto__.npy': bytes }, { level: 1 })],
];

/** Time that grows with the square of a file's size shows only in files far longer than those that libFuzzer makes. */
function stretched(bytes, [, wanted, start, length]) {
  if (wanted !== 255 || start >= bytes.length) return bytes;
  const part = bytes.subarray(start, start + 1 + (length % 8));
  return Buffer.concat([bytes.subarray(0, start), Buffer.alloc(part.length * 100_000, part), bytes.subarray(start)]);
}

export async function fuzz(input) {
  if (input.length < 4) return;
  const [path, wrap] = kinds[input[0] % kinds.length];
  const files = [{ path, blob: new Blob([wrap(stretched(input.subarray(4), input))]) }];
  findDataSets([{ ...files[0], path: input.toString() }]);
  let values = {};
  await isAccepted(
    async () => (values = await readReferences([{ name: 'x', type: 'unknown', dims: null }], new Set(['x']), files)),
  );
  for (const value of Object.values(values)) await useValue(value);

  // An input of the file's own type, since any other needs the engine's Cast.
  const types = new Set(Object.values(values).map(({ type }) => type));
  const type = path === 'x.txt' && input[0] & 4 ? 'string' : types.size === 1 ? [...types][0] : undefined;
  if (!type) return;
  const dims = [null, [], [2], ['batch', 3], [2, null, 0]][(input[0] >> 3) % 5];
  values = {};
  await isAccepted(async () => (values = await readInputs([{ name: 'x', type, dims }], files)));
  for (const value of Object.values(values)) await useValue(value);
}
