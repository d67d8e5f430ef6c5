// Cuts tensors that hold many samples along their first axis, as a table or one saved array does.
import type { Tensor, Value, ValueInfo } from 'onnxlens';
import { isTensor } from 'onnxlens/inspect';

type Feeds = Record<string, Value>;

const MOST_PARTS = 64;

function rowsOf(tensor: Tensor, start: number, end: number, dims: readonly number[]): Tensor {
  const width = tensor.data.length / tensor.dims[0];
  return { ...tensor, dims: [...dims], data: tensor.data.slice(start * width, end * width) };
}

/** What the first axis of an input's value is, by what the input declares. */
function firstAxisOf({ dims }: ValueInfo, tensor: Tensor): 'samples' | 'open batch' | number | undefined {
  if (!dims) return 'open batch';
  if (tensor.dims.length === dims.length + 1) return 'samples';
  const first = dims.at(0);
  if (tensor.dims.length !== dims.length) return undefined;
  if (typeof first === 'number') return dims.length > 1 && first > 0 ? first : undefined;
  return /seq|time|len|frame/i.test(first ?? '') ? undefined : 'open batch';
}

/**
 * The samples in `feeds`, if they have an axis more than the inputs or more rows than a fixed batch. A batch of any
 * size is cut only if `cutsOpenBatch`. Otherwise they are one sample.
 */
export function unstack(inputs: readonly ValueInfo[], feeds: Feeds, cutsOpenBatch: boolean): Feeds[] {
  const stacks = inputs.flatMap((input) => {
    const value = Object.hasOwn(feeds, input.name) ? feeds[input.name] : undefined;
    return value && isTensor(value) && value.dims.length > 0 ? [{ input, tensor: value }] : [];
  });
  const [counts, axes] = [
    new Set(stacks.map(({ tensor }) => tensor.dims[0])),
    new Set(stacks.map(({ input, tensor }) => firstAxisOf(input, tensor))),
  ];
  const [[rows], [axis]] = [counts, axes];
  if (counts.size !== 1 || axes.size !== 1 || axis === undefined || rows < 2) return [feeds];
  if (axis === 'open batch' && !cutsOpenBatch) return [feeds];
  // Rows that do not fill a last fixed batch are left out.
  const batch = typeof axis === 'number' ? axis : 1;
  const batches = Math.floor(rows / batch);
  const count = axis === 'open batch' ? Math.min(rows, MOST_PARTS) : batches;
  if (count === 0) return [feeds];
  return Array.from({ length: count }, (_, part) => {
    const [start, end] = [part, part + 1].map((edge) => batch * Math.floor((edge * batches) / count));
    const cut = stacks.map(({ input, tensor }) => {
      const dims = [...(axis === 'samples' ? [] : [end - start]), ...tensor.dims.slice(1)];
      return [input.name, rowsOf(tensor, start, end, dims)] as const;
    });
    return { ...feeds, ...Object.fromEntries(cut) };
  });
}
