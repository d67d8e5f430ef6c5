// Which axes of a value run along the tokens of the text that the model was given.
import type { Reading } from 'onnxlens/read';
import { createContext } from 'preact';
import { keyOf } from '../state/indexed-graph.ts';
import { readingOf } from '../state/inputs.ts';
import { graphs } from '../state/model.ts';
import type { Inspected } from '../state/selection.ts';
import type { ValueSource } from '../state/values.ts';

/** The text or picture from which the value on show was computed. */
export const InputContext = createContext<Reading | undefined>(undefined);

export function readingBehind({ kind, from }: ValueSource, value: Inspected): Reading | undefined {
  if (graphs.value.onnx?.valuesByKey.get(keyOf(value))?.constant) return undefined;
  return kind === 'run' ? readingOf(from.inputs) : kind === 'inputs' ? readingOf(from) : undefined;
}

/**
 * `first` is the index on the first axis, which says which text of a batch is meant. The axis is known by its length
 * alone, so where heads or features are as many as the tokens, the usual layouts decide.
 */
export function tokensAlong(
  reading: Reading | undefined,
  dims: readonly number[],
  axis: number,
  first?: number,
): string[] | undefined {
  const rows = reading?.text?.tokens;
  if (!rows || dims[axis] !== rows[0].length || dims[axis] < 2) return undefined;
  const isBatch = axis === 0 && dims[0] === rows.length;
  const isHeads = axis === 1 && dims.length === 4 && dims[2] === dims[1] && dims[3] === dims[1];
  if (isBatch || isHeads) return undefined;
  const row = rows.length === 1 ? 0 : dims[0] === rows.length ? first : undefined;
  return row === undefined ? undefined : rows[row].map(({ token }) => token);
}
