// Arguments are checked after the wait for the engine, since a buffer may be transferred or resized meanwhile.
import { checkText } from './checks.ts';
import { getBackend } from './configuration.ts';
import { checkElementType } from './elements.ts';
import { checkBytes } from './loading/sources.ts';
import type { ElementType, Tensor, Value } from './types.ts';
import { checkTensor, pack } from './values.ts';

/**
 * Reads a `.pb` file as in ONNX's backend tests. It holds a TensorProto unless `type`, as in `model.inputs`, names a
 * sequence, a map or an optional.
 */
export async function decodeValue<Result extends Value = Tensor>(
  bytes: Uint8Array | ArrayBuffer,
  type = 'unknown',
): Promise<Result> {
  return (await decodeNamedValue(bytes, type)).value as Result;
}

/** The same, with the name that the file gives it, which may be empty. */
export async function decodeNamedValue(
  bytes: Uint8Array | ArrayBuffer,
  type = 'unknown',
): Promise<{ name: string; value: Value }> {
  const backend = await getBackend();
  return backend.call('decode', { bytes: checkBytes('bytes', bytes), type: checkText('type', type) });
}

/** The bytes of a `.pb` file that `decodeValue` reads. */
export async function encodeValue(value: Value, name = ''): Promise<Uint8Array> {
  const backend = await getBackend();
  return backend.call('encode', { value: pack('value', value), name: checkText('name', name) });
}

/** As ONNX's Cast with its default attributes. */
export async function cast(tensor: Tensor, type: ElementType): Promise<Tensor> {
  const backend = await getBackend();
  return backend.call('cast', { tensor: checkTensor('tensor', tensor), type: checkElementType('type', type) });
}
