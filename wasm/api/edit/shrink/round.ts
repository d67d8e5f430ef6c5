// Rounds one weight to 8 and to 4 bits.
import { pace } from 'onnxlens/inspect';
import { float16Bits } from '../../float16.ts';
import { tensorOf } from '../tensors.ts';
import type { Arithmetic } from './arithmetic.ts';
import type { Covariance } from './observe.ts';
import { floatsOf, type Weight } from './weights.ts';

export const LARGEST_FLOAT16 = 65504;
const ROWS_AT_ONCE = 64;
// Where a layer's inputs are known, a weight counts by its input's variance, and at least by this share of the mean.
const LEAST_IMPORTANCE = 0.1;

export interface Rounded {
  bits: 8 | 4;
  blockSize: number;
  /** Row by row, lowest bits first, around a zero point of 2^(bits - 1): the layout of MatMulNBits. */
  quantized: Uint8Array;
  /** A float16 for each block. */
  scales: Uint16Array;
  /** The squared error in the layer itself. Only the ratio of two for one weight means something. */
  loss: number;
}

/** A divisor of the depth that fills whole bytes: a power of two if there is one, as the block kernels need that. */
function blockSizeFor(depth: number, bits: 8 | 4): number | undefined {
  const wanted = bits === 8 ? 128 : 32;
  for (let size = wanted; size >= 16; size /= 2) if (depth % size === 0) return size;
  const divisors = Array.from({ length: depth }, (_, index) => index + 1).filter(
    (size) => depth % size === 0 && (size * bits) % 8 === 0,
  );
  const distance = (size: number) => Math.abs(Math.log(size / wanted));
  return divisors.sort((a, b) => distance(a) - distance(b)).at(0);
}

function importanceOf(arithmetic: Arithmetic, depth: number, covariance?: Covariance): Float32Array {
  const variances = new Float32Array(depth);
  for (const { first, size, sums } of covariance?.spans ?? []) {
    const matrix = arithmetic.floats(sums, size * size);
    for (let k = 0; k < size; k++) variances[first + k] = matrix[k * size + k];
  }
  const mean = variances.reduce((sum, variance) => sum + variance, 0) / depth;
  return variances.map((variance) => (mean > 0 && mean < Infinity ? variance / mean + LEAST_IMPORTANCE : 1));
}

function copyRows(weight: Weight, values: Float32Array, first: number, into: Float32Array): void {
  const { rows, depth } = weight;
  const count = into.length / depth;
  if (weight.copies[0].transposed) {
    for (let k = 0; k < depth; k++) {
      for (let row = 0; row < count; row++) into[row * depth + k] = values[k * rows + first + row];
    }
  } else into.set(values.subarray(first * depth, (first + count) * depth));
}

function pack(levels: Uint8Array, { bits, quantized }: Rounded, first: number): void {
  if (bits === 8) quantized.set(levels, first);
  else for (let i = 0; i < levels.length; i += 2) quantized[(first + i) / 2] = levels[i] | (levels[i + 1] << 4);
}

/** From the most bits to the fewest. It uses up the covariance. */
export async function roundWeight(
  arithmetic: Arithmetic,
  weight: Weight,
  covariance: Covariance | undefined,
  signal?: AbortSignal,
): Promise<Rounded[]> {
  const { kernels } = arithmetic;
  const { rows, depth } = weight;
  const results = ([8, 4] as const).flatMap((bits): Rounded[] => {
    const blockSize = blockSizeFor(depth, bits);
    if (blockSize === undefined || weight.peak / 2 ** (bits - 2) > LARGEST_FLOAT16) return [];
    const [quantized, scales] = [
      new Uint8Array((rows * depth * bits) / 8),
      new Uint16Array((rows * depth) / blockSize),
    ];
    return [{ bits, blockSize, quantized, scales, loss: 0 }];
  });
  const piece = Math.min(rows, ROWS_AT_ONCE) * depth;
  const buffers = [depth, depth, piece, piece, piece].map((count) => arithmetic.allocate(count));
  const [importance, order, values, scales, levels] = buffers;
  arithmetic.checkReserve();
  arithmetic.floats(importance, depth).set(importanceOf(arithmetic, depth, covariance));
  const { spans = [], observations = 0 } = covariance ?? {};
  let hasFeedback = spans.length > 0;
  for (const { first, size, sums } of spans) {
    hasFeedback &&= kernels.factorize(sums, size, observations, order + 4 * first) !== 0;
    await pace(signal);
  }

  const floats = floatsOf(await tensorOf(weight.stored));
  for (let row = 0; row < rows; row += ROWS_AT_ONCE) {
    const count = Math.min(ROWS_AT_ONCE, rows - row);
    copyRows(weight, floats, row, arithmetic.floats(values, count * depth));
    for (const result of results) {
      const { blockSize, bits } = result;
      const matrix = [values, count, depth, blockSize, bits] as const;
      kernels.choose_scales(...matrix, importance, scales);
      if (hasFeedback) {
        for (const { first, size, sums } of spans)
          result.loss += kernels.round_with_feedback(...matrix, scales, first, size, sums, order + 4 * first, levels);
      } else result.loss += kernels.round_to_nearest(...matrix, scales, levels);
      pack(arithmetic.bytes(levels, count * depth), result, row * depth);
      const chosen = arithmetic.floats(scales, (count * depth) / blockSize);
      result.scales.set(chosen.map(float16Bits), (row * depth) / blockSize);
    }
    await pace(signal);
  }
  for (const address of [...buffers, ...spans.map(({ sums }) => sums)]) kernels.free(address);
  return results;
}
