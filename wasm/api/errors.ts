export type ErrorCode =
  'invalid-model' | 'unsupported' | 'invalid-input' | 'io' | 'limit' | 'out-of-memory' | 'aborted' | 'disposed';

/** What a file was given as. */
export type FileRole = 'model' | 'input' | 'reference' | 'test case';

type ErrorDetails = Pick<OnnxLensError, 'node' | 'file' | 'role' | 'missingFile' | 'cause'>;

/** Every failure of the API. The engine and its other programs stay usable after it. */
export class OnnxLensError extends Error {
  override readonly name = 'OnnxLensError';
  readonly code: ErrorCode;
  /** The ONNX node at fault, if there is one. */
  readonly node?: string;
  /** The file at fault, where `onnxlens/inspect` read one. */
  declare readonly file?: string;
  declare readonly role?: FileRole;
  /** The location of external data that `load` was not given. */
  declare readonly missingFile?: string;

  constructor(code: ErrorCode, message: string, options: ErrorDetails = {}) {
    super(message, options);
    this.code = code;
    if (options.node) this.node = options.node;
    if (options.file !== undefined) [this.file, this.role] = [options.file, options.role];
    if (options.missingFile !== undefined) this.missingFile = options.missingFile;
  }
}

export function invalidInput(message: string): OnnxLensError {
  return new OnnxLensError('invalid-input', message);
}

/** A RangeError is how JavaScript refuses an array or a string that is too large. */
export function withinMemory<Result>(what: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    throw cause instanceof RangeError
      ? new OnnxLensError('out-of-memory', `JavaScript has no room for ${what}`, { cause })
      : cause;
  }
}

export function quote(text: string): string {
  return JSON.stringify(text);
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // Node's fetch says only "fetch failed", and puts the reason in `cause`.
  return error.cause instanceof Error ? `${error.message} (${error.cause.message})` : error.message;
}
