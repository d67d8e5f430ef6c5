// Which of a run's values go into a trace file first.
import type { Trace } from '../index.ts';
import type { Graph, TraceStep, TypeInfo, ValueId } from '../types.ts';
import { graphsIn, nodesIn } from './graphs.ts';
import { runsOfGraphs, valueAtStep, valueKey } from './identity.ts';
import { elementCount } from './values.ts';

/** A long Loop makes more small values than the budget of bytes would ever stop. */
const KEPT_ITERATIONS = 1000;

interface Candidate extends ValueId {
  /** An estimate, which is 0 where the size is unknown. */
  bytes: number;
  /** Too far into a Loop to be kept. */
  isLate?: boolean;
}

function estimateBytes({ type, dims }: TypeInfo): number {
  const bits = Number(/\d+/.exec(type)?.[0] ?? 8);
  return (elementCount((dims ?? []).map(Number)) * bits) / 8 || 0;
}

function resultsOf({ outputs, iteration }: TraceStep): Candidate[] {
  return outputs.map((output) => ({ name: output.name, graph: output.graph, iteration, bytes: estimateBytes(output) }));
}

/** The operands and results of a step at fault. */
function suspectsOf(onnx: Graph, steps: readonly TraceStep[], step: TraceStep, known: Candidate[]): Candidate[] {
  const sizes = new Map(known.map((candidate) => [valueKey(candidate), candidate.bytes]));
  const operands = nodesIn(onnx)
    .filter(({ id }) => step.sources.includes(id))
    .flatMap(({ inputs }) => inputs.filter((name) => name !== null))
    .map((name) => valueAtStep(onnx, steps, step, name));
  // A fused trace may not have seen an operand. It is likely to be as large as the result.
  const guess = step.outputBytes ?? 0;
  return [...operands.map((id) => ({ ...id, bytes: sizes.get(valueKey(id)) ?? guess })), ...resultsOf(step)];
}

/** Most useful first: what the first NaN or overflow was made from, then values as they were computed, then weights. */
export function valuesToKeep(onnx: Graph, { steps, firstNaN, firstOverflow }: Trace): Candidate[] {
  const runs = runsOfGraphs(steps);
  const carried = graphsIn(onnx).flatMap(({ id: graph = '', inputs }) =>
    inputs.flatMap((name) =>
      Array.from({ length: runs.get(graph) ?? 0 }, (_, iteration) => ({ name, graph, iteration, bytes: 0 })),
    ),
  );
  const weights = graphsIn(onnx).flatMap(({ id: graph, values }) =>
    values.filter(({ constant }) => constant).map((value) => ({ name: value.id, graph, bytes: estimateBytes(value) })),
  );
  const faults = [firstNaN, firstOverflow].filter((step) => step !== null);
  const isLate = ({ iteration = 0 }: ValueId) =>
    iteration >= KEPT_ITERATIONS && !faults.some((step) => step.iteration === iteration);
  const all = [...steps.flatMap(resultsOf), ...carried, ...weights].map((candidate: Candidate) => ({
    ...candidate,
    isLate: isLate(candidate),
  }));
  const ordered = new Map<string, Candidate>();
  for (const candidate of [...faults.flatMap((step) => suspectsOf(onnx, steps, step, all)), ...all]) {
    const key = valueKey(candidate);
    if (candidate.name && !ordered.has(key)) ordered.set(key, candidate);
  }
  return [...ordered.values()];
}
