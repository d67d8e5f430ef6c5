// The saved trace, as docs/trace-format.md specifies it. Every version ever written must stay readable.
import { checkEntries, checkText, tagOf } from '../checks.ts';
import { invalidInput, messageOf, OnnxLensError, quote, withinMemory } from '../errors.ts';
import type { Model, Program, Trace } from '../index.ts';
import { checkBytes } from '../loading/sources.ts';
import { stepAtFault } from '../trace-record.ts';
import type { TraceStep, TraceTiming, TraceTotals, Value, ValueId } from '../types.ts';
import { checkValue } from '../values.ts';
import { bytesOfBlob } from './blobs.ts';
import type { TraceValues } from './compare.ts';
import { valueKey } from './identity.ts';
import { addIdentities } from './old-traces.ts';
import { pace } from './pace.ts';
import { SavedValues } from './saved-values.ts';
import { readStored, ValueWriter } from './stored-values.ts';
import { checkHeader, type Header, type TraceDescription } from './trace-header.ts';
import { valuesToKeep } from './values-to-keep.ts';

export const TRACE_EXTENSION = '.onnxtrace';
export const DEFAULT_TENSOR_BUDGET = 256e6;
const MAGIC = 'ONNXTRCE';
const VERSION = 1;
const PREFIX_BYTES = 16;

export interface SavedTrace extends TraceDescription, TraceValues {
  steps: TraceStep[];
  firstNaN: TraceStep | null;
  firstOverflow: TraceStep | null;
  /** These two are missing from a file that the first release saved. */
  totals?: TraceTotals;
  timing?: TraceTiming;
  /** A sentence for each kind of thing that the run had and the file does not. */
  lacks: string[];
  inputs: Record<string, Value>;
  outputs: Record<string, Value>;
  has(name: string, options?: Omit<ValueId, 'name'>): boolean;
}

export interface TracedRun {
  modelName: string;
  model: Model;
  program: Program;
  inputs: Record<string, Value>;
  trace: Trace;
  /** The trace itself says so. */
  fused?: boolean;
}

export interface SaveOptions {
  /** Bytes of intermediate values and weights to keep. Inputs, outputs and statistics are always kept. */
  tensorBudget?: number;
  signal?: AbortSignal;
  onProgress?: (progress: { done: number; total: number }) => void;
}

/** The engine drops a weight that nothing reads, and a branch that cannot be taken. */
function unlessUnused(error: unknown): undefined {
  if (error instanceof OnnxLensError && error.code === 'invalid-input') return undefined;
  throw error;
}

const unlessAmong = (steps: readonly TraceStep[], step: TraceStep | null) =>
  step && steps[step.index] !== step ? step : undefined;

/** The file, and how many values were left out of it. */
export async function saveTrace(
  { modelName, model, program, inputs, trace }: TracedRun,
  { tensorBudget = DEFAULT_TENSOR_BUDGET, signal, onProgress }: SaveOptions = {},
): Promise<{ blob: Blob; omitted: number }> {
  const onnx = await model.graph();
  const writer = new ValueWriter();
  const values = new Map<string, Header['values'][number]>();
  const fed = checkEntries('inputs', inputs).map(
    ([name, value]) => [name, checkValue(`input ${quote(name)}`, value)] as const,
  );
  for (const [name, value] of new Map([...fed, ...Object.entries(trace.outputs)])) {
    values.set(valueKey({ name }), { name, value: writer.write(value) });
  }
  const limit = writer.size + tensorBudget;
  const candidates = valuesToKeep(onnx, trace);
  let omitted = 0;
  for (const [done, { bytes, isLate, ...id }] of candidates.entries()) {
    if (values.has(valueKey(id))) continue;
    if (isLate || writer.size + bytes > limit) omitted++;
    else {
      const { name, graph = '', iteration } = id;
      const value = await trace.value<Value>(name, { graph, iteration }).catch(unlessUnused);
      if (value !== undefined)
        values.set(valueKey(id), { name, graph: graph || undefined, iteration, value: writer.write(value) });
    }
    onProgress?.({ done, total: candidates.length });
    await pace(signal);
  }

  const header: Header = {
    modelName: checkText('modelName', modelName),
    metadata: model.metadata,
    graphs: { onnx, imported: await program.graph({ stage: 'imported' }), optimized: await program.graph() },
    ir: { imported: await program.ir({ stage: 'imported' }), optimized: await program.ir() },
    fused: trace.fused,
    truncated: trace.truncated,
    steps: [...trace.steps],
    firstNaN: trace.firstNaN?.index ?? null,
    firstOverflow: trace.firstOverflow?.index ?? null,
    firstNaNOrigin: unlessAmong(trace.steps, trace.firstNaN),
    firstOverflowOrigin: unlessAmong(trace.steps, trace.firstOverflow),
    totals: trace.totals,
    timing: trace.timing,
    inputs: fed.map(([name]) => name),
    outputs: Object.keys(trace.outputs),
    // A reader that knows only names keeps the last of each, which should be the main graph's.
    values: [...values.values()].sort((a, b) => Number(!a.graph) - Number(!b.graph)),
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
  const unplaced = header.graphs.onnx.id === undefined ? addIdentities(header) : [];
  const stored = new SavedValues(header);

  async function value(name: string, options: Omit<ValueId, 'name'> = {}): Promise<Value> {
    return (await readStored(stored.get({ ...options, name }), data)) as Value;
  }
  async function record(names: string[]): Promise<Record<string, Value>> {
    const missing = names.find((name) => !stored.has({ name, graph: '' }));
    if (missing !== undefined) throw damaged(`it lacks the value of "${missing}"`);
    return Object.fromEntries(
      await Promise.all([...new Set(names)].map(async (name) => [name, await value(name)] as const)),
    );
  }

  const { modelName, metadata, graphs, ir, fused, truncated, steps, totals, timing } = header;
  return {
    modelName,
    metadata,
    graphs,
    ir,
    fused,
    truncated,
    steps,
    totals,
    timing,
    value,
    firstNaN: stepAtFault(steps, header.firstNaN, header.firstNaNOrigin),
    firstOverflow: stepAtFault(steps, header.firstOverflow ?? null, header.firstOverflowOrigin),
    lacks: [...stored.lacks(), ...unplaced],
    inputs: await record(header.inputs),
    outputs: await record(header.outputs),
    has: (name, options) => stored.has({ ...options, name }),
  };
}
