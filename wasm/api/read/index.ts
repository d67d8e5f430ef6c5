// `onnxlens/read`: a model with its files, inputs from texts, pictures, sounds and tables, and outputs as answers.
export { ANSWER_KINDS, readAnswers } from './answers/index.ts';
export { predictionsToCsv } from './answers/predictions.ts';
export type * from './answers/types.ts';
export { cacheDims } from './cache-dims.ts';
export { readLabels } from './opening/labels.ts';
export { companionNames, type ModelFiles } from './opening/model-files.ts';
export * from './opening/open.ts';
export type { Variant } from './opening/store.ts';
export { readItems, readSample, readSamples } from './sample.ts';
export { runSample } from './sound/windows.ts';
export type * from './types.ts';
