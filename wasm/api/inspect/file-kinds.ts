// Tells files apart by their content, since names mislead: a .pb may be a tensor, a model, weights or TensorFlow's.
import { bytesOfBlob } from './blobs.ts';
import type { NamedFile } from './named-file.ts';

/** `proto` is a value in ONNX's protobuf form, and `foreign` a model of another framework. */
export type FileKind =
  'model' | 'trace' | 'zip' | 'npz' | 'npy' | 'proto' | 'json' | 'text' | 'picture' | 'sound' | 'foreign' | 'unknown';

export interface FileIdentity {
  kind: FileKind;
  /** For a message: "x.pb is a TensorFlow graph". */
  what: string;
}

const HEAD_BYTES = 1024;
const TAIL_BYTES = 1 << 16;
/** A tensor of strings has a field for each, and the first few say enough. */
const MOST_FIELDS = 32;

/** Tried in order on the file's first bytes, read as one character each. */
const SIGNATURES: [pattern: RegExp, kind: FileKind, what: string][] = [
  [/^ONNXTRCE/, 'trace', 'a saved trace'],
  [/^\x93NUMPY/, 'npy', 'a NumPy array'],
  [/^.{3}\0ORTM/s, 'model', "a model in onnxruntime's format"],
  [/^.{3}\0TFL3/s, 'foreign', 'a TensorFlow Lite model'],
  [/^PK.{28}[^/]*\/data\.pkl/s, 'foreign', 'a PyTorch checkpoint'],
  [
    /^(\x89PNG|\xff\xd8\xff|GIF8[79]a|BM.{4}\0{4}|RIFF.{4}WEBP|II\*\0|MM\0\*|.{4}ftyp(avif|hei|mif1))/s,
    'picture',
    'a picture',
  ],
  [
    /^((RIF[FX]|RF64).{4}WAVE|OggS\0|fLaC|ID3.\0|\xff[\xe2\xe3\xf1-\xf3\xfa\xfb]|.E\xdf\xa3|.{4}ftyp)/s,
    'sound',
    'a sound',
  ],
];

async function charactersOf({ path, blob }: NamedFile, start: number, end?: number): Promise<string> {
  const bytes = await bytesOfBlob(blob.slice(start, end), path);
  return Array.from(bytes, (byte) => String.fromCharCode(byte)).join('');
}

/** An .npz is a ZIP archive of .npy files alone. The directory at its end lists them. */
async function identifyArchive(file: NamedFile, head: string): Promise<FileIdentity> {
  const nameIn = (entry: string, lengthAt: number, nameAt: number) =>
    entry.slice(nameAt, nameAt + entry.charCodeAt(lengthAt) + 256 * entry.charCodeAt(lengthAt + 1));
  const listed = (await charactersOf(file, Math.max(0, file.blob.size - TAIL_BYTES))).split('PK\x01\x02').slice(1);
  const names = [nameIn(head, 26, 30), ...listed.map((entry) => nameIn(entry, 24, 42))];
  return names.every((name) => name === '' || name.endsWith('.npy'))
    ? { kind: 'npz', what: 'an archive of NumPy arrays' }
    : { kind: 'zip', what: 'a ZIP archive' };
}

interface Field {
  number: number;
  isVarint: boolean;
  /** Whether it holds a message whose own first field is field 1, with a length. */
  nestsMessage: boolean;
}

/** The first top-level fields of a protobuf message, up to any damage. */
async function readFields(file: NamedFile, head: string): Promise<Field[]> {
  const fields: Field[] = [];
  for (let start = 0; start < file.blob.size && fields.length < MOST_FIELDS;) {
    const bytes = start + 16 <= head.length ? head.slice(start) : await charactersOf(file, start, start + 16);
    let at = 0;
    const varint = () => {
      let value = 0;
      for (let scale = 1; ; scale *= 128) {
        const byte = bytes.charCodeAt(at++);
        value += (byte % 128) * scale;
        if (!(byte >= 128)) return value;
      }
    };
    const [tag, value] = [varint(), varint()];
    const isVarint = tag % 8 === 0;
    if (Number.isNaN(tag + value) || tag < 8 || tag >= 256 || !(isVarint || tag % 8 === 2)) break;
    fields.push({ number: tag >> 3, isVarint, nestsMessage: !isVarint && value > 0 && bytes[at] === '\n' });
    start += at + (isVarint ? 0 : value);
  }
  return fields;
}

function identifyMessage(fields: Field[]): FileIdentity | undefined {
  const has = (number: number, test: (field: Field) => boolean) =>
    fields.some((field) => field.number === number && test(field));
  // Field 2 is the element type of a tensor, a sequence, a map or an optional, and a model's producer.
  if (has(2, ({ isVarint }) => isVarint)) return { kind: 'proto', what: 'an ONNX tensor' };
  if (has(7, ({ isVarint }) => !isVarint) && !has(1, ({ isVarint }) => !isVarint))
    return { kind: 'model', what: 'an ONNX model' };
  if (fields.length > 1 && fields[0].number === 1) {
    if (fields[0].nestsMessage) return { kind: 'foreign', what: 'a TensorFlow graph' };
    if (has(2, ({ nestsMessage }) => nestsMessage)) return { kind: 'foreign', what: 'a TensorFlow SavedModel' };
  }
  return undefined;
}

async function identify(file: NamedFile): Promise<FileIdentity> {
  const head = await charactersOf(file, 0, HEAD_BYTES);
  if (head === '') return { kind: 'unknown', what: 'empty' };
  const signed = SIGNATURES.find(([pattern]) => pattern.test(head));
  if (signed) return { kind: signed[1], what: signed[2] };
  if (head.startsWith('PK\x03\x04') || head.startsWith('PK\x05\x06')) return identifyArchive(file, head);
  if (!/[^\t\n\r -\xff]/.test(head)) {
    return /^(\xef\xbb\xbf)?\s*\{/.test(head)
      ? { kind: 'json', what: 'a JSON object' }
      : { kind: 'text', what: 'text' };
  }
  return identifyMessage(await readFields(file, head)) ?? { kind: 'unknown', what: 'of an unknown kind' };
}

const identified = new WeakMap<Blob, FileIdentity>();

/** Reads only a little of the file. External data has no form of its own, so it is known by its name alone. */
export async function identifyFile(file: NamedFile): Promise<FileIdentity> {
  const identity = identified.get(file.blob) ?? (await identify(file));
  identified.set(file.blob, identity);
  return identity;
}

export async function filesOfKind(files: readonly NamedFile[], ...kinds: FileKind[]): Promise<NamedFile[]> {
  const chosen: NamedFile[] = [];
  for (const file of files) if (kinds.includes((await identifyFile(file)).kind)) chosen.push(file);
  return chosen;
}
