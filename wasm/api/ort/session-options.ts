// What onnxruntime's session options mean for the engine. One that would change the answer is honoured or refused.
import { checkChoice, checkEntries, checkInteger, checkList, checkText } from '../checks.ts';
import { OnnxLensError } from '../errors.ts';
import type { Model } from '../model.ts';
import type { ConvertOptions, Graph, ModelSource } from '../types.ts';
import { warnOnce } from '../warn-once.ts';
import { env, logLevels } from './env.ts';
import type { InferenceSession } from './session.ts';

type Options = InferenceSession.SessionOptions;

export type FileUrlOrPath = string;
export type FileBlob = Blob;
export type FileData = Uint8Array | ArrayBufferLike;
export type FileType = FileUrlOrPath | FileBlob | FileData;
export interface ExternalDataFileDescription {
  /** The location that the model names. */
  path: string;
  data: FileType | ModelSource;
}
export type ExternalDataFileType = ExternalDataFileDescription | FileUrlOrPath;
export interface OnnxModelOptions {
  externalData?: readonly ExternalDataFileType[];
}

export function providerNames({ executionProviders }: Options): string[] {
  return checkList('executionProviders', executionProviders ?? [], (what, provider) =>
    checkText(what, typeof provider === 'object' && provider ? (provider as { name?: unknown }).name : provider),
  );
}

/** `extra` may nest its keys or join them with dots. Undefined for an entry that is unset or off. */
function extraEntry({ extra = {} }: Options, area: string, name: string): unknown {
  const value = extra[`${area}.${name}`] ?? (Object(extra[area]) as Record<string, unknown>)[name];
  return [0, '0', '', false, null].includes(value as null) ? undefined : value;
}

function unsupported(option: string, remedy: string): OnnxLensError {
  return new OnnxLensError('unsupported', `the session option ${option} is not supported; ${remedy}`);
}

export function checkSessionOptions(options: Options): void {
  const levels = ['disabled', 'basic', 'extended', 'layout', 'all'];
  checkChoice('graphOptimizationLevel', options.graphOptimizationLevel ?? 'all', levels);
  checkChoice('executionMode', options.executionMode ?? 'sequential', ['sequential', 'parallel']);
  checkChoice('logSeverityLevel', options.logSeverityLevel ?? 2, [...logLevels.keys()]);
  if (options.epContextDataRead) throw unsupported('epContextDataRead', 'load the model that was compiled from');
  const folderOption = 'model_external_initializers_file_folder_path';
  if (extraEntry(options, 'session', folderOption))
    throw unsupported(`extra.session.${folderOption}`, 'name the files in externalData');
  if (options.optimizedModelFilePath) warnOnce('optimizedModelFilePath has no effect: no file is written.');
}

export function externalDataOf({ externalData }: Options): Record<string, ModelSource> {
  const files = checkList('externalData', externalData ?? [], (what, file) => {
    const { path, data } =
      typeof file === 'string' ? { path: file, data: file } : (Object(file) as Record<string, unknown>);
    return [checkText(`${what}.path`, path), data as ModelSource] as const;
  });
  return Object.fromEntries(files);
}

const hasGelu = (graph: Graph): boolean =>
  graph.nodes.some(({ op, regions }) => ['Erf', 'Gelu', 'BiasGelu'].includes(op) || regions.some(hasGelu));

export async function convertOptionsOf(options: Options, model: Model): Promise<ConvertOptions> {
  if (extraEntry(options, 'optimization', 'enable_gelu_approximation') && hasGelu(await model.graph()))
    throw unsupported('extra.optimization.enable_gelu_approximation', 'leave it out to get the exact function');
  // An override of a symbol that the model lacks is no error in onnxruntime.
  const symbols = model.inputs.flatMap(({ dims }) => dims ?? []);
  const sizes = checkEntries('freeDimensionOverrides', options.freeDimensionOverrides ?? {})
    .map(([name, size]) => [name, checkInteger(`freeDimensionOverrides.${name}`, size)] as const)
    .filter(([name]) => symbols.includes(name));
  const threads = [options.intraOpNumThreads, env.wasm.numThreads].find((count) => count !== undefined && count >= 1);
  // Without its passes the engine computes in floats between DequantizeLinear and QuantizeLinear, as that option asks.
  const optimize =
    options.graphOptimizationLevel !== 'disabled' && !extraEntry(options, 'session', 'disable_quant_qdq');
  return { dims: Object.fromEntries(sizes), dialect: 'onnxruntime', optimize, threads: threads && Math.floor(threads) };
}

/** Whether the session's level of logging is `info` or `verbose`. */
export function logsDetails({ logSeverityLevel }: Options): boolean {
  return (logSeverityLevel ?? logLevels.indexOf(env.logLevel ?? 'warning')) < logLevels.indexOf('warning');
}
