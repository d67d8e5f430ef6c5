import assert from 'node:assert/strict';
import { test } from 'node:test';
import { zipSync } from 'fflate';
import { cast } from 'onnxlens';
import {
  completeInputs,
  histogram,
  parseInput,
  parseNumbers,
  readInputs,
  readNpy,
  toNumbers,
  topK,
  writeNpy,
} from 'onnxlens/inspect';
import { encode, f32, f64, i64, str, tensor, tensorProto } from '../support/onnx.mjs';
import { npyFile } from '../support/value-files.mjs';

const input = (type, dims, name = 'x') => ({ name, type, dims });

test('typed numbers read the same however they are separated', () => {
  const spellings = [
    '1.5,-2,3e2',
    '1.5, -2, 300',
    '1.5 -2 300',
    '1.5\n-2\r\n300\n\n',
    '1.5\t-2\t300',
    '1.5; -2; 300;',
    '[1.5, -2, 300]',
    '\ufeff"1.5","-2","300"',
    '1.5\u00a0\u22122 +3E+2',
    '# note\n1.5 -2 300',
    'array([  1.5,  -2. , 300. ], dtype=float32)',
    "tensor([1.5, -2., 300.], device='cuda:0')",
    '１.５，－２，３００',
  ];
  for (const text of spellings) assert.deepEqual(parseNumbers(text), f64([1.5, -2, 300]), text);
  assert.deepEqual(parseNumbers('nan -inf Infinity'), f64([NaN, -Infinity, Infinity]));
  assert.deepEqual(parseNumbers('9007199254740993, 1'), i64([9007199254740993n, 1]));
  for (const text of ['[[1,2],[3,4]]', '1,2\n3,4', '[[1 2]\n [3 4]]'])
    assert.deepEqual(
      parseNumbers(text),
      i64([
        [1, 2],
        [3, 4],
      ]),
      text,
    );
});

test('doubtful numbers are refused with the cause', () => {
  const refusals = [
    ['1,5 2,5', /"1,5" could be one number or several/],
    ['1,5;2,5', /could be one number/],
    ['1,000.5, 2', /could be one number/],
    ['1.25,3,"1,200.5"', /"1,200.5" could/],
    ['1,,2', /missing/],
    [',1', /missing/],
    ['#DIV/0!,1', /not a number/],
    ['1,2,3\n1,200,5,6\n7,8,9', /line 2: "1,200" could/],
    ['1\nx', /line 2: "x" is not a number/],
    ['[1, ..., 3]', /left out/],
    ['[[1,2],[3]]', /differ in length/],
    ['[1, 2', /never closed/],
    ['0x10', /not a number/],
    [' ', /no numbers/],
    ['1 (2)', /brackets/],
    ['10²', /not a number/],
    ['1e999', /too large/],
    ['array([1], dtype=int8), array([2], dtype=int8)', /not a number/],
  ];
  for (const [text, message] of refusals)
    assert.throws(() => parseNumbers(text), { code: 'invalid-input', message }, text);
});

test('typed values take the type and shape of their input, or say why not', async () => {
  assert.deepEqual(
    await parseInput(input('float32', ['batch', 2]), '1 2 3 4'),
    f32([
      [1, 2],
      [3, 4],
    ]),
  );
  assert.deepEqual(await parseInput(input('int64', ['batch', 'length']), '5, 6, 7'), i64([[5, 6, 7]]));
  assert.deepEqual(await parseInput(input('float32', [4]), '1,2 3\n4'), f32([1, 2, 3, 4]));
  assert.deepEqual(await parseInput(input('float32', []), '2.5'), f32(2.5));
  assert.deepEqual(await parseInput(input('string', [null]), 'a b\nc\n'), str(['a b', 'c']));
  await assert.rejects(parseInput(input('float32', [1, 3]), '1 2'), /takes 3 values, not 2/);
  await assert.rejects(parseInput(input('float32', [2, 3]), '[[1,2],[3,4],[5,6]]'), /have the shape 3×2/);
  await assert.rejects(parseInput(input('int32', [1]), '1.5'), /1.5 does not fit/);
  await assert.rejects(parseInput(input('uint8', [1]), '256'), /256 does not fit/);
  await assert.rejects(parseInput(input('float16', [1]), '1e6'), /does not fit/);
});

test('.npy files are read in either byte order and in Fortran order', () => {
  const expected = tensor('int16', [
    [1, 2, 3],
    [4, 5, 258],
  ]);
  assert.deepEqual(readNpy(npyFile('<i2', 'False', '(2, 3)', [1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 2, 1])), expected);
  assert.deepEqual(readNpy(npyFile('>i2', 'True', '(2, 3)', [0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 2])), expected);
  assert.deepEqual(
    [...readNpy(npyFile('|u1', 'True', '(2, 2, 2)', [0, 4, 2, 6, 1, 5, 3, 7])).data],
    [0, 1, 2, 3, 4, 5, 6, 7],
  );
  assert.deepEqual(readNpy(npyFile('>f4', 'False', '()', [0x3f, 0xc0, 0, 0])), f32(1.5));
  assert.deepEqual(
    readNpy(npyFile('>U2', 'False', '(2,)', [0, 0, 0, 97, 0, 1, 0xf6, 0, 0, 0, 0, 98, 0, 0, 0, 0])),
    str(['a😀', 'b']),
  );
  assert.deepEqual([...readNpy(npyFile('>c8', 'False', '()', [0x3f, 0xc0, 0, 0, 0x40, 0, 0, 0])).data], [1.5, 2]);
  assert.throws(() => readNpy(npyFile('<f4', 'False', '(99999999999,)', [0])), /cut short/);
  assert.throws(() => readNpy(npyFile('|O', 'False', '(1,)', [0])), /pickled/);
  assert.throws(() => readNpy(Buffer.from('something else')), /not a NumPy/);
});

test('.npy files are written so that they read back', () => {
  for (const value of [f32([[1, NaN]]), i64(7), str(['añ😀', '']), tensor('float16', [0x3c00]), f32([], [0, 3])]) {
    assert.deepEqual(readNpy(writeNpy(value)), value);
  }
  assert.deepEqual(readNpy(writeNpy(tensor('int4', [0xf1, 0x07], [3]))), tensor('int8', [1, -1, 7]));
});

test('every bit pattern of the narrow types has the value that the engine gives it', async () => {
  const widths = {
    float16: 16,
    bfloat16: 16,
    float8e4m3fn: 8,
    float8e4m3fnuz: 8,
    float8e5m2: 8,
    float8e5m2fnuz: 8,
    float8e8m0: 8,
    float4e2m1: 4,
    int4: 4,
    uint4: 4,
    int2: 2,
    uint2: 2,
  };
  for (const [type, bits] of Object.entries(widths)) {
    const codes = Array.from({ length: 2 ** Math.max(8, bits) }, (_, code) => code);
    const all = tensor(type, codes, [codes.length * Math.max(1, 8 / bits)]);
    assert.deepEqual([...toNumbers(all)], [...(await cast(all, 'float32')).data], type);
  }
});

test('files find their inputs by name or position', async () => {
  const inputs = [input('float32', [1], 'a'), input('int64', [1], 'b')];
  const file = (path, bytes) => ({ path, blob: new Blob([bytes]) });
  const expected = { a: f32([1]), b: i64([2]) };
  const npz = (first, second) =>
    file('both.npz', zipSync({ [first]: writeNpy(f64([1])), [second]: writeNpy(i64([2])) }));
  assert.deepEqual(await readInputs(inputs, [npz('a.npy', 'b.npy')]), expected);
  assert.deepEqual(await readInputs(inputs, [npz('arr_0.npy', 'arr_1.npy')]), expected);
  assert.deepEqual(
    await readInputs(inputs, [
      file('a.txt', '1'),
      file('set/input_1.pb', encode('TensorProto', tensorProto('', i64([2])))),
    ]),
    expected,
  );
  assert.deepEqual(await readInputs(inputs, [file('input_0.pb', encode('TensorProto', tensorProto('b', i64([2]))))]), {
    b: expected.b,
  });
  await assert.rejects(readInputs(inputs, [file('c.npy', writeNpy(f32([1])))]), /the inputs are "a", "b"/);
});

test('generated inputs follow the sizes of the given ones', async () => {
  const inputs = ['input_ids', 'attention_mask', 'token_type_ids'].map((name) =>
    input('int64', ['batch', 'sequence'], name),
  );
  const feeds = await completeInputs(inputs, { input_ids: i64([[7, 8, 9]]) });
  assert.deepEqual([feeds.attention_mask, feeds.token_type_ids], [i64([[1, 1, 1]]), i64([[0, 0, 0]])]);
  assert.deepEqual((await completeInputs([input('float32', [null, 3, null, null])])).x.dims, [1, 3, 224, 224]);
});

test('inputs that together would fill the memory are not generated', async () => {
  await assert.rejects(completeInputs([input('string', [2 ** 26])]), { code: 'limit' });
  await assert.rejects(completeInputs([input('float32', [8], 'a'), input('float32', [2 ** 27], 'b')]), {
    code: 'limit',
    message: /"b"/,
  });
});

test('a histogram counts every element of the narrowest and the widest range', async () => {
  for (const [min, max] of [
    [0, 5e-324],
    [1e-320, 3e-320],
    [-Number.MAX_VALUE, Number.MAX_VALUE],
  ]) {
    assert.deepEqual(await histogram(f64([min, max]), min, max, 3), [1, 0, 1]);
  }
  assert.deepEqual(await topK(f32([1]), 0), []);
});
