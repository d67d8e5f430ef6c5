// Helpers that make and read tensors without the engine.
import { checkChoice, checkInteger, checkList, checkText, refuse, tagOf } from './checks.ts';
import { arrayType, checkElementType, dataLength, elementBits, elementTypes } from './elements.ts';
import { invalidInput } from './errors.ts';
import { float16Bits, float16Value } from './float16.ts';
import type { ElementType, Tensor, TensorData } from './types.ts';

type Scalar = number | bigint | boolean | string;
export type NestedArray = Scalar | ArrayLike<NestedArray>;

const isList = (value: unknown): value is ArrayLike<unknown> => Array.isArray(value) || ArrayBuffer.isView(value);

function flatten(values: unknown): { dims: number[]; items: unknown[] } {
  const dims: number[] = [];
  for (let first = values; isList(first); first = first[0]) {
    if (dims.push(first.length) > 64) throw invalidInput('the arrays are nested too deeply');
  }
  let items = [values];
  for (const [axis, length] of dims.entries()) {
    items = items.flatMap((row) => {
      if (isList(row) && row.length === length) return Array.from(row);
      throw invalidInput(`the arrays are ragged: axis ${String(axis)} is not ${String(length)} long everywhere`);
    });
  }
  return { dims, items };
}

function integerOf(type: ElementType, item: unknown): bigint {
  const value = typeof item === 'bigint' ? item : Number.isInteger(item) ? BigInt(item as number) : undefined;
  const bits = elementBits(type);
  if (value !== undefined && value === (type[0] === 'u' ? BigInt.asUintN(bits, value) : BigInt.asIntN(bits, value)))
    return value;
  return refuse('each element', `an integer that fits ${type}`, item);
}

function dataOf(type: ElementType, items: unknown[]): TensorData {
  if (type === 'string') return checkList('the elements', items, checkText);
  if (!/^(bool|float(16|32|64)|u?int(8|16|32|64))$/.test(type)) {
    throw invalidInput(`tensor cannot make ${type} from values; make float32 or int8 and use cast`);
  }
  const data: Record<number, number | bigint> = new (arrayType(type))(items.length);
  items.forEach((item, index) => {
    if (type.includes('int')) {
      const integer = integerOf(type, item);
      data[index] = elementBits(type) === 64 ? integer : Number(integer);
    } else if (!['number', 'bigint', 'boolean'].includes(typeof item)) refuse('each element', 'a number', item);
    else data[index] = type === 'float16' ? float16Bits(Number(item)) : Number(type === 'bool' ? Boolean(item) : item);
  });
  return data as TensorData;
}

export function typeOfArray(values: unknown): ElementType | undefined {
  const tag = tagOf(values).replace('Clamped', '');
  return tag === 'Float16Array' ? 'float16' : elementTypes.find((type) => arrayType(type).name === tag);
}

/**
 * A tensor from a scalar, nested arrays or a typed array. Unless `type` says otherwise, numbers are float32, bigints
 * int64 and booleans bool. `dims` reshapes it. A typed array of the right type is shared, not copied.
 */
export function tensor(values: NestedArray, options: { type?: ElementType; dims?: readonly number[] } = {}): Tensor {
  const own = typeOfArray(values);
  let made: Tensor;
  if (own && own !== 'float16' && own === (options.type ?? own)) {
    made = { type: own, dims: [(values as TensorData).length], data: values as TensorData };
  } else {
    const { dims, items } = flatten(values);
    const natural = { bigint: 'int64', boolean: 'bool', string: 'string' }[typeof items[0] as string] ?? 'float32';
    const type = checkElementType('type', options.type ?? own ?? natural);
    made = { type, dims, data: dataOf(type, items) };
  }
  if (!options.dims) return made;
  const dims = checkList('dims', options.dims, checkInteger);
  if (dataLength(made.type, dims) === made.data.length) return { ...made, dims };
  throw invalidInput(`${String(made.data.length)} values do not fill dims [${dims.join(', ')}]`);
}

export interface ImageOptions {
  /** `nchw` by default. */
  layout?: 'nchw' | 'nhwc';
  /** `rgb` by default. */
  channels?: 'rgb' | 'bgr' | 'gray';
  /** An element is `(byte * scale - mean) / std`. The defaults are 1 / 255, 0 and 1; a list has an entry a channel. */
  scale?: number;
  mean?: number | readonly number[];
  std?: number | readonly number[];
}

/** A float32 batch of one from `ImageData`, or anything else that holds RGBA bytes. Alpha is dropped. */
export function tensorFromImage(
  image: { width: number; height: number; data: ArrayLike<number> },
  { layout = 'nchw', channels = 'rgb', scale = 1 / 255, mean = 0, std = 1 }: ImageOptions = {},
): Tensor {
  const { width, height, data: bytes } = Object(image) as typeof image;
  if (!isList(bytes)) refuse('the data of an image', 'RGBA bytes', bytes);
  const pixels = checkInteger('width', width) * checkInteger('height', height);
  if (bytes.length !== pixels * 4) refuse('the length of RGBA data', String(pixels * 4), bytes.length);
  const planar = checkChoice('layout', layout, ['nchw', 'nhwc']) === 'nchw';
  const count = checkChoice('channels', channels, ['rgb', 'bgr', 'gray']) === 'gray' ? 1 : 3;
  const data = new Float32Array(pixels * count);
  for (let channel = 0; channel < count; channel++) {
    const [shift, spread] = [mean, std].map((each) => {
      if (typeof each === 'number') return each;
      return each.length === count ? each[channel] : refuse('the length of mean and std', String(count), each.length);
    });
    const offset = channels === 'bgr' ? 2 - channel : channel;
    for (let pixel = 0; pixel < pixels; pixel++) {
      const at = pixel * 4;
      // The weights are those of BT.601.
      const byte = count === 1 ? 0.299 * bytes[at] + 0.587 * bytes[at + 1] + 0.114 * bytes[at + 2] : bytes[at + offset];
      data[planar ? channel * pixels + pixel : pixel * count + channel] = (byte * scale - shift) / spread;
    }
  }
  return { type: 'float32', dims: planar ? [1, count, height, width] : [1, height, width, count], data };
}

/** The values of a float16, bfloat16, float32 or float64 tensor. For other types there is `cast`. */
export function toFloat32({ type, data }: Tensor): Float32Array {
  checkChoice('the type given to toFloat32', type, ['float16', 'bfloat16', 'float32', 'float64']);
  if (!typeOfArray(data)?.includes('float') && !(type.endsWith('16') && tagOf(data) === 'Uint16Array'))
    refuse(`${type} data`, 'floats or their bits', data);
  if (tagOf(data) !== 'Uint16Array') return Float32Array.from(data as Float32Array);
  if (type === 'float16') return Float32Array.from(data as Uint16Array, float16Value);
  return new Float32Array(Uint32Array.from(data as Uint16Array, (bits) => bits << 16).buffer);
}
