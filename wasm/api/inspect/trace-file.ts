// The saved trace, as docs/trace-format.md specifies it. Every version ever written must stay readable.
import { checkEntries, checkText, tagOf } from '../checks.ts';
import { invalidInput, messageOf, OnnxLensError, quote, withinMemory } from '../errors.ts';
import type { Model, Program, Trace } from '../index.ts';
import { checkBytes } from '../loading/sources.ts';
import type { Graph, TraceStep, Value } from '../types.ts';
import { checkValue } from '../values.ts';
import { bytesOfBlob } from './blobs.ts';
import type { TraceValues } from './compare.ts';
import { elementCount } from './values.ts';
import { graphsIn, iterationCounts, nodesIn } from './graphs.ts';
import { pace } from './pace.ts';
import { readStored, ValueWriter } from './stored-values.ts';
import { checkHeader, type Header, type TraceDescription } from './trace-header.ts';

export const TRACE_EXTENSION = '.onnxtrace';
export const DEFAULT_TENSOR_BUDGET = 256e6;
const MAGIC = 'ONNXTRCE';
const VERSION = 1;
const PREFIX_BYTES = 16;
/** A long Loop makes more small values than the budget of bytes would ever stop. */
const KEPT_ITERATIONS = 1000;

export interface SavedTrace extends TraceDescription, TraceValues {
  steps: TraceStep[];
  firstNaN: TraceStep | null;
  inputs: Record<string, Value>;
  outputs: Record<string, Value>;
  has(name: string, options?: { iteration?: number }): boolean;
}

export interface TracedRun {
  modelName: string;
  model: Model;
  program: Program;
  inputs: Record<string, Value>;
  trace: Trace;
  fused?: boolean;
}

export interface SaveOptions {
  /** Bytes of intermediate values and weights to keep. Inputs, outputs and statistics are always kept. */
  tensorBudget?: number;
  signal?: AbortSignal;
  onProgress?: (progress: { done: number; total: number }) => void;
}

function keyOf(name: string, iteration = 0): string {
  return `${String(iteration)}:${name}`;
}

function estimateBytes(type: string, dims: readonly unknown[] | null): number {
  const bits = Number(/\d+/.exec(type)?.[0] ?? 8);
  return (elementCount((dims ?? []).map(Number)) * bits) / 8 || 0;
}

/** Most useful first: what the first NaN was made from, then values as they were computed, then weights. */
function valuesToKeep(graph: Graph, { steps, firstNaN }: Trace) {
  const computed = steps.flatMap(({ outputs, iteration }) =>
    outputs.map(({ name, type, dims }) => ({ name, iteration, bytes: estimateBytes(type, dims) })),
  );
  const counts = iterationCounts(graph, steps);
  const carried = graphsIn(graph)
    .flatMap(({ inputs }) => inputs)
    .flatMap((name) =>
      Array.from({ length: counts.get(name) ?? 0 }, (_, iteration) => ({ name, iteration, bytes: 0 })),
    );
  const weights = graphsIn(graph)
    .flatMap(({ values }) => values.filter(({ constant }) => constant))
    .map(({ id, type, dims }) => ({ name: id, iteration: undefined, bytes: estimateBytes(type, dims) }));
  const suspects = new Set(
    nodesIn(graph).flatMap((node) => (firstNaN?.sources.includes(node.id) ? [...node.inputs, ...node.outputs] : [])),
  );
  const all = [...computed, ...carried, ...weights].filter(({ name }) => name);
  const isSuspect = ({ name, iteration }: (typeof all)[number]) =>
    suspects.has(name) && (iteration === undefined || iteration === firstNaN?.iteration);
  return [...all.filter(isSuspect), ...all.filter((value) => !isSuspect(value))];
}

/** The engine drops a weight that nothing reads, and a branch that cannot be taken. */
function unlessUnused(error: unknown): undefined {
  if (error instanceof OnnxLensError && error.code === 'invalid-input') return undefined;
  throw error;
}

/** The file, and how many values were left out of it. */
export async function saveTrace(
  { modelName, model, program, inputs, trace, fused = false }: TracedRun,
  { tensorBudget = DEFAULT_TENSOR_BUDGET, signal, onProgress }: SaveOptions = {},
): Promise<{ blob: Blob; omitted: number }> {
  const onnx = await model.graph();
  const writer = new ValueWriter();
  const values = new Map<string, Header['values'][number]>();
  const fed = checkEntries('inputs', inputs).map(
    ([name, value]) => [name, checkValue(`input ${quote(name)}`, value)] as const,
  );
  for (const [name, value] of new Map([...fed, ...Object.entries(trace.outputs)])) {
    values.set(keyOf(name), { name, value: writer.write(value) });
  }
  const limit = writer.size + tensorBudget;
  const candidates = valuesToKeep(onnx, trace);
  let omitted = 0;
  for (const [done, { name, iteration, bytes }] of candidates.entries()) {
    if (values.has(keyOf(name, iteration))) continue;
    const isLate = (iteration ?? 0) >= KEPT_ITERATIONS && iteration !== trace.firstNaN?.iteration;
    if (isLate || writer.size + bytes > limit) omitted++;
    else {
      const value = await trace.value<Value>(name, { iteration }).catch(unlessUnused);
      if (value !== undefined) values.set(keyOf(name, iteration), { name, iteration, value: writer.write(value) });
    }
    onProgress?.({ done, total: candidates.length });
    await pace(signal);
  }

  const header: Header = {
    modelName: checkText('modelName', modelName),
    metadata: model.metadata,
    graphs: { onnx, imported: await program.graph({ stage: 'imported' }), optimized: await program.graph() },
    ir: { imported: await program.ir({ stage: 'imported' }), optimized: await program.ir() },
    fused,
    truncated: trace.truncated,
    steps: [...trace.steps],
    firstNaN: trace.firstNaN && trace.steps.indexOf(trace.firstNaN),
    inputs: fed.map(([name]) => name),
    outputs: Object.keys(trace.outputs),
    values: [...values.values()],
    dataBytes: writer.size,
  };
  const json = new Blob([withinMemory("the trace's description", () => JSON.stringify(header))]);
  return { blob: new Blob([MAGIC, Uint32Array.of(VERSION, json.size), json, ...writer.parts]), omitted };
}

function damaged(cause: string): OnnxLensError {
  return invalidInput(`The trace file is damaged: ${cause}`);
}

async function readHeader(file: Blob): Promise<{ header: Header; data: Blob }> {
  const read = (start: number, end: number) => bytesOfBlob(file.slice(start, end), 'the trace file');
  const prefix = await read(0, PREFIX_BYTES);
  if (prefix.length < PREFIX_BYTES || !String.fromCharCode(...prefix).startsWith(MAGIC)) {
    throw invalidInput('This is not a trace saved by onnxlens');
  }
  const [version, jsonBytes] = new Uint32Array(prefix.buffer, MAGIC.length);
  if (version > VERSION) {
    throw new OnnxLensError(
      'unsupported',
      `This trace has format version ${String(version)}; a newer onnxlens is needed to open it`,
    );
  }
  const dataStart = PREFIX_BYTES + jsonBytes;
  if (dataStart > file.size) throw damaged('it is cut short');
  const json = await read(PREFIX_BYTES, dataStart);
  let header: Header;
  try {
    header = checkHeader(JSON.parse(new TextDecoder().decode(json)));
  } catch (error) {
    throw damaged(
      error instanceof OnnxLensError ? error.message : `its description cannot be read (${messageOf(error)})`,
    );
  }
  if (dataStart + header.dataBytes > file.size) throw damaged('it is cut short');
  return { header, data: file.slice(dataStart) };
}

/** Needs no engine. Tensors are read from the file when they are asked for. */
export async function openTrace(source: Blob | Uint8Array): Promise<SavedTrace> {
  const isBlob = ['Blob', 'File'].includes(tagOf(source));
  const { header, data } = await readHeader(
    isBlob ? (source as Blob) : new Blob([checkBytes('the trace', source, 'a Blob or bytes').slice()]),
  );
  const stored = new Map(header.values.map(({ name, iteration, value }) => [keyOf(name, iteration), value]));

  async function value(name: string, { iteration }: { iteration?: number } = {}): Promise<Value> {
    const entry = stored.get(keyOf(name, iteration));
    if (entry === undefined) {
      throw invalidInput(
        `"${name}" was not kept in this trace file. To compute it, open the model and give it this file as input`,
      );
    }
    return (await readStored(entry, data)) as Value;
  }
  async function record(names: string[]): Promise<Record<string, Value>> {
    const missing = names.find((name) => !stored.has(keyOf(name)));
    if (missing !== undefined) throw damaged(`it lacks the value of "${missing}"`);
    return Object.fromEntries(
      await Promise.all([...new Set(names)].map(async (name) => [name, await value(name)] as const)),
    );
  }

  const { modelName, metadata, graphs, ir, fused, truncated, steps, firstNaN } = header;
  return {
    modelName,
    metadata,
    graphs,
    ir,
    fused,
    truncated,
    steps,
    value,
    firstNaN: firstNaN === null ? null : steps[firstNaN],
    inputs: await record(header.inputs),
    outputs: await record(header.outputs),
    has: (name, { iteration } = {}) => stored.has(keyOf(name, iteration)),
  };
}
