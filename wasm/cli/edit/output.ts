// Where an edited model goes. The original is never overwritten, and the new files appear whole or not at all.
import { randomUUID } from 'node:crypto';
import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Command } from 'commander';
import { OnnxLensError } from 'onnxlens';
import type { WrittenModel } from 'onnxlens/edit';
import type { OpenedModel } from 'onnxlens/read';
import { failure, isFolder } from '../inspector/files.ts';

export interface OutputOptions {
  output: string;
  externalData?: boolean;
  force?: boolean;
}

export interface OutputPlan {
  path: string;
  /** The file name for the weights, if they go beside the model. */
  externalData?: string;
  /** The files of the original. */
  originals: string[];
  force: boolean;
}

/** A model that is nearly at protobuf's limit of 2 GB keeps its weights beside it, asked or not. */
const LARGEST_INLINE_WEIGHTS = 2e9;
const LARGEST_WRITE = 2 ** 30;

export function addOutputOptions(command: Command): Command {
  return command
    .requiredOption('-o, --output <file>', 'where to write the new model')
    .option('--external-data', 'write the weights to a second file, whose name ends in .data')
    .option('--force', 'replace an output that exists, unless it is the original');
}

/** Links and other spellings of a path lead to the same inode. */
function isSameFile(a: string, b: string): boolean {
  const [first, second] = [a, b].map((path) => statSync(path, { throwIfNoEntry: false, bigint: true }));
  return first !== undefined && first.dev === second?.dev && first.ino === second.ino;
}

function checkTarget(path: string, { originals, force }: OutputPlan): void {
  const refuse = (reason: string) => new OnnxLensError('invalid-input', `cannot write ${path}: ${reason}`);
  if (!existsSync(path)) return;
  if (originals.some((original) => isSameFile(original, path)))
    throw refuse('it belongs to the original model, which is never overwritten');
  if (!statSync(path).isFile()) throw refuse(isFolder(path) ? 'it is a folder' : 'it is not a regular file');
  if (!force) throw refuse('it exists; --force replaces it');
}

function checkWritable(path: string): void {
  let folder = dirname(resolve(path));
  while (!existsSync(folder)) folder = dirname(folder);
  try {
    if (/[/\\]$|^$/.test(path)) throw new Error('it has no file name');
    if (!isFolder(folder)) throw new Error(`${folder} is not a folder`);
    accessSync(folder, constants.W_OK);
  } catch (error) {
    failure('write', path)(error);
  }
}

/** Call it before the work, so that a refusal does not come after minutes. */
export function planOutput(source: string, { model, files }: OpenedModel, options: OutputOptions): OutputPlan {
  const { output: path, force = false } = options;
  const file = isFolder(source) ? join(source, files.path) : source;
  const originals = [file, ...model.externalFiles.map((location) => join(dirname(file), location))].filter(existsSync);
  const isSplit = options.externalData === true || model.metadata.weightBytes > LARGEST_INLINE_WEIGHTS;
  const plan = { path, externalData: isSplit ? `${basename(path)}.data` : undefined, originals, force };
  checkWritable(path);
  checkTarget(path, plan);
  if (isSplit) checkTarget(`${path}.data`, plan);
  return plan;
}

function writeWhole(path: string, bytes: Uint8Array): void {
  const descriptor = openSync(path, 'wx');
  try {
    for (let done = 0; done < bytes.length;)
      done += writeSync(descriptor, bytes, done, Math.min(bytes.length - done, LARGEST_WRITE));
  } finally {
    closeSync(descriptor);
  }
}

/** Writes under temporary names and then renames, the model last. Returns the paths, the model's first. */
export function saveModel(plan: OutputPlan, { bytes, externalData }: WrittenModel): string[] {
  const folder = dirname(plan.path);
  const files = [
    ...Object.entries(externalData).map(([location, data]) => ({ path: join(folder, location), data })),
    { path: plan.path, data: bytes },
  ].map((file) => ({ ...file, temporary: join(folder, `.onnxlens-${randomUUID()}.tmp`) }));
  for (const { path } of files) checkTarget(path, plan);
  // While a signal has a listener it waits for the event loop, so it cannot cut this synchronous work short.
  const stopListening = onInterrupt(() => undefined);
  try {
    mkdirSync(folder, { recursive: true });
    for (const { temporary, data } of files) writeWhole(temporary, data);
    for (const { temporary, path } of files) renameSync(temporary, path);
  } catch (error) {
    for (const { temporary } of files) rmSync(temporary, { force: true });
    failure('write', plan.path)(error);
  } finally {
    stopListening();
  }
  return files.map(({ path }) => path).reverse();
}

function onInterrupt(listener: () => void): () => void {
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  for (const signal of signals) process.once(signal, listener);
  return () => {
    for (const signal of signals) process.off(signal, listener);
  };
}

/** Ctrl-C fires the signal. A second one ends the process at once. */
export async function withInterrupt<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  const stopListening = onInterrupt(() => {
    controller.abort();
  });
  try {
    const result = await work(controller.signal);
    controller.signal.throwIfAborted();
    return result;
  } catch (cause) {
    throw controller.signal.aborted ? new OnnxLensError('aborted', 'cancelled; nothing was written', { cause }) : cause;
  } finally {
    stopListening();
  }
}
