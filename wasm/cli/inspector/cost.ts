// What one run of a model costs, for `info` and `bench`.
import { engineInfo, OnnxLensError, type Program, type TraceCost, type Value } from 'onnxlens';
import { formatBytes, formatLarge } from 'onnxlens/inspect';
import { note } from '../terminal.ts';

export interface RunCost extends TraceCost {
  /** The packed weights, with the most that the run holds at once. */
  peakBytes: number;
}

export interface Measured {
  cost: RunCost | null;
  costError?: string;
}

/** The cost is an extra, so a failure to measure it is reported and does not end the command. */
export async function costOrReason(measure: () => Promise<RunCost>): Promise<Measured> {
  try {
    return { cost: await measure() };
  } catch (error) {
    if (!(error instanceof OnnxLensError)) throw error;
    return { cost: null, costError: error.code === 'aborted' ? 'it took too long' : error.message };
  }
}

/** The totals of the rows that `onnxlens trace` shows. The program must be the only thing that the engine holds. */
export async function measureCost(
  program: Program,
  inputs: Record<string, Value>,
  signal?: AbortSignal,
): Promise<RunCost> {
  const { allocatedBytes } = await engineInfo();
  const totalsOf = async (fused: boolean) => {
    const trace = await program.trace(inputs, { fused, warm: false, signal });
    trace.dispose();
    return trace.totals;
  };
  // Memory is that of what `run` executes; the rest is counted by ONNX node.
  const peakBytes = allocatedBytes + (await totalsOf(true)).peakBytes;
  return { ...(await totalsOf(false)), peakBytes };
}

/** Without a cost there are no rows, and the reason goes to standard error. */
export function costRows({ cost, costError }: Measured): string[][] {
  if (costError) note(`The cost of a run could not be measured: ${costError}`);
  if (!cost) return [];
  const { multiplyAdds, weightBytes, outputBytes, peakBytes } = cost;
  return [
    ['Multiply-adds', formatLarge(multiplyAdds)],
    ['Weights read', formatBytes(weightBytes)],
    ['Outputs of all nodes', formatBytes(outputBytes)],
    ['Peak memory', formatBytes(peakBytes)],
  ];
}
