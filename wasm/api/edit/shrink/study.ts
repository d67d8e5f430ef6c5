// Measures what each way of storing each weight costs the outputs.
import { OnnxLensError, type Model, type Program } from 'onnxlens';
import { lendModel, readModel } from '../files.ts';
import { opsetOf } from '../nodes.ts';
import { withProgram, withWritten, type Opening } from '../programs.ts';
import type { ModelProto } from '../proto/messages.ts';
import { Arithmetic } from './arithmetic.ts';
import type { Priced } from './frontier.ts';
import { layersOf } from './layer-inputs.ts';
import { measure, runCase, WORST_ERROR, type Case } from './measure.ts';
import { observe } from './observe.ts';
import { readsBlocks, rewrite, type Storage } from './rewrite.ts';
import { LARGEST_FLOAT16, roundWeight, type Rounded } from './round.ts';
import {
  affordableCount,
  generateSamples,
  labelSamples,
  splitSamples,
  withSample,
  type GroupedSample,
} from './samples.ts';
import { survey } from './survey.ts';
import type { Feeds, ShrinkReport, StudyOptions, Watching } from './types.ts';
import { findWeights, weightsNamed, type Weight } from './weights.ts';

const MOST_PROBING_SAMPLES = 8;
// Above this the outputs no longer answer in proportion, so the next precision is measured instead of inferred.
const LARGEST_PROPORTIONAL_ERROR = 0.25;
// Float16 has three more bits than int8, and a scale for each element.
const FLOAT16_COST_OVER_INT8 = 1 / 400;
// Labels may not move at all in a probe. This much cost still makes more bits the better choice.
const LEAST_COST = 1e-12;
// About what the nodes and names that come with a weight take.
const OVERHEAD_BYTES = { float: 150, blocks: 200, decoded: 450 };

export interface Choice extends Storage, Priced {
  /** The weight is in a subgraph and its rounding moved no output, so the samples may never have run it. */
  isUnreached: boolean;
}

export interface Findings {
  proto: ModelProto;
  outputs: string[];
  /** For each weight, its own precision and then ever fewer bits. */
  menus: Choice[][];
  tuning: Case[];
  heldOut: Case[];
  samples: ShrinkReport['samples'];
  /** The samples are so alike that those which measure resemble those which were fitted. */
  isNarrow: boolean;
  options: StudyOptions;
}

export function openingOf({ dialect, threads }: StudyOptions, signal?: AbortSignal): Opening {
  return { dialect, threads, signal };
}

/** Runs the original: every use of it is here, so that its memory is free while the others run. */
async function fit(program: Program, weights: Weight[], samples: readonly Feeds[], { signal, onProgress }: Watching) {
  const layers = weights.flatMap(layersOf);
  const { groups, isNarrow, multiplyAdds } = await survey(program, layers, labelSamples(samples), {
    signal,
    onProgress,
  });
  const { fitting, tuning, heldOut } = splitSamples(groups);
  const fitted = layers.length > 0 ? fitting.slice(0, affordableCount(multiplyAdds, 4)) : [];
  const arithmetic = await Arithmetic.start();
  const covariances = await observe(arithmetic, program, layers, fitted, { signal, onProgress });
  const rounded: Rounded[][] = [];
  for (const weight of weights) {
    onProgress?.({ stage: 'rounding', done: rounded.length, total: weights.length });
    rounded.push(await roundWeight(arithmetic, weight, covariances.get(weight), signal));
  }
  const runAll = async (some: readonly GroupedSample[]) => {
    const cases = [];
    for (const sample of some) cases.push(await withSample(sample, () => runCase(program, sample, signal)));
    return cases;
  };
  // Tuning runs several plans.
  const tuningCases = await runAll(tuning.slice(0, affordableCount(4 * multiplyAdds, 3)));
  return {
    rounded,
    multiplyAdds,
    isNarrow,
    fitted: fitted.length,
    tuning: tuningCases,
    heldOut: await runAll(heldOut),
  };
}

function bytesOf({ weight, precision, rounded }: Storage, standard: boolean): number {
  const { rows, depth, copies, type } = weight;
  if (!rounded)
    return rows * depth * (precision === 'float16' ? 2 : 4) + (precision === type ? 0 : OVERHEAD_BYTES.float);
  const isDecoded = standard || copies.some((copy) => copy.uses.some((use) => !readsBlocks(use, copy, rounded)));
  return rounded.quantized.byteLength + rounded.scales.byteLength + OVERHEAD_BYTES[isDecoded ? 'decoded' : 'blocks'];
}

/** Runs the fewest bits, and scales that cost to the others by their errors in the layer itself. */
async function menuOf(
  weight: Weight,
  roundings: Rounded[],
  standard: boolean,
  probe: (storage: Storage) => Promise<number[]>,
): Promise<Choice[]> {
  const menu: Choice[] = [];
  const isInSubgraph = weight.copies.some(({ uses }) => uses.some(({ scope }) => scope.parent));
  let isUnreached = false;
  const offer = (storage: Storage, costs: number[]) => {
    menu.unshift({ ...storage, bytes: bytesOf(storage, standard), costs, isUnreached });
  };
  let coarser: { costs: number[]; loss: number } | undefined;
  for (const rounded of roundings.toReversed()) {
    const storage: Storage = { weight, precision: rounded.bits === 8 ? 'int8' : 'int4', rounded };
    const ratio = coarser && coarser.loss > 0 ? rounded.loss / coarser.loss : undefined;
    const costs =
      ratio !== undefined && coarser?.costs.every((cost) => cost < LARGEST_PROPORTIONAL_ERROR ** 2)
        ? coarser.costs.map((cost) => cost * ratio)
        : (await probe(storage)).map((error) => error ** 2 + LEAST_COST);
    isUnreached ||= isInSubgraph && rounded.loss > 0 && costs.every((cost) => cost === LEAST_COST);
    if (!isUnreached || rounded.bits === 8) offer(storage, costs);
    coarser = { costs, loss: rounded.loss };
  }
  const isSingle = weight.type === 'float32';
  if (isSingle && coarser && weight.peak <= LARGEST_FLOAT16)
    offer(
      { weight, precision: 'float16' },
      coarser.costs.map((cost) => cost * FLOAT16_COST_OVER_INT8),
    );
  offer({ weight, precision: isSingle ? 'float32' : 'float16' }, []);
  return menu;
}

export async function study(model: Model, options: StudyOptions, keepFloat: readonly string[] = []): Promise<Findings> {
  const { signal, onProgress, standard = false } = options;
  const proto = await readModel(model);
  const weights = await findWeights(proto, signal);
  if (weights.length === 0)
    throw new OnnxLensError(
      'unsupported',
      'the model has no matrix of 512 or more float32 or float16 weights to shrink',
    );
  if ((opsetOf(proto) ?? 0) < 7)
    throw new OnnxLensError('unsupported', "shrinking needs opset 7 or later; onnx's version_converter can raise it");
  // A misspelt name is refused before the work.
  weightsNamed(weights, keepFloat);

  const given = options.samples ?? [];
  const samples = given.length > 0 ? given : await generateSamples(model.inputs);
  const opening = openingOf(options, signal);
  const { rounded, multiplyAdds, isNarrow, fitted, tuning, heldOut } = await withProgram(model, opening, (program) =>
    fit(program, weights, samples, options),
  );
  const outputs = model.outputs.map(({ name }) => name);
  const probing = tuning.slice(0, Math.min(MOST_PROBING_SAMPLES, affordableCount(multiplyAdds * weights.length, 1)));
  const probe = async (storage: Storage) => {
    const lent = lendModel(await rewrite(proto, [storage], standard));
    try {
      return (await withWritten(lent, opening, (program) => measure(program, probing, signal))).errors;
    } catch (error) {
      // A table of floats may hold sizes or indices, which an operator refuses once they are rounded.
      if (error instanceof OnnxLensError && error.code === 'invalid-input') return outputs.map(() => WORST_ERROR);
      throw error;
    }
  };
  const menus: Choice[][] = [];
  for (const [done, weight] of weights.entries()) {
    onProgress?.({ stage: 'measuring', done, total: weights.length });
    menus.push(await menuOf(weight, rounded[done], standard, probe));
  }
  const counts = {
    fitted,
    tuned: tuning.length,
    heldOut: samples.length > 1 ? heldOut.length : 0,
    generated: given.length === 0,
  };
  return { proto, outputs, menus, tuning, heldOut, samples: counts, isNarrow, options };
}
