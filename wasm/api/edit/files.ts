// From a loaded model to its protobuf, and from a protobuf to files. In between, every weight is in memory.
import { OnnxLensError, type Model } from 'onnxlens';
import { decode } from './proto/decode.ts';
import { encode, sizeOf } from './proto/encode.ts';
import type { ModelProto, TensorProto } from './proto/messages.ts';
import { copyMessage, messagesIn } from './proto/schema.ts';
import { rawSize } from './tensors.ts';

/** The files of a model. `load(bytes, { externalData })` opens them. */
export interface WrittenModel {
  bytes: Uint8Array<ArrayBuffer>;
  /** By location, which is a file name beside the model. Empty if the weights are in `bytes`. */
  externalData: Record<string, Uint8Array<ArrayBuffer>>;
}

export interface WriteOptions {
  /** A file name for the weights. Without one they stay in the model, unless that would pass protobuf's 2 GB. */
  externalData?: string;
}

const EXTERNAL = 1;
const LARGEST_FILE = 2 ** 31 - 1;
/** Smaller tensors stay in the model, where shape inference can read them. */
const SMALLEST_EXTERNAL = 1024;
const ALIGNMENT = 64;

async function pullIn(model: Model, tensor: TensorProto): Promise<void> {
  const entry = (key: string) => tensor.externalData.findLast((each) => each.key === key)?.value;
  const range = { offset: Number(entry('offset') ?? 0), length: rawSize(tensor) };
  tensor.rawData = await model.readFile({ location: entry('location') ?? '', ...range });
  tensor.externalData = [];
  delete tensor.dataLocation;
}

/** A fresh tree for each call, with external data pulled in. */
export async function readModel(model: Model): Promise<ModelProto> {
  if (typeof (model as Partial<Model> | undefined)?.readFile !== 'function')
    throw new OnnxLensError('invalid-input', 'the model must be one that load gave');
  const bytes = await model.readFile({});
  if (new TextDecoder().decode(bytes.subarray(4, 8)) === 'ORTM')
    throw new OnnxLensError('unsupported', 'an .ort file cannot be edited; use the .onnx file that it was made from');
  const proto = decode('model', bytes);
  for (const tensor of messagesIn('model', proto, 'tensor'))
    if (tensor.dataLocation === EXTERNAL) await pullIn(model, tensor);
  return proto;
}

/** A copy to edit apart. It shares the weights' bytes, so it is cheap. */
export function copyModel(proto: ModelProto): ModelProto {
  return copyMessage('model', proto);
}

/** The size of the model as one file. */
export function encodedSize(proto: ModelProto): number {
  return sizeOf('model', proto);
}

export function writtenSize({ bytes, externalData }: WrittenModel): number {
  return Object.values(externalData).reduce((sum, { length }) => sum + length, bytes.length);
}

export function checkWriteOptions({ externalData }: WriteOptions): void {
  if (externalData === undefined) return;
  if (typeof externalData !== 'string' || /^\.{0,2}$|[/\\]/.test(externalData))
    throw new OnnxLensError(
      'invalid-input',
      'externalData must be a file name with no folder, such as "model.onnx.data"',
    );
}

function largeTensors(proto: ModelProto): [TensorProto, Uint8Array][] {
  return messagesIn('model', proto, 'tensor').flatMap((tensor): [TensorProto, Uint8Array][] =>
    tensor.rawData && tensor.rawData.length >= SMALLEST_EXTERNAL ? [[tensor, tensor.rawData]] : [],
  );
}

function makeExternal(tensor: TensorProto, entries: { location: string; offset: number; length: number }): void {
  tensor.externalData = Object.entries(entries).map(([key, value]) => ({ key, value: String(value) }));
  tensor.dataLocation = EXTERNAL;
  delete tensor.rawData;
}

/** Moves the large tensors to `name`, and on to `name.1` and so forth where one array could not hold them. */
function moveOut(proto: ModelProto, name: string): WrittenModel['externalData'] {
  const files: { location: string; size: number; pieces: [Uint8Array, number][] }[] = [];
  for (const [tensor, rawData] of largeTensors(proto)) {
    let file = files.at(-1);
    if (!file || file.size + ALIGNMENT + rawData.length > LARGEST_FILE)
      files.push((file = { location: file ? `${name}.${String(files.length)}` : name, size: 0, pieces: [] }));
    const offset = Math.ceil(file.size / ALIGNMENT) * ALIGNMENT;
    file.pieces.push([rawData, offset]);
    file.size = offset + rawData.length;
    makeExternal(tensor, { location: file.location, offset, length: rawData.length });
  }
  return Object.fromEntries(
    files.map(({ location, size, pieces }) => {
      const bytes = new Uint8Array(size);
      for (const [piece, offset] of pieces) bytes.set(piece, offset);
      return [location, bytes];
    }),
  );
}

export function writeModel(proto: ModelProto, options: WriteOptions = {}): WrittenModel {
  checkWriteOptions(options);
  const name = options.externalData ?? (encodedSize(proto) > LARGEST_FILE ? 'model.onnx.data' : undefined);
  try {
    if (name === undefined) return { bytes: encode('model', proto), externalData: {} };
    const skeleton = copyModel(proto);
    const externalData = moveOut(skeleton, name);
    return { bytes: encode('model', skeleton), externalData };
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    throw new OnnxLensError('out-of-memory', 'JavaScript has no room for the new model', { cause });
  }
}

/** A model to load but not to save. Its external data are the buffers that the weights are in, so none is copied. */
export function lendModel(proto: ModelProto): WrittenModel {
  const skeleton = copyModel(proto);
  const locations = new Map<ArrayBufferLike, string>();
  for (const [tensor, { buffer, byteOffset, length }] of largeTensors(skeleton)) {
    const location = locations.get(buffer) ?? String(locations.size);
    locations.set(buffer, location);
    makeExternal(tensor, { location, offset: byteOffset, length });
  }
  const files = [...locations].map(([buffer, location]) => [location, new Uint8Array(buffer as ArrayBuffer)] as const);
  return { bytes: encode('model', skeleton), externalData: Object.fromEntries(files) };
}
