// A test for each kind of damage in a trace or tensor file.
import assert from 'node:assert/strict';
import { appendFileSync, openAsBlob, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { zipSync } from 'fflate';
import { compare, openTrace, parseNumbers, readInput, readNpy, readNpz, traceToCsv, writeNpy } from 'onnxlens/inspect';
import { f32, i64, str } from '../support/onnx.mjs';
import { scratchFolder } from '../support/project.mjs';
import { joinTrace, npyFile, splitTrace } from '../support/value-files.mjs';

const versionOne = readFileSync(new URL('version-1.onnxtrace', import.meta.url));

function editedTrace(edit) {
  const { header, data } = splitTrace(versionOne);
  edit(header);
  return joinTrace({ header, data });
}

const nest = (depth, wrap, core) => Array.from({ length: depth }).reduce(wrap, core);
const emptyRegion = { name: 'body', inputs: [], outputs: [], values: [], nodes: [] };

for (const [name, edit, message] of [
  [
    'a missing field',
    ({ graphs }) => delete graphs.optimized.nodes[0].regions,
    /graphs\.optimized\.nodes\[0\]\.regions must be an array/,
  ],
  ['a field of another type', ({ steps }) => (steps[1].ms = '1'), /steps\[1\]\.ms must be a number/],
  ['an object for a text', ({ metadata }) => (metadata.properties.a = { length: 1 }), /properties must be a string/],
  ['a first NaN that is no step', (header) => (header.firstNaN = 4), /firstNaN/],
  ['an input without a value', ({ inputs }) => inputs.push('constructor'), /lacks the value of "constructor"/],
  ['an inherited name for a type', ({ values }) => (values[0].value.type = 'constructor'), /type must be one of/],
  [
    'strings that are not',
    ({ values }) => (values[0].value = { type: 'string', dims: [1], strings: [1] }),
    /strings\[0\]/,
  ],
  [
    'bytes for strings',
    ({ values }) => Object.assign(values[0].value, { type: 'string', dims: [16] }),
    /strings must be an array/,
  ],
  ['a scalar for a value', ({ values }) => (values[0].value = { text: 'a' }), /type must be/],
  ['data that does not fill its shape', ({ values }) => (values.at(-1).value.dims = [2]), /does not fit its shape/],
  ['a tensor outside the data', ({ values }) => (values[0].value.offset = 1e6), /outside the data/],
  [
    'tensors that share their bytes',
    ({ values }) => (values[0].value = { sequence: [values[0].value, values[0].value] }),
    /overlaps/,
  ],
  ['thousands of axes', ({ values }) => values[0].value.dims.push(...new Array(5000).fill(1)), /at most 256/],
  [
    'deep sequences',
    ({ values }) => (values[0].value = nest(1000, (item) => ({ sequence: [item] }), null)),
    /nested too deeply/,
  ],
  [
    'deep regions',
    ({ graphs: { onnx } }) => {
      onnx.nodes[0].regions = [
        nest(300, (region) => ({ ...emptyRegion, nodes: [{ ...onnx.nodes[1], regions: [region] }] }), emptyRegion),
      ];
    },
    /nested too deeply/,
  ],
]) {
  test(`a trace with ${name} is refused when it is opened`, async () => {
    await assert.rejects(openTrace(editedTrace(edit)), { name: 'OnnxLensError', code: 'invalid-input', message });
  });
}

test('fields that a later release adds to a trace are ignored', async () => {
  const later = await openTrace(editedTrace((header) => (header.steps[0].later = header.later = { a: [1] })));
  const { steps } = await openTrace(versionOne);
  assert.deepEqual([later.steps, traceToCsv(later.steps)], [steps, traceToCsv(steps)]);
});

test('a value that many steps name is compared once', async () => {
  const trace = await openTrace(editedTrace(({ steps }) => steps.push(...steps)));
  assert.equal((await compare(trace, trace)).values.length, 4);
});

test('a file that changes after it was chosen, or is no file, is an error with its cause', async () => {
  const folder = scratchFolder({ 'run.onnxtrace': versionOne, 'x.npy': writeNpy(f32([1])) });
  const [trace, blob] = [
    await openTrace(await openAsBlob(join(folder, 'run.onnxtrace'))),
    await openAsBlob(join(folder, 'x.npy')),
  ];
  for (const name of ['run.onnxtrace', 'x.npy']) appendFileSync(join(folder, name), 'more');
  await assert.rejects(trace.value('shifted'), { code: 'io' });
  await assert.rejects(readInput({ name: 'x', type: 'float32', dims: null }, { path: 'x.npy', blob }), {
    code: 'io',
    message: /x\.npy/,
  });
  await assert.rejects(openTrace('run.onnxtrace'), { code: 'invalid-input', message: /a Blob or bytes/ });
  assert.throws(() => readNpy(undefined), { code: 'invalid-input' });
});

test('a .npy file whose header does not describe its data is refused', () => {
  for (const [file, message] of [
    [npyFile('<f4', 'False', '(1,)', new Uint8Array(8)), /too long/],
    [npyFile('<f4', 'False', `(${'9'.repeat(30)}, 0)`, []), /damaged header/],
    [npyFile('<f4', 'False', `(${'9007199254740991,'.repeat(25)} 0)`, []), /damaged header/],
    [npyFile('|u1', 'False', `(${'1,'.repeat(65)})`, [0]), /damaged header/],
    [npyFile('|u1', 'False', '(1 2)', [0, 0]), /damaged header/],
    [npyFile('|u1', '1', '(2, 2)', [0, 1, 2, 3]), /damaged header/],
    [npyFile('|u1', 'False', '()', [0]).fill(9, 6, 7), /version 9/],
    [npyFile('<U1', 'False', '()', [0, 0, 0x11, 0]), /Unicode/],
    [npyFile('|S1', 'False', '()', [0xe9]), /Unicode/],
  ]) {
    assert.throws(() => readNpy(file), { code: 'invalid-input', message });
  }
  assert.throws(() => readNpy(npyFile('|S1', 'False', `(${2 ** 24 + 1},)`, new Uint8Array(2 ** 24 + 1))), {
    code: 'limit',
  });
  assert.throws(() => writeNpy(str([...new Array(200_000).fill(''), 'a'.repeat(200_000)])), { code: 'out-of-memory' });
});

test('an archive that lies about its sizes, or would unpack to too much, is refused', () => {
  const directoryOf = (archive) => archive.indexOf('PK\x01\x02');
  const array = writeNpy(f32(new Float32Array(1000), [1000]));
  for (const change of [1, -1]) {
    const archive = Buffer.from(zipSync({ 'x.npy': array }));
    const at = directoryOf(archive) + 24;
    archive.writeUInt32LE(archive.readUInt32LE(at) + change, at);
    assert.throws(() => readNpz(archive), { code: 'invalid-input' });
  }

  const bomb = Buffer.from(zipSync({ 'x.npy': new Uint8Array(3e6) }, { level: 0 }));
  bomb.writeUInt16LE(8, directoryOf(bomb) + 10);
  bomb.writeUInt32LE(3e9, directoryOf(bomb) + 24);
  assert.throws(() => readNpz(bomb), { code: 'limit', message: /2 GiB/ });

  const stored = Buffer.from(zipSync({ 'x.npy': array }, { level: 0 }));
  stored.writeUInt16LE(100, stored.length - 14);
  const repeated = Buffer.concat([
    stored.subarray(0, -22),
    ...new Array(99).fill(stored.subarray(directoryOf(stored), -22)),
    stored.subarray(-22),
  ]);
  assert.throws(() => readNpz(repeated), { code: 'invalid-input', message: /damaged/ });
});

// Time in the square of these lengths would be hours.
test('long runs of one character are read in one pass', () => {
  const many = (text) => text.repeat(2e6);
  assert.deepEqual(readNpy(npyFile('|S2000001', 'False', '()', Buffer.from(`${many('\0')}a`))), str(`${many('\0')}a`));
  assert.deepEqual(parseNumbers(`1${many(',')}`), i64([1]));
  assert.throws(() => parseNumbers(`${many('1')}x`), { code: 'invalid-input', message: /not a number/ });
  assert.throws(() => parseNumbers(`array([${'],a='.repeat(5e5)}`), { code: 'invalid-input' });
  assert.throws(() => parseNumbers(many('[') + many(']')), { code: 'invalid-input', message: /nested too deeply/ });
});

test('text that would fill the heap is refused', () => {
  for (const text of ['1\n'.repeat(3e6), ' '.repeat(2 ** 25 + 1)])
    assert.throws(() => parseNumbers(text), { code: 'limit', message: /\.npy/ });
});
