// Opens a model for as long as some work needs it.
import { load, type ConvertOptions, type Model, type Program } from 'onnxlens';
import { pace } from 'onnxlens/inspect';
import type { WrittenModel } from './files.ts';

export type Opening = ConvertOptions & { signal?: AbortSignal };
type Work<Result> = (program: Program) => Promise<Result>;

export async function withProgram<Result>(
  model: Model,
  { signal, ...options }: Opening,
  work: Work<Result>,
): Promise<Result> {
  await pace(signal);
  const program = await model.convert(options);
  return work(program).finally(() => {
    program.dispose();
  });
}

export async function withWritten<Result>(
  { bytes, externalData }: WrittenModel,
  options: Opening,
  work: Work<Result>,
): Promise<Result> {
  const model = await load(bytes, { externalData, signal: options.signal });
  return withProgram(model, options, work).finally(() => {
    model.dispose();
  });
}
