import { elementBits } from '../../api/elements.ts';
import { cast, type Tensor, toFloat32, type Value } from '../../api/index.ts';
import { coordinatesOf } from '../../api/inspect/index.ts';

/** Floats agree when `|actual - expected| <= atol + rtol * |expected|`, or both are NaN. All else must be equal. */
export interface Tolerance {
  rtol: number;
  atol: number;
}

type Element = number | bigint | string;

function summary(value: Value | Element | undefined): string {
  if (value === undefined || value === null) return 'nothing';
  if (typeof value !== 'object') return typeof value === 'string' ? JSON.stringify(value) : String(value);
  if (Array.isArray(value)) return `a sequence of ${String(value.length)}`;
  return value instanceof Map ? `a map of ${String(value.size)}` : `${value.type}[${value.dims.join(', ')}]`;
}

async function elementsOf(tensor: Tensor): Promise<ArrayLike<Element>> {
  if (tensor.type.endsWith('float16')) return toFloat32(tensor);
  const bits = elementBits(tensor.type);
  return (bits < 8 || (bits === 8 && tensor.type.startsWith('float')) ? await cast(tensor, 'float32') : tensor).data;
}

function isClose(actual: number, expected: number, { rtol, atol }: Tolerance, size = Math.abs(expected)): boolean {
  if (!Number.isFinite(expected)) return Object.is(actual, expected);
  return actual === expected || Math.abs(actual - expected) <= atol + rtol * size;
}

async function elementMismatch(actual: Tensor, expected: Tensor, tolerance: Tolerance): Promise<string | undefined> {
  const [got, wanted] = [await elementsOf(actual), await elementsOf(expected)];
  const parts = expected.type.startsWith('complex') ? 2 : 1;
  const inexact = parts === 2 || expected.type.includes('float');
  let first: number | undefined;
  let count = 0;
  for (let index = 0; index < wanted.length; index++) {
    const size = parts === 2 ? Math.hypot(wanted[index] as number, wanted[index ^ 1] as number) : undefined;
    if (
      inexact ? isClose(got[index] as number, wanted[index] as number, tolerance, size) : got[index] === wanted[index]
    )
      continue;
    first ??= index;
    count++;
  }
  if (first === undefined) return undefined;
  const where = `[${coordinatesOf(Math.floor(first / parts), expected.dims).join(', ')}]`;
  return `${String(count)} of ${String(wanted.length)} differ, first at ${where}: ${summary(got[first])}, expected ${summary(wanted[first])}`;
}

/** A file holds each of a map's numbers as a tensor of one element. */
async function mapEntry(value: Value | Element | undefined) {
  const isScalar =
    typeof value === 'object' && value !== null && 'data' in value && value.dims.every((dim) => dim === 1);
  return isScalar ? (await elementsOf(value))[0] : value;
}

export async function findMismatch(
  actual: Value | Element | undefined,
  expected: Value | Element | undefined,
  tolerance: Tolerance,
): Promise<string | undefined> {
  if (typeof actual === 'number' && typeof expected === 'number' && isClose(actual, expected, tolerance))
    return undefined;
  if (summary(actual) !== summary(expected)) return `${summary(actual)}, expected ${summary(expected)}`;
  if (typeof expected !== 'object' || expected === null) return undefined;
  if ('data' in expected) return elementMismatch(actual as Tensor, expected, tolerance);
  for (const [key, item] of expected.entries()) {
    const mismatch =
      actual instanceof Map
        ? await findMismatch(await mapEntry(actual.get(key as string)), await mapEntry(item), tolerance)
        : await findMismatch((actual as Value[])[key as number], item, tolerance);
    if (mismatch) return `item ${summary(key)}: ${mismatch}`;
  }
  return undefined;
}
