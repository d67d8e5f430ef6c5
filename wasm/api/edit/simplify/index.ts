// Writes a model that computes the same with fewer nodes.
import { OnnxLensError, type Model, type Program } from 'onnxlens';
import { formatCount, formatNames } from 'onnxlens/inspect';
import { checkEntries, checkFlag, checkInteger, checkList, checkOptions, checkText } from '../../checks.ts';
import { checkWriteOptions, encodedSize, lendModel, readModel, writeModel, writtenSize } from '../files.ts';
import { scopesOf } from '../graphs.ts';
import { withProgram, withWritten } from '../programs.ts';
import type { ModelProto } from '../proto/messages.ts';
import { mergeDuplicateWeights } from '../weights.ts';
import { chooseOutputs, declareOutputs, dropUnusedInputs, fixDims, freezeDefaults } from './boundary.ts';
import { checkResults, completeSamples, randomOutputs, runOriginal, type Expectation } from './check.ts';
import { foldConstants, inlineBranches, liftConstantNodes } from './fold.ts';
import { makeNamesUnique, sortNodes } from './normalise.ts';
import { asWritten, inferTypes, isRefusal, type Settings, type Types } from './oracle.ts';
import { prune } from './prune.ts';
import { removeRedundantNodes } from './redundant.ts';
import type { ModelCounts, Simplified, SimplifyOptions } from './types.ts';

/** A round may reveal shapes that the next one folds. Real models need two to four. */
const MOST_ROUNDS = 12;

function checkArguments(options: SimplifyOptions): void {
  const names = ['dims', 'outputs', 'samples', 'check', 'tolerance', 'dialect', 'externalData', 'signal'];
  checkOptions('simplify', options, names);
  checkWriteOptions(options);
  checkFlag('check', options.check);
  checkList('outputs', options.outputs ?? [], checkText);
  checkList('samples', options.samples ?? [], checkEntries);
  const { tolerance = 0 } = options;
  if (typeof tolerance !== 'number' || !(tolerance >= 0))
    throw new OnnxLensError('invalid-input', 'tolerance must be a number, zero or more');
}

function countsOf(proto: ModelProto, bytes: number): ModelCounts {
  const nodes = scopesOf(proto).flatMap(({ graph }) => graph.node);
  const operators = new Map<string, number>();
  for (const { opType } of nodes) operators.set(opType, (operators.get(opType) ?? 0) + 1);
  return { bytes, nodes: nodes.length, operators: Object.fromEntries(operators) };
}

/** Where the original cannot run as a whole, the part of it that the chosen outputs need stands in. */
async function expectationsOf(model: Model, cut: ModelProto, options: SimplifyOptions): Promise<Expectation[]> {
  const feeds = await completeSamples(model.inputs, options);
  const run = (program: Program) => runOriginal(program, feeds, options);
  try {
    if (model.unsupported.length > 0) return await withWritten(lendModel(cut), asWritten(options), run);
    return await withProgram(model, asWritten(options), run);
  } catch (cause) {
    if (!isRefusal(cause) || cause.code !== 'unsupported') throw cause;
    throw new OnnxLensError('unsupported', `${cause.message}. With the check turned off, the rest is simplified`, {
      cause,
    });
  }
}

/** Resolves to the types of the values that are left. */
async function rewrite(proto: ModelProto, settings: Settings, infer: () => Promise<Types>): Promise<Types> {
  const tidy = (types: Types) => {
    liftConstantNodes(proto);
    prune(proto);
    mergeDuplicateWeights(proto);
    const hasChanged = removeRedundantNodes(proto, types);
    prune(proto);
    return hasChanged;
  };
  tidy(new Map());
  for (let round = 1; ; round++) {
    const types = await infer();
    const changes = [await foldConstants(proto, types, settings), await inlineBranches(proto), tidy(types)];
    if (!changes.includes(true) || round === MOST_ROUNDS) return types;
  }
}

/**
 * Folds constants, removes dead and redundant nodes and duplicate weights, fixes sizes and chooses outputs. Then it
 * checks the result against the original.
 */
export async function simplify(model: Model, options: SimplifyOptions = {}): Promise<Simplified> {
  checkArguments(options);
  const { outputs, check = true, dialect, signal, externalData } = options;
  const settings = { dialect, signal };
  const sizes = checkEntries('dims', options.dims ?? {}).map(
    ([name, size]) => [name, checkInteger(`dims.${name}`, size)] as const,
  );
  const proto = await readModel(model);
  if (proto.trainingInfo.length > 0)
    throw new OnnxLensError('unsupported', 'the model has training_info, which relies on weights that would be folded');
  const before = countsOf(proto, encodedSize(proto));
  const notes = new Set<string>();

  fixDims(proto, model.inputs, new Map(sizes));
  if (outputs) chooseOutputs(proto, outputs);
  const frozen = freezeDefaults(proto).length;
  if (frozen > 0) notes.add(`${formatCount(frozen, 'input')} with a stored default can no longer be fed.`);
  makeNamesUnique(proto);
  sortNodes(proto);
  prune(proto);
  const expectations = check ? await expectationsOf(model, proto, options) : undefined;

  const types = await rewrite(proto, settings, () =>
    inferTypes(proto, settings).catch((error: unknown) => {
      if (!isRefusal(error) || error.code !== 'unsupported') throw error;
      notes.add(`No shapes were inferred: ${error.message}`);
      return new Map();
    }),
  );
  declareOutputs(proto, types);
  const untyped = proto.graph.output.filter(({ type }) => !type).map(({ name }) => name);
  if (untyped.length > 0)
    notes.add(`The type of ${formatNames(untyped)} is not known, and other runtimes may ask for it.`);
  const dropped = outputs ? dropUnusedInputs(proto) : [];
  if (dropped.length > 0)
    notes.add(`The outputs do not need ${formatNames(dropped)}, so the new model has no such input.`);

  const written = writeModel(proto, { externalData });
  const random = expectations ? randomOutputs(proto) : [];
  if (random.length > 0) notes.add(`${formatNames(random)} may be random, and went unchecked.`);
  const checked =
    expectations &&
    (await withWritten(written, asWritten(settings), (program) =>
      checkResults(program, expectations, random, options),
    ));
  const after = countsOf(proto, writtenSize(written));
  return { ...written, report: { before, after, check: checked ?? null, notes: [...notes] } };
}
