import type { Dialect, Value } from 'onnxlens';
import type { WriteOptions, WrittenModel } from '../files.ts';

export interface SimplifyOptions extends WriteOptions {
  /** Sizes to fix, by the symbol's name or, for a dimension without one, as `input[axis]`. */
  dims?: Record<string, number>;
  /** Values of the main graph to give in place of the model's outputs. Inputs that they do not need are dropped. */
  outputs?: readonly string[];
  /** The feeds on which the result is checked, one run each. Inputs that are missing are generated. */
  samples?: readonly Record<string, Value>[];
  /** False skips the check, so that a model which onnxlens cannot run is simplified as far as it can be. */
  check?: boolean;
  /** The largest relative error that the check allows. */
  tolerance?: number;
  dialect?: Dialect;
  signal?: AbortSignal;
}

/** Subgraphs count too. */
export interface ModelCounts {
  bytes: number;
  nodes: number;
  /** Nodes by operator type. */
  operators: Record<string, number>;
}

export interface SimplifyCheck {
  samples: number;
  /** The largest relative error of any output on any sample. */
  error: number;
}

export interface SimplifyReport {
  before: ModelCounts;
  after: ModelCounts;
  /** Null if it was skipped. */
  check: SimplifyCheck | null;
  /** Sentences to show. */
  notes: string[];
}

export interface Simplified extends WrittenModel {
  report: SimplifyReport;
}
