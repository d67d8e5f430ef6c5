import type { TraceStep, Value } from '../../types.ts';
import type { Verdict } from '../verdict.ts';

/** What a live trace and a saved one have in common. */
export interface TraceValues {
  readonly steps: readonly TraceStep[];
  value(name: string, options?: { graph?: string; iteration?: number }): Promise<Value>;
  /** Where it is missing, every value can be had. */
  has?(name: string, options?: { graph?: string; iteration?: number }): boolean;
}

export interface CompareOptions {
  /** The largest `relativeError` that counts as agreement. The default is 0.001. */
  tolerance?: number;
  signal?: AbortSignal;
  onProgress?: (progress: { done: number; total: number }) => void;
}

export interface Difference {
  /** The largest absolute difference; infinite where only one side is NaN or infinite, or the shapes differ. */
  maxError: number;
  /** `maxError` over the largest finite magnitude in the reference. */
  relativeError: number;
  /** Over the elements that are finite on both sides; null if the values cannot be lined up. */
  cosine: number | null;
  /** Why the error is infinite. */
  mismatch?: string;
}

/** The error that a value has gathered from all that came before it. */
export interface ValueComparison extends Difference {
  name: string;
  /** `Input` or `Constant` for a value that no step made. */
  op: string;
  sources: string[];
  graph?: string;
  iteration?: number;
  /** Its place in the trace's `steps`. */
  step: number | null;
  /** The reference's name for it, if that is another. */
  reference?: string;
  /** The output of the DequantizeLinear that was read in its place. */
  through?: string;
  /** Of several data sets, the one in which it differs most. */
  dataSet?: string;
  /** Whether it is past the tolerance or, under a verdict, fails the test. */
  past: boolean;
}

export interface Culprit {
  /** The node's id. */
  name: string;
  op: string;
  /** That node, then the others since the last values that the reference has, which share the blame. */
  sources: string[];
  /** The value at which the error was measured. */
  value: string;
  /** The reference's name for that value, if it is another, such as a PyTorch module's. */
  reference?: string;
  graph?: string;
  /** How many of `sources` compute: those that only quantise, convert or make constants are not counted. */
  suspects: number;
}

/** What a node does wrong when its inputs are the reference's. Both figures are relative RMS errors. */
export interface NodeError extends Culprit {
  ownError: number;
  /** How far that error alone moves the outputs; null where it could not be tried. */
  harm: number | null;
  /** Whether the figures were inferred, and not measured for this node alone. */
  estimated: boolean;
  mismatch?: string;
}

export interface Comparison {
  tolerance: number;
  /** By the verdict if there is one, or else whether every value is within the tolerance. */
  passed: boolean;
  /** What `onnxlens test` says, for a backend-test folder when no tolerance was given. */
  verdict: Verdict | null;
  /** The node that does the outputs most harm; null if the comparison passes, or no node harms them. */
  culprit: Culprit | null;
  /** The nodes that have an error of their own, the most harmful first. */
  nodes: NodeError[];
  /** Every value that both sides have, in the order the trace made them. */
  values: ValueComparison[];
  /** The first value past the tolerance. */
  first: ValueComparison | null;
  /** The value with the largest relative error; null if all are equal. */
  worst: ValueComparison | null;
  /** Of those that differ, the one with the lowest cosine, which a few outliers hardly move. */
  leastSimilar: ValueComparison | null;
  /** Names of the trace's values that the reference lacks. */
  unmatched: string[];
  /** Names of the reference's values that matched nothing, and so were not checked. */
  unused: string[];
  /** The model's outputs. */
  outputs: string[];
  /** Sentences on what limits this comparison. */
  notes: string[];
}

/** What was measured, before any tolerance judges it. */
export interface Findings extends Pick<Comparison, 'nodes' | 'unmatched' | 'unused' | 'outputs' | 'notes'> {
  values: Omit<ValueComparison, 'past'>[];
}

/** A relative error that float32 rounding alone can reach. */
export const ROUNDING_ERROR = 1e-5;
