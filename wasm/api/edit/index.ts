// `onnxlens/edit`: what writes a new model from a loaded one.
export type { WriteOptions, WrittenModel } from './files.ts';
export { simplify } from './simplify/index.ts';
export type * from './simplify/types.ts';
export * from './shrink/index.ts';
export { readSampleFiles } from './sample-files.ts';
