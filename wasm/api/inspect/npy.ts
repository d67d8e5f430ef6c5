// NumPy's .npy and .npz files, as numpy.lib.format specifies them.
import { invalidInput, OnnxLensError, withinMemory } from '../errors.ts';
import { checkBytes } from '../loading/sources.ts';
import type { ElementType, Tensor } from '../types.ts';
import { arrayType, bytesOf, elementCount, fromNumbers, isFloat, toNumbers } from './values.ts';
import { readZip } from './zip.ts';

const MAGIC = [0x93, 0x4e, 0x55, 0x4d, 0x50, 0x59];
/** NumPy's own. */
const MAX_RANK = 64;
const MAX_HEADER_BYTES = 2 ** 20;
/** Many more would fill JavaScript's heap, which ends the process. */
const MAX_STRINGS = 2 ** 24;
const CODES: Partial<Record<ElementType, string>> = {
  float16: 'f2',
  float32: 'f4',
  float64: 'f8',
  complex64: 'c8',
  complex128: 'c16',
  bool: 'b1',
  int8: 'i1',
  int16: 'i2',
  int32: 'i4',
  int64: 'i8',
  uint8: 'u1',
  uint16: 'u2',
  uint32: 'u4',
  uint64: 'u8',
};

function fromFortranOrder(bytes: Uint8Array, dims: number[], itemSize: number): Uint8Array<ArrayBuffer> {
  const result = new Uint8Array(bytes.length);
  const strides = dims.map((_, axis) => elementCount(dims.slice(0, axis)) * itemSize);
  const position = dims.map(() => 0);
  for (let to = 0, from = 0; to < result.length;) {
    for (let i = 0; i < itemSize; i++) result[to++] = bytes[from + i];
    for (let axis = dims.length - 1; axis >= 0; axis--) {
      from += strides[axis];
      if (++position[axis] < dims[axis]) break;
      from -= strides[axis] * dims[axis];
      position[axis] = 0;
    }
  }
  return result;
}

function fromCodePoints(points: Uint32Array): string {
  let text = '';
  for (let at = 0; at < points.length; at += 4096) text += String.fromCodePoint(...points.subarray(at, at + 4096));
  return text;
}

/** Items are padded with zeros. Undefined if they are not UTF-32 or, as bytes, not UTF-8. */
function readStrings(units: Uint8Array | Uint32Array, count: number): string[] | undefined {
  const width = units.length / count;
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  try {
    return Array.from({ length: count }, (_, i) => {
      let end = (i + 1) * width;
      while (end > i * width && units[end - 1] === 0) end--;
      const item = units.subarray(i * width, end);
      return item instanceof Uint32Array ? fromCodePoints(item) : decoder.decode(item);
    });
  } catch {
    return undefined;
  }
}

function readHeader(file: Uint8Array, invalid: (cause: string) => Error) {
  if (file.length < 12 || MAGIC.some((byte, i) => file[i] !== byte)) throw invalid('is not a NumPy array file');
  if (![1, 2, 3].includes(file[6])) throw invalid(`has the unknown format version ${String(file[6])}`);
  const view = new DataView(file.buffer, file.byteOffset, file.byteLength);
  const start = file[6] === 1 ? 10 : 12;
  const dataStart = start + (file[6] === 1 ? view.getUint16(8, true) : view.getUint32(8, true));
  const header = dataStart > MAX_HEADER_BYTES ? '' : new TextDecoder().decode(file.slice(start, dataStart));

  const shape = /['"]shape['"]\s*:\s*\(([\d\s,L]*)\)/.exec(header)?.[1];
  const isFortran = /['"]fortran_order['"]\s*:\s*(True|False)/.exec(header)?.[1];
  const dims = (shape?.trim() ? shape.trim().replace(/,$/, '').split(',') : []).map((dim) =>
    Number(/^(\d+)L?$/.exec(dim.trim())?.[1]),
  );
  const isSound = dims.length <= MAX_RANK && dims.every(Number.isSafeInteger) && !Number.isNaN(elementCount(dims));
  if (shape === undefined || !isFortran || !isSound) throw invalid('has a damaged header');
  const [, order, kind, size] = /['"]descr['"]\s*:\s*['"]([<>|=]?)([a-zA-Z])(\d{0,12})(?!\d)/.exec(header) ?? [
    '',
    '',
    'V',
    '',
  ];
  const type = 'US'.includes(kind)
    ? 'string'
    : (Object.keys(CODES) as ElementType[]).find((t) => CODES[t] === kind + size);
  if (!type) {
    const held = { O: 'pickled Python objects', V: 'records' }[kind] ?? `the type ${kind}${size}`;
    throw invalid(`holds ${held}, which ONNX has no tensor for; save an array of numbers or strings`);
  }
  const itemSize = Number(size) * (kind === 'U' ? 4 : 1);
  if (itemSize === 0) throw invalid('has a damaged header');
  const Words = arrayType(kind === 'U' ? 'uint32' : type);
  return { type, dims, itemSize, Words, dataStart, isBigEndian: order === '>', isFortran: isFortran === 'True' };
}

/** `label` names the file in errors. */
export function readNpy(source: Uint8Array, label = 'The .npy file'): Tensor {
  const invalid = (cause: string) => invalidInput(`${label} ${cause}`);
  const file = checkBytes(label, source);
  const { type, dims, itemSize, Words, dataStart, isBigEndian, isFortran } = readHeader(file, invalid);
  const count = elementCount(dims);
  const excess = file.length - dataStart - count * itemSize;
  if (excess !== 0)
    throw invalid(
      `is ${excess < 0 ? 'cut short' : 'too long'}: its shape needs ${String(count * itemSize)} bytes of data`,
    );
  if (type === 'string' && count > MAX_STRINGS)
    throw new OnnxLensError('limit', `${label} holds more than ${String(MAX_STRINGS)} strings`);

  const stored = file.subarray(dataStart);
  const bytes = withinMemory(label, () => (isFortran ? fromFortranOrder(stored, dims, itemSize) : stored.slice()));
  const words = new Words(bytes.buffer);
  if (isBigEndian) {
    // Together these turn each word around.
    bytes.reverse();
    new (arrayType(`uint${String(8 * Words.BYTES_PER_ELEMENT)}` as ElementType))(bytes.buffer).reverse();
  }
  const data = type === 'string' ? readStrings(words as Uint8Array | Uint32Array, count) : words;
  if (!data) throw invalid('holds strings that are not text in Unicode');
  return { type, dims, data };
}

export function readNpz(file: Uint8Array, label = 'The .npz file'): Record<string, Tensor> {
  const entries = Object.entries(readZip(checkBytes(label, file), label));
  return Object.fromEntries(
    entries.map(([path, bytes]) => [path.replace(/\.npy$/, ''), readNpy(bytes, `${label}: ${path}`)]),
  );
}

function storedForm(tensor: Tensor): [code: string, bytes: Uint8Array] {
  const { type, dims, data } = tensor;
  if (Array.isArray(data)) {
    const points = data.map((text) => Array.from(text, (character) => character.codePointAt(0) ?? 0));
    const width = points.reduce((most, item) => Math.max(most, item.length), 1);
    const padded = new Uint32Array(points.length * width);
    for (const [i, item] of points.entries()) padded.set(item, i * width);
    return [`U${String(width)}`, bytesOf(padded)];
  }
  const code = CODES[type];
  if (code) return [code, bytesOf(data)];
  return storedForm(
    fromNumbers(isFloat(type) ? 'float32' : type.startsWith('u') ? 'uint8' : 'int8', dims, toNumbers(tensor)),
  );
}

/** Types that NumPy lacks are widened without loss, to float32, int8 or uint8. */
export function writeNpy(tensor: Tensor): Uint8Array<ArrayBuffer> {
  if (tensor.dims.length > MAX_RANK)
    throw new OnnxLensError('limit', `A .npy file holds at most ${String(MAX_RANK)} axes`);
  const [code, bytes] = withinMemory('the .npy file', () => storedForm(tensor));
  const shape = tensor.dims.map((dim) => `${String(dim)},`).join(' ');
  const fields = `{'descr': '<${code}', 'fortran_order': False, 'shape': (${shape}), }`;
  const header = `${fields.padEnd(Math.ceil((fields.length + 11) / 64) * 64 - 11)}\n`;
  const file = withinMemory('the .npy file', () => new Uint8Array(10 + header.length + bytes.length));
  file.set([...MAGIC, 1, 0, header.length & 0xff, header.length >> 8, ...new TextEncoder().encode(header)]);
  file.set(bytes, 10 + header.length);
  return file;
}
