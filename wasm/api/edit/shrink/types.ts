import type { Dialect, Value } from 'onnxlens';
import type { WriteOptions, WrittenModel } from '../files.ts';

export type Precision = 'float32' | 'float16' | 'int8' | 'int4';
export type Feeds = Record<string, Value>;

export interface ShrinkProgress {
  stage: 'observing' | 'rounding' | 'measuring' | 'choosing' | 'checking';
  /** Within the stage. */
  done: number;
  total: number;
}

export interface Watching {
  signal?: AbortSignal;
  onProgress?: (progress: ShrinkProgress) => void;
}

export interface StudyOptions extends Watching {
  /** The feeds of one run each. Without any, inputs are generated. */
  samples?: readonly Feeds[];
  /** Keeps to ONNX's own operators. */
  standard?: boolean;
  dialect?: Dialect;
  threads?: number;
}

/** Exactly one of `tolerance` and `size`. */
export interface Budget extends Watching, WriteOptions {
  /** The largest error, such as 0.02. */
  tolerance?: number;
  /** The largest file, in MB of a million bytes. */
  size?: number;
  /** Weights to leave as they are, by their own names or those of nodes that read them. */
  keepFloat?: readonly string[];
}

export type ShrinkOptions = StudyOptions & Budget;

export interface WeightReport {
  name: string;
  /** Other weights with the same numbers, which are stored with it. */
  tied: string[];
  /** The nodes that read it: each one's name, or else its first output's. */
  nodes: string[];
  /** The first output of each of those nodes. */
  outputs: string[];
  elements: number;
  precision: Precision;
  bits: number;
  bytes: number;
}

export interface CurvePoint {
  /** Both are estimates. `write({ size: bytes / 1e6 })` gives the measured figures. */
  bytes: number;
  error: number;
}

export interface ShrinkReport {
  /** The worst output's error, averaged over the samples that were held out. */
  error: number;
  /** What the error on other inputs of the same kind stays under, with 97.5% confidence. A tolerance limits this. */
  bound: number;
  outputs: { name: string; error: number }[];
  /** `ms` is the quickest of some runs on one of those samples. */
  before: { bytes: number; ms: number };
  after: { bytes: number; ms: number };
  samples: { fitted: number; tuned: number; heldOut: number; generated: boolean };
  weights: WeightReport[];
  /** Sentences to show. */
  notes: string[];
}

export interface Shrunk extends WrittenModel {
  report: ShrinkReport;
}

/** What the rounding of each weight costs. It holds nothing in the engine, so there is nothing to dispose of. */
export interface ShrinkStudy {
  /** From the smallest model to the most accurate. It runs nothing. */
  curve(keepFloat?: readonly string[]): CurvePoint[];
  /** Writes a model and measures it. */
  write(budget: Budget): Promise<Shrunk>;
}
