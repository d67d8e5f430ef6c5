export type ErrorCode =
  'invalid-model' | 'unsupported' | 'invalid-input' | 'io' | 'limit' | 'out-of-memory' | 'aborted' | 'disposed';

/** Every failure of the API. The engine and its other programs stay usable after it. */
export class OnnxLensError extends Error {
  override readonly name = 'OnnxLensError';
  readonly code: ErrorCode;
  /** The ONNX node at fault, if there is one. */
  readonly node?: string;

  constructor(code: ErrorCode, message: string, options: { node?: string; cause?: unknown } = {}) {
    super(message, options);
    this.code = code;
    if (options.node) this.node = options.node;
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
