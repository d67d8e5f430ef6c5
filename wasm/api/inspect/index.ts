// `onnxlens/inspect`: what the page and the command line share.
export { compare } from './compare.ts';
export * from './compare-run.ts';
export { describeCulprit } from './comparing/blame.ts';
export { compareValues } from './comparing/difference.ts';
export { DEFAULT_TOLERANCE, withTolerance } from './comparing/judgement.ts';
export type {
  CompareOptions,
  Comparison,
  Culprit,
  Difference,
  NodeError,
  TraceValues,
  ValueComparison,
} from './comparing/types.ts';
export { ROUNDING_ERROR } from './comparing/types.ts';
export { cutNodes } from './cut.ts';
export { coordinatesOf, elementCount, isElementType, isFloat, isTensor, tensorsIn, toNumbers } from './values.ts';
export { toCsv, traceToChromeJson, traceToCsv } from './export.ts';
export * from './file-kinds.ts';
export { fitToInput, parseInput, sameInputs } from './fit.ts';
export * from './format.ts';
export { completeInputs, defaultDims, dimsOfValues, resolveDims } from './generate.ts';
export { graphsIn, iterationCounts, nodesIn } from './graphs.ts';
export { definingGraph, graphOfNode, runsOfGraphs, valueAtStep, valueKey } from './identity.ts';
export type { TestRules } from './mismatch.ts';
export * from './model-files.ts';
export * from './named-file.ts';
export { readNpy, readNpz, writeNpy } from './npy.ts';
export { pace } from './pace.ts';
export * from './references.ts';
export * from './roles.ts';
export * from './statistics.ts';
export * from './trace-file.ts';
export type { Stage, TraceDescription } from './trace-header.ts';
export * from './trace-notes.ts';
export { parseNumbers } from './typed-numbers.ts';
export * from './value-files.ts';
export * from './verdict.ts';
export { readZip, zipFolder } from './zip.ts';
