// Where a side holds the real numbers that a name stands for, which a quantiser may have moved.
import type { Tensor, Value } from '../../types.ts';
import { fromNumbers, isTensor, toNumbers } from '../values.ts';
import type { Side } from './side.ts';
import type { Wire } from './wiring.ts';

export interface Probe {
  wire: Wire;
  /** Set if the wire holds quantised values. */
  quantisation?: { scale: number; zeroPoint: number; lowest: number; highest: number };
  /** Set if the other side's value has been through a Relu or a Relu6, which this one has yet to meet. */
  ceiling?: number;
}

/** As onnxruntime's quantisers name things. */
export const QUANTISED_SUFFIX = '_quantized';
const DEQUANTISED_SUFFIX = '_DequantizeLinear_Output';
const RELU6_CEILING = 6;
const RANGES: Partial<Record<string, [number, number]>> = {
  int8: [-128, 127],
  uint8: [0, 255],
  int16: [-32768, 32767],
  uint16: [0, 65535],
};

/**
 * What the readers of a value get, if they all get it through QuantizeLinear and DequantizeLinear. A quantiser drops a
 * Relu or Clip that the quantised range performs, and gives its name to the value before it; only this one is then like
 * the original.
 */
export function dequantisedFormOf(side: Side, wire: Wire): Wire | undefined {
  if (side.isRecord) return side.named(wire.name + DEQUANTISED_SUFFIX).at(0);
  const isOnlyQuantised = wire.readers.every(({ op, reads }) => op === 'QuantizeLinear' && reads[0] === wire);
  if (wire.isOutput || wire.isConstant || wire.node === undefined || !isOnlyQuantised) return undefined;
  return wire.readers
    .flatMap(({ readers }) => readers)
    .find((each) => each.op === 'DequantizeLinear' && side.has(each));
}

/** For the result of QLinearConv and its like, with one stored scale and zero point. */
export async function quantisedProbe(side: Side, wire: Wire): Promise<Probe | undefined> {
  if (wire.isConstant || wire.op.endsWith('QuantizeLinear')) return undefined;
  const stem = wire.name.slice(0, -QUANTISED_SUFFIX.length);
  const parameters: Tensor[] = [];
  for (const suffix of ['_scale', '_zero_point']) {
    const parameter = wire.reads.find(({ name, isConstant }) => isConstant && name === stem + suffix);
    // A saved trace may not have kept it.
    const value = parameter && (await side.value(parameter).catch(() => undefined));
    if (!isTensor(value) || value.data.length !== 1) return undefined;
    parameters.push(value);
  }
  const [scale, zeroPoint] = parameters.map((parameter) => toNumbers(parameter)[0]);
  const range = RANGES[parameters[1].type];
  return range && { wire, quantisation: { scale, zeroPoint, lowest: range[0], highest: range[1] } };
}

/**
 * The original of a quantised value. Here the quantiser drops an activation and keeps the name of the value before it,
 * so a range that begins at zero is all that tells of it.
 */
export function originalProbe(wire: Wire, { quantisation }: Probe): Probe {
  if (!quantisation || quantisation.zeroPoint !== quantisation.lowest) return { wire };
  const { scale, zeroPoint, highest } = quantisation;
  return {
    wire,
    ceiling: Math.abs((highest - zeroPoint) * scale - RELU6_CEILING) < scale / 2 ? RELU6_CEILING : Infinity,
  };
}

/** Whether the wire holds the real numbers as they are. */
export function isPlain({ quantisation, ceiling }: Probe): boolean {
  return !quantisation && ceiling === undefined;
}

export function toRealNumbers({ quantisation, ceiling }: Probe, value: Value): Value {
  if (!isTensor(value)) return value;
  if (ceiling !== undefined)
    return fromNumbers(
      'float32',
      value.dims,
      toNumbers(value).map((real) => Math.max(0, Math.min(ceiling, real))),
    );
  if (!quantisation) return value;
  const { scale, zeroPoint } = quantisation;
  return fromNumbers(
    'float32',
    value.dims,
    toNumbers(value).map((code) => (code - zeroPoint) * scale),
  );
}

/** The engine casts the result to the wire's own type. */
export function fromRealNumbers({ quantisation }: Probe, tensor: Tensor): Tensor {
  if (!quantisation) return tensor;
  const { scale, zeroPoint, lowest, highest } = quantisation;
  const quantise = (real: number) => Math.max(lowest, Math.min(highest, Math.round(real / scale) + zeroPoint));
  return fromNumbers('int32', tensor.dims, toNumbers(tensor).map(quantise));
}
