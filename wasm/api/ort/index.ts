// Stands in for onnxruntime-web and onnxruntime-common.
import * as ort from './common.ts';

export * from './common.ts';
export default ort;
