// Runs a model that hears a sound a window at a time.
import type { Program, RunOptions, Tensor, Value } from 'onnxlens';
import { isTensor, toNumbers } from 'onnxlens/inspect';
import type { Reading, Windows } from '../types.ts';

/** Silence fills what lies before the start and after the end. */
export function windowOf(samples: Float32Array, { step, context }: Windows, index: number): Tensor {
  const data = new Float32Array(context + step);
  const start = index * step - context;
  data.set(samples.subarray(Math.max(0, start), start + data.length), Math.max(0, -start));
  return { type: 'float32', dims: [1, data.length], data };
}

/**
 * As `program.run(sample.feeds)`. For a model that hears a window at a time it runs every window, handing the state on.
 * An output then has a row for each window, and a state is the last one.
 */
export async function runSample(
  program: Program,
  { feeds, sound }: Reading,
  { onProgress, ...options }: Omit<RunOptions, 'keep'> = {},
): Promise<Record<string, Value>> {
  const windows = sound?.windows;
  if (!windows) return program.run<Value>(feeds, { ...options, onProgress });
  const total = Math.ceil(sound.samples.length / windows.step);
  const stateOutputs = Object.values(windows.states);
  const wanted = options.outputs && [...new Set([...options.outputs, ...stateOutputs])];
  const runs: Record<string, Value>[] = [];
  for (let index = 0, states = {}; index < total; index++) {
    const window = { [windows.input]: windowOf(sound.samples, windows, index) };
    const outputs = await program.run<Value>({ ...feeds, ...states, ...window }, { ...options, outputs: wanted });
    states = Object.fromEntries(Object.entries(windows.states).map(([input, output]) => [input, outputs[output]]));
    runs.push(outputs);
    onProgress?.({ done: index + 1, total });
  }
  const stacked = (name: string): Value => {
    const last = runs[total - 1][name];
    if (stateOutputs.includes(name) || !isTensor(last) || last.type !== 'float32') return last;
    const data = Float32Array.from(runs.flatMap((outputs) => [...toNumbers(outputs[name] as Tensor)]));
    return { type: 'float32', dims: [total, ...last.dims.slice(last.dims[0] === 1 ? 1 : 0)], data };
  };
  return Object.fromEntries((options.outputs ?? Object.keys(runs[0])).map((name) => [name, stacked(name)]));
}
