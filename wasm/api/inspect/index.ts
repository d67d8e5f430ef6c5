// `onnxlens/inspect`: what the page and the command line share.
export { compare, compareValues, DEFAULT_TOLERANCE, withTolerance } from './compare.ts';
export type { CompareOptions, Comparison, Difference, TraceValues, ValueComparison } from './compare.ts';
export { cutNodes } from './cut.ts';
export { coordinatesOf, elementCount, isElementType, isFloat, isTensor, tensorsIn, toNumbers } from './values.ts';
export { traceToChromeJson, traceToCsv } from './export.ts';
export { fitToInput, parseInput, sameInputs } from './fit.ts';
export * from './format.ts';
export { completeInputs, defaultDims, dimsOfValues, resolveDims } from './generate.ts';
export { graphsIn, iterationCounts, nodesIn } from './graphs.ts';
export { readNpy, readNpz, writeNpy } from './npy.ts';
export { pace } from './pace.ts';
export * from './statistics.ts';
export * from './trace-file.ts';
export type { Stage, TraceDescription } from './trace-header.ts';
export { parseNumbers } from './typed-numbers.ts';
export * from './value-files.ts';
export { readZip, zipFolder } from './zip.ts';
