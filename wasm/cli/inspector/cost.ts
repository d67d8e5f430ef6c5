// What one run of a model costs, for `info` and `bench`.
import { engineInfo, type Program, type TraceCost, type Value } from 'onnxlens';
import { formatBytes, formatLarge } from 'onnxlens/inspect';

export interface RunCost extends TraceCost {
  /** The packed weights, with the most that the run holds at once. */
  peakBytes: number;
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

export function costRows({ multiplyAdds, weightBytes, outputBytes, peakBytes }: RunCost): string[][] {
  return [
    ['Multiply-adds', formatLarge(multiplyAdds)],
    ['Weights read', formatBytes(weightBytes)],
    ['Outputs of all nodes', formatBytes(outputBytes)],
    ['Peak memory', formatBytes(peakBytes)],
  ];
}
