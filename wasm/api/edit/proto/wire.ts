import type { Field } from './schema.ts';

/** The low three bits of a field's tag. */
export const wireTypes = { varint: 0, fixed64: 1, delimited: 2, groupStart: 3, groupEnd: 4, fixed32: 5 } as const;

export function wireTypeOf(type: Field['type']): number {
  if (type === 'integer' || type === 'bigint') return wireTypes.varint;
  return type === 'float' ? wireTypes.fixed32 : wireTypes.delimited;
}
