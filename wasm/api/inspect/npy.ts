// NumPy's .npy and .npz files, as numpy.lib.format specifies them.
import { unzipSync } from 'fflate';
import { invalidInput } from '../errors.ts';
import type { ElementType, Tensor } from '../types.ts';
import { arrayType, bytesOf, elementCount, fromNumbers, isFloat, toNumbers } from './values.ts';

const MAGIC = [0x93, 0x4e, 0x55, 0x4d, 0x50, 0x59];
const CODES: Partial<Record<ElementType, string>> = {
  float16: 'f2', float32: 'f4', float64: 'f8', complex64: 'c8', complex128: 'c16', bool: 'b1',
  int8: 'i1', int16: 'i2', int32: 'i4', int64: 'i8', uint8: 'u1', uint16: 'u2', uint32: 'u4', uint64: 'u8',
};

function fromFortranOrder(bytes: Uint8Array, dims: number[], itemSize: number): Uint8Array<ArrayBuffer> {
  const result = new Uint8Array(bytes.length);
  const strides = dims.map((_, axis) => elementCount(dims.slice(0, axis)) * itemSize);
  const position = dims.map(() => 0);
  for (let to = 0, from = 0; to < result.length; ) {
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

function readStrings(bytes: Uint8Array<ArrayBuffer>, count: number, wide: boolean): string[] {
  const itemSize = bytes.length / count;
  return Array.from({ length: count }, (_, i) => {
    const item = bytes.slice(i * itemSize, (i + 1) * itemSize);
    const text = wide
      ? Array.from(new Uint32Array(item.buffer), (point) => String.fromCodePoint(Math.min(point, 0x10ffff))).join('')
      : new TextDecoder().decode(item);
    return text.replace(/\0+$/, '');
  });
}

/** `label` names the file in errors. */
export function readNpy(file: Uint8Array, label = 'The .npy file'): Tensor {
  const invalid = (cause: string) => invalidInput(`${label} ${cause}`);
  if (file.length < 12 || MAGIC.some((byte, i) => file[i] !== byte)) throw invalid('is not a NumPy array file');
  const view = new DataView(file.buffer, file.byteOffset, file.byteLength);
  const headerStart = file[6] === 1 ? 10 : 12;
  const dataStart = headerStart + (file[6] === 1 ? view.getUint16(8, true) : view.getUint32(8, true));
  const header = new TextDecoder().decode(file.subarray(headerStart, dataStart));

  const shape = /['"]shape['"]\s*:\s*\(([\d\s,L]*)\)/.exec(header);
  if (!shape) throw invalid('has a damaged header');
  const dims = (shape[1].match(/\d+/g) ?? []).map(Number);
  const [, order, kind, size] = /['"]descr['"]\s*:\s*['"]([<>|=]?)([a-zA-Z])(\d*)/.exec(header) ?? ['', '', 'V', ''];
  const type = 'US'.includes(kind) ? 'string' : (Object.keys(CODES) as ElementType[]).find((t) => CODES[t] === kind + size);
  if (!type) {
    const held = { O: 'pickled Python objects', V: 'records' }[kind] ?? `the type ${kind}${size}`;
    throw invalid(`holds ${held}, which ONNX has no tensor for; save an array of numbers or strings`);
  }

  const itemSize = Number(size) * (kind === 'U' ? 4 : 1);
  const count = elementCount(dims);
  if (itemSize === 0) throw invalid('has a damaged header');
  if (dataStart + count * itemSize > file.length) {
    throw invalid(`is cut short: its shape needs ${String(count * itemSize)} bytes of data`);
  }
  const stored = file.subarray(dataStart, dataStart + count * itemSize);
  const isFortran = /['"]fortran_order['"]\s*:\s*True/.test(header);
  const bytes = isFortran ? fromFortranOrder(stored, dims, itemSize) : new Uint8Array(stored);
  const wordSize = kind === 'U' ? 4 : arrayType(type).BYTES_PER_ELEMENT;
  if (order === '>') for (let i = 0; i < bytes.length; i += wordSize) bytes.subarray(i, i + wordSize).reverse();
  return { type, dims, data: type === 'string' ? readStrings(bytes, count, kind === 'U') : new (arrayType(type))(bytes.buffer) };
}

/** The files in a ZIP archive, by path. */
export function readZip(file: Uint8Array, label: string): Record<string, Uint8Array> {
  try {
    return unzipSync(file, { filter: ({ name }) => !name.endsWith('/') && !name.startsWith('__MACOSX/') });
  } catch {
    throw invalidInput(`${label} is not a ZIP archive, or is damaged`);
  }
}

export function readNpz(file: Uint8Array, label = 'The .npz file'): Record<string, Tensor> {
  const entries = Object.entries(readZip(file, label));
  return Object.fromEntries(entries.map(([path, bytes]) => [path.replace(/\.npy$/, ''), readNpy(bytes, `${label}: ${path}`)]));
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
  return storedForm(fromNumbers(isFloat(type) ? 'float32' : type.startsWith('u') ? 'uint8' : 'int8', dims, toNumbers(tensor)));
}

/** Types that NumPy lacks are widened without loss, to float32, int8 or uint8. */
export function writeNpy(tensor: Tensor): Uint8Array<ArrayBuffer> {
  const [code, bytes] = storedForm(tensor);
  const shape = tensor.dims.map((dim) => `${String(dim)},`).join(' ');
  const fields = `{'descr': '<${code}', 'fortran_order': False, 'shape': (${shape}), }`;
  const header = `${fields.padEnd(Math.ceil((fields.length + 11) / 64) * 64 - 11)}\n`;
  const file = new Uint8Array(10 + header.length + bytes.length);
  file.set([...MAGIC, 1, 0, header.length & 0xff, header.length >> 8, ...new TextEncoder().encode(header)]);
  file.set(bytes, 10 + header.length);
  return file;
}
