// A node's own error as a tensor, kept so that it can be put into another run or taken out of one.
import type { Tensor, Value } from '../../types.ts';
import { elementCount, isFloat, isTensor, toNumbers } from '../values.ts';
import { haveLikeShapes } from './difference.ts';

/** Integers, NaN and infinities have no useful difference, so there the whole value is put in place. */
export type Patch = { change: Float32Array } | { whole: Tensor };

export function isNumeric(value: Value): value is Tensor {
  return isTensor(value) && value.type !== 'string' && !value.type.startsWith('complex');
}

function numbersOf(tensor: Tensor): Float32Array | Float64Array {
  return tensor.data instanceof Float32Array ? tensor.data : toNumbers(tensor);
}

/** What turns one value into the other, if they can be lined up. */
export function patchBetween(from: Value, to: Value): Patch | undefined {
  if (!isNumeric(from) || !isNumeric(to) || !haveLikeShapes(from, to)) return undefined;
  if (!isFloat(from.type)) return { whole: to };
  const [before, after] = [numbersOf(from), numbersOf(to)];
  const change = new Float32Array(before.length);
  for (let i = 0; i < change.length; i++) {
    change[i] = after[i] - before[i];
    if (Number.isFinite(change[i])) continue;
    if (!Object.is(before[i], after[i])) return { whole: to };
    change[i] = 0;
  }
  return { change };
}

export function sizeOfPatch(patch: Patch): number {
  return 'change' in patch ? patch.change.length : elementCount(patch.whole.dims);
}

/** Undefined if an earlier patch has changed the value's shape. */
export function patched(value: Value, patch: Patch): Tensor | undefined {
  if (!isNumeric(value) || elementCount(value.dims) !== sizeOfPatch(patch)) return undefined;
  if ('whole' in patch) return patch.whole;
  const data = numbersOf(value).slice();
  for (let i = 0; i < data.length; i++) data[i] += patch.change[i];
  return { type: data instanceof Float32Array ? 'float32' : 'float64', dims: value.dims, data };
}
