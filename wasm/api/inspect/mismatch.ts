// The rules by which ONNX's backend tests judge an output.
import type { Tensor, Value } from '../types.ts';
import { coordinatesOf, isEncoded, toNumbers } from './values.ts';

/** Floats agree when `|actual - expected| <= atol + rtol * |expected|`, or both are NaN. All else must be equal. */
export interface TestRules {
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

function elementsOf(tensor: Tensor): ArrayLike<Element> {
  return isEncoded(tensor.type) ? toNumbers(tensor) : tensor.data;
}

function isClose(actual: number, expected: number, { rtol, atol }: TestRules, size = Math.abs(expected)): boolean {
  if (!Number.isFinite(expected)) return Object.is(actual, expected);
  return actual === expected || Math.abs(actual - expected) <= atol + rtol * size;
}

function elementMismatch(actual: Tensor, expected: Tensor, rules: TestRules): string | undefined {
  const [got, wanted] = [elementsOf(actual), elementsOf(expected)];
  const parts = expected.type.startsWith('complex') ? 2 : 1;
  const inexact = parts === 2 || expected.type.includes('float');
  let first: number | undefined;
  let count = 0;
  for (let index = 0; index < wanted.length; index++) {
    const size = parts === 2 ? Math.hypot(wanted[index] as number, wanted[index ^ 1] as number) : undefined;
    if (inexact ? isClose(got[index] as number, wanted[index] as number, rules, size) : got[index] === wanted[index])
      continue;
    first ??= index;
    count++;
  }
  if (first === undefined) return undefined;
  const where = `[${coordinatesOf(Math.floor(first / parts), expected.dims).join(', ')}]`;
  return `${String(count)} of ${String(wanted.length)} differ, first at ${where}: ${summary(got[first])}, expected ${summary(wanted[first])}`;
}

/** A file holds each of a map's numbers as a tensor of one element. */
function mapEntry(value: Value | Element | undefined) {
  const isScalar =
    typeof value === 'object' && value !== null && 'data' in value && value.dims.every((dim) => dim === 1);
  return isScalar ? elementsOf(value)[0] : value;
}

/** Says how a value breaks the rules, if it does. */
export function findMismatch(
  actual: Value | Element | undefined,
  expected: Value | Element | undefined,
  rules: TestRules,
): string | undefined {
  if (typeof actual === 'number' && typeof expected === 'number' && isClose(actual, expected, rules)) return undefined;
  if (summary(actual) !== summary(expected)) return `${summary(actual)}, expected ${summary(expected)}`;
  if (typeof expected !== 'object' || expected === null) return undefined;
  if ('data' in expected) return elementMismatch(actual as Tensor, expected, rules);
  for (const [key, item] of expected.entries()) {
    const mismatch =
      actual instanceof Map
        ? findMismatch(mapEntry(actual.get(key as string)), mapEntry(item), rules)
        : findMismatch((actual as Value[])[key as number], item, rules);
    if (mismatch) return `item ${summary(key)}: ${mismatch}`;
  }
  return undefined;
}
