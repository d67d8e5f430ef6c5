// What the rows of a weight are multiplied with: rows of a product's input, or patches of a convolution's.
import { coordinatesOf, elementCount } from 'onnxlens/inspect';
import { attributeOf, intAttribute, isStandard } from '../nodes.ts';
import type { NodeProto } from '../proto/messages.ts';
import { productLayout, type Weight } from './weights.ts';

export interface Vectors {
  count: number;
  copy(index: number, into: Float32Array): void;
}

/** One use of a weight. */
export interface Layer {
  weight: Weight;
  /** Its input, a value of the main graph. */
  name: string;
  channelAxis: 1 | -1;
  vectorsOf: (values: Float32Array, dims: readonly number[]) => Vectors;
}

function rowsOf(values: Float32Array, depth: number): Vectors {
  return {
    count: values.length / depth,
    copy: (index, into) => {
      into.set(values.subarray(index * depth, (index + 1) * depth));
    },
  };
}

/** Only statistics are wanted, so windows are centred on every stride's first element whatever the node's padding. */
function patchesOf(node: NodeProto, kernel: number[], values: Float32Array, dims: readonly number[]): Vectors {
  const [batch, channels, ...sizes] = dims;
  const [strides, dilations] = ['strides', 'dilations'].map((name) =>
    sizes.map((_, axis) => Number(attributeOf(node, name)?.ints.at(axis) ?? 1)),
  );
  const places = [batch, ...sizes.map((size, axis) => Math.ceil(size / strides[axis]))];
  const taps = Array.from({ length: elementCount(kernel) }, (_, tap) =>
    coordinatesOf(tap, kernel).map((at, axis) => (at - ((kernel[axis] - 1) >> 1)) * dilations[axis]),
  );
  const plane = elementCount(sizes);
  return {
    count: elementCount(places),
    copy(index, into) {
      const [item, ...centre] = coordinatesOf(index, places);
      taps.forEach((offsets, tap) => {
        const at = offsets.map((offset, axis) => centre[axis] * strides[axis] + offset);
        const isInside = at.every((position, axis) => position >= 0 && position < sizes[axis]);
        const first = at.reduce((flat, position, axis) => flat * sizes[axis] + position, item * channels);
        for (let channel = 0; channel < channels; channel++)
          into[channel * taps.length + tap] = isInside ? values[first + channel * plane] : 0;
      });
    },
  };
}

/** None for tables, grouped and transposed convolutions, recurrent states, and layers in subgraphs. */
export function layersOf(weight: Weight): Layer[] {
  const { copies, depth } = weight;
  return copies.flatMap(({ uses, dims, transposed }) =>
    uses.flatMap((use): Layer[] => {
      const { node, index, scope } = use;
      const [name] = node.input;
      if (scope.parent || index !== 1) return [];
      if (isStandard(node, 'Conv') && intAttribute(node, 'group', 1) === 1)
        return [
          { weight, name, channelAxis: 1, vectorsOf: (values, sizes) => patchesOf(node, dims.slice(2), values, sizes) },
        ];
      const isRecurrent = ['LSTM', 'GRU', 'RNN'].some((op) => isStandard(node, op));
      const isProduct = dims.length === 2 && productLayout(use) === transposed;
      return isRecurrent || isProduct
        ? [{ weight, name, channelAxis: -1, vectorsOf: (values) => rowsOf(values, depth) }]
        : [];
    }),
  );
}

/** The values that a run must give for these layers. */
export function namesOf(layers: Layer[]): string[] {
  return [...new Set(layers.map(({ name }) => name))];
}
