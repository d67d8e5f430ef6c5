// Runs the new model beside the original.
import { OnnxLensError, type Program, type Value } from 'onnxlens';
import { compareValues, completeInputs, formatNames } from 'onnxlens/inspect';
import { namesReadBy } from '../graphs.ts';
import { isStandard } from '../nodes.ts';
import type { ModelProto } from '../proto/messages.ts';
import { messagesIn } from '../proto/schema.ts';
import { isRefusal } from './oracle.ts';
import type { SimplifyCheck, SimplifyOptions } from './types.ts';
import { mayDrawRandomly } from './usage.ts';

const DEFAULT_TOLERANCE = 1e-4;

/** Feeds, and what the original makes of them. */
export interface Expectation {
  feeds: Record<string, Value>;
  outputs: Record<string, Value>;
}

/** The outputs that may change from run to run. */
export function randomOutputs(proto: ModelProto): string[] {
  const functionsDraw = proto.functions.some((each) => messagesIn('function', each, 'node').some(mayDrawRandomly));
  const random = new Set<string>();
  for (const node of proto.graph.node) {
    const draws = messagesIn('node', node, 'node').some(
      (each) => mayDrawRandomly(each) || (functionsDraw && !isStandard(each)),
    );
    if (draws || namesReadBy(node).some((name) => random.has(name))) for (const name of node.output) random.add(name);
  }
  return proto.graph.output.map(({ name }) => name).filter((name) => random.has(name));
}

function feedsFor(program: Program, feeds: Record<string, Value>): Record<string, Value> {
  return Object.fromEntries(program.inputs.map(({ name }) => [name, feeds[name]]));
}

export async function runOriginal(
  program: Program,
  allFeeds: readonly Record<string, Value>[],
  { outputs, samples, signal }: SimplifyOptions,
): Promise<Expectation[]> {
  const expectations = [];
  for (const [index, feeds] of allFeeds.entries()) {
    try {
      expectations.push({ feeds, outputs: await program.run<Value>(feedsFor(program, feeds), { outputs, signal }) });
    } catch (cause) {
      if (!isRefusal(cause)) throw cause;
      const inputs = samples?.length ? `sample ${String(index + 1)}` : 'generated inputs';
      const message = `the original fails on ${inputs}, so nothing can be checked: ${cause.message}`;
      throw new OnnxLensError(cause.code, `${message}. Give inputs that suit it, or turn the check off`, {
        cause,
        node: cause.node,
      });
    }
  }
  return expectations;
}

export async function completeSamples(
  inputs: Program['inputs'],
  { samples = [], dims }: SimplifyOptions,
): Promise<Record<string, Value>[]> {
  const names = inputs.map(({ name }) => name);
  const stray = samples.flatMap(Object.keys).find((name) => !names.includes(name));
  if (stray !== undefined)
    throw new OnnxLensError(
      'invalid-input',
      `a sample has ${formatNames([stray])}, but the inputs are ${formatNames(names)}`,
    );
  return Promise.all((samples.length > 0 ? samples : [{}]).map((given) => completeInputs(inputs, given, dims)));
}

/** Fails if an output differs. Those in `skipped` are computed but not compared. */
export async function checkResults(
  program: Program,
  expectations: readonly Expectation[],
  skipped: readonly string[],
  { tolerance = DEFAULT_TOLERANCE, signal }: SimplifyOptions,
): Promise<SimplifyCheck> {
  let error = 0;
  for (const { feeds, outputs } of expectations) {
    const actual = await program.run<Value>(feedsFor(program, feeds), { signal });
    for (const name of Object.keys(outputs).filter((each) => !skipped.includes(each))) {
      const { relativeError, mismatch } = await compareValues(actual[name], outputs[name], signal);
      error = Math.max(error, relativeError);
      if (!mismatch && relativeError <= tolerance) continue;
      const how = mismatch ?? `its relative error is ${relativeError.toPrecision(2)}, over ${String(tolerance)}`;
      throw new OnnxLensError(
        'limit',
        `the simplified model's output ${formatNames([name])} differs from the original's: ${how}`,
      );
    }
  }
  return { samples: expectations.length, error };
}
