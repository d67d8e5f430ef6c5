import { OnnxLensError } from 'onnxlens';
import { formatBytes, formatNames, type NamedFile } from 'onnxlens/inspect';

export function badInput(message: string, cause?: unknown): OnnxLensError {
  return new OnnxLensError('invalid-input', message, { cause });
}

export function tooLarge(message: string): OnnxLensError {
  return new OnnxLensError('limit', message);
}

export function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? error.cause.message : error.message;
}

export function checkFileSize({ path, blob }: NamedFile, limit: number, what: string): void {
  if (blob.size > limit)
    throw tooLarge(`${path} has ${formatBytes(blob.size)}; ${what} may have ${String(limit / 2 ** 20)} MiB`);
}

export function noInputTakes(what: string, inputs: readonly { name: string }[]): OnnxLensError {
  return badInput(`no input takes ${what}; the inputs are ${formatNames(inputs.map(({ name }) => name))}`);
}
