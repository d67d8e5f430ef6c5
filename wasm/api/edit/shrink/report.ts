import { formatCount, formatNames } from 'onnxlens/inspect';
import { encodedSize, lendModel, type WrittenModel } from '../files.ts';
import { changesWeight } from './rewrite.ts';
import { openingOf, type Choice, type Findings } from './study.ts';
import { timeRun } from './timing.ts';
import type { CurvePoint, ShrinkReport, WeightReport } from './types.ts';
import { nameOf, readersOf } from './weights.ts';

const BITS = { float32: 32, float16: 16, int8: 8, int4: 4 };
const FEW_HELD_OUT = 4;
const FEW_GROUPS = 6;

/** A written model, and what running it showed. */
export interface Trial extends CurvePoint {
  plan: Choice[];
  written: WrittenModel;
  /** For each output. */
  errors: number[];
  bound: number;
  /** What its budget has to say. */
  notes: string[];
}

export function percent(error: number): string {
  return `${String(Number((100 * error).toPrecision(3)))}%`;
}

export function megabytes(bytes: number): string {
  return `${String(Number((bytes / 1e6).toPrecision(4)))} MB`;
}

export function describeResult({ bytes, error }: CurvePoint): string {
  return `${megabytes(bytes)} with an error of ${percent(error)}`;
}

function describeWeight({ weight, precision, bytes }: Choice): WeightReport {
  const [name, ...tied] = weight.copies.map((copy) => copy.name);
  const readers = readersOf(weight);
  const [nodes, outputs] = [readers.map(nameOf), readers.map(({ output }) => output[0])];
  return { name, tied, nodes, outputs, elements: weight.rows * weight.depth, precision, bits: BITS[precision], bytes };
}

function noteOnSamples({ samples: { generated, heldOut }, isNarrow, ...findings }: Findings): string | undefined {
  if (generated) return 'The inputs were generated, so the error means little. Give real samples.';
  if (heldOut === 0) return 'With one sample none could be held out, so the error on others will be larger.';
  if (isNarrow) return 'The samples are much alike, so the error on other inputs may be larger. Give more varied ones.';
  if (heldOut < FEW_HELD_OUT)
    return `The error is that of only ${formatCount(heldOut, 'sample')}. About 64 in all give a steady figure.`;
  const cases = [...findings.tuning, ...findings.heldOut];
  const groups = new Set(cases.map(({ group }) => group)).size;
  if (groups >= Math.min(FEW_GROUPS, cases.length)) return undefined;
  return `Alike samples count as one, and that left only ${String(groups)} to measure on. More varied samples give a closer bound, and a smaller file for a tolerance.`;
}

function notesOn(findings: Findings, plan: Choice[]): string[] {
  const notes = [noteOnSamples(findings) ?? []].flat();
  const unreached = plan.filter(({ isUnreached }) => isUnreached).map(({ weight }) => weight.copies[0].name);
  if (unreached.length > 0)
    notes.push(
      `The samples may not reach ${formatNames(unreached)}, so these keep 8 bits or more, at an unknown cost.`,
    );
  const inputs = plan.filter(changesWeight).flatMap(({ weight }) => weight.copies.filter(({ isInput }) => isInput));
  if (inputs.length > 0)
    notes.push(`The graph listed ${formatCount(inputs.length, 'weight')} among its inputs, and no longer does.`);
  return notes;
}

export async function reportOf(findings: Findings, trial: Trial, signal?: AbortSignal): Promise<ShrinkReport> {
  const { proto, outputs, heldOut, samples, options } = findings;
  const { plan, written, bytes, error, errors, bound, notes } = trial;
  const time = (model: WrittenModel) => timeRun(model, heldOut[0].feeds, openingOf(options, signal));
  return {
    error,
    bound,
    outputs: outputs.map((name, index) => ({ name, error: errors[index] })),
    before: { bytes: encodedSize(proto), ms: await time(lendModel(proto)) },
    after: { bytes, ms: await time(written) },
    samples,
    weights: plan.map(describeWeight),
    notes: [...notesOn(findings, plan), ...notes],
  };
}
