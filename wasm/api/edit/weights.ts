// Stores equal weights once.
import { definedNames, removeStored, storedValues, type Scope, type StoredValue } from './graphs.ts';
import { encode } from './proto/encode.ts';
import type { ModelProto, TensorProto } from './proto/messages.ts';

const SAMPLED_BYTES = 256;

function contentsOf(tensor: TensorProto): Uint8Array {
  return tensor.rawData ?? encode('tensor', { ...tensor, name: '' });
}

/** Equal tensors have equal keys, and few others do. */
function keyOf({ dataType, dims, rawData }: TensorProto, contents: Uint8Array): string {
  // An odd stride meets every byte of an element in turn.
  const stride = Math.floor(contents.length / SAMPLED_BYTES) | 1;
  let hash = 0;
  for (let index = 0; index < contents.length; index += stride) hash = (Math.imul(hash, 31) + contents[index]) | 0;
  return [dataType, dims, Boolean(rawData), contents.length, hash].join(' ');
}

function areEqual(a: Uint8Array, b: Uint8Array): boolean {
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return a.length === b.length;
}

/**
 * Points the readers of each duplicate at the first copy that they can see, and returns how many went. A Constant node
 * stands in only within its own graph, where it is sure to come first.
 */
export function mergeDuplicateWeights(proto: ModelProto): number {
  const namesByScope = new Map<Scope, Set<string>>();
  const isVisible = (value: StoredValue, from: Scope | undefined): boolean => {
    if (!from || from === value.scope) return Boolean(from);
    const names = namesByScope.get(from) ?? definedNames(from.graph);
    namesByScope.set(from, names);
    return !names.has(value.name) && isVisible(value, from.parent);
  };
  const canReplace = (first: StoredValue, copy: StoredValue) =>
    (!first.constantNode || first.scope === copy.scope) && copy.readers.every(({ scope }) => isVisible(first, scope));

  const firsts = new Map<string, { value: StoredValue; contents: Uint8Array }[]>();
  const duplicates: StoredValue[] = [];
  for (const value of storedValues(proto)) {
    if (value.isInput && (value.scope.parent || (proto.irVersion ?? 0) >= 4)) continue;
    const contents = contentsOf(value.tensor);
    const key = keyOf(value.tensor, contents);
    const alike = firsts.get(key) ?? [];
    const first = alike.find((each) => canReplace(each.value, value) && areEqual(each.contents, contents));
    if (first && !value.isOutput) {
      for (const { node, index } of value.readers) node.input[index] = first.value.name;
      duplicates.push(value);
    } else firsts.set(key, [...alike, { value, contents }]);
  }
  removeStored(proto, duplicates);
  return duplicates.length;
}
