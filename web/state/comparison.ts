// What the last run is compared with: another model, a saved trace or tensors.
import { batch, computed, signal } from '@preact/signals';
import type { Program, Value } from 'onnxlens';
import {
  compare,
  DEFAULT_TOLERANCE,
  sameInputs,
  withTolerance,
  type Comparison,
  type SavedTrace,
} from 'onnxlens/inspect';
import { modelSignal } from './per-model.ts';
import { results, type Results } from './results.ts';
import type { Task } from './tasks.ts';
import { colouring } from './view.ts';

export type Reference = { name: string } & ({ program: Program } | { values: SavedTrace | Record<string, Value> });

export const reference = signal<Reference | null>(null);
export const tolerance = modelSignal(DEFAULT_TOLERANCE);
const measured = signal<{ of: Results; comparison: Comparison } | null>(null);

export const comparison = computed(() =>
  measured.value && measured.value.of === results.value
    ? withTolerance(measured.value.comparison, tolerance.value)
    : null,
);

export function setReference(next: Reference | null): void {
  const before = reference.value;
  batch(() => {
    reference.value = next;
    measured.value = null;
    if (colouring.value === 'error') colouring.value = 'operator';
  });
  if (before && 'program' in before) before.program.dispose();
}

export async function compareResults({ signal: abort, stage }: Task): Promise<void> {
  const [of, other] = [results.value, reference.value];
  if (!of || !other) return;
  const measure = async (values: Parameters<typeof compare>[1]) => {
    measured.value = {
      of,
      comparison: await compare(of.trace, values, { signal: abort, onProgress: stage('Comparing') }),
    };
  };
  if ('values' in other) return measure(other.values);
  const inputs = await sameInputs(other.program.inputs, of.inputs);
  const trace = await other.program.trace(inputs, { signal: abort, onProgress: stage(`Running ${other.name}`) });
  try {
    await measure(trace);
  } finally {
    trace.dispose();
  }
}
