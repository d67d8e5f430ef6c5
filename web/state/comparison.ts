// What the last run is compared with: another model, a saved trace, a backend-test folder or tensors.
import { batch, computed, signal } from '@preact/signals';
import type { Value } from 'onnxlens';
import {
  compareRun,
  readInputs,
  ROUNDING_ERROR,
  withTolerance,
  type Comparison,
  type Reference,
} from 'onnxlens/inspect';
import { dataSets, giveInput } from './inputs.ts';
import { results, type Results } from './results.ts';
import type { Task } from './tasks.ts';
import { colouring } from './view.ts';

export const reference = signal<Reference | null>(null);
/** Null stands for a test folder's own rules, or else the default. It ends with the reference. */
export const tolerance = signal<number | null>(null);
/** The inputs that the reference's values were made from, where it has any. */
const referenceInputs = signal<Record<string, Value>>({});
export const measured = signal<{ of: Results; comparison: Comparison } | null>(null);

/** Nodes whose error is only rounding are left out. */
export const comparison = computed(() => {
  if (measured.value?.of !== results.value) return null;
  const found = measured.value.comparison;
  const judged = tolerance.value === null ? found : withTolerance(found, tolerance.value);
  return {
    ...judged,
    nodes: judged.nodes.filter(({ ownError, harm }) => Math.max(ownError, harm ?? 0) > ROUNDING_ERROR),
  };
});

/** Values that were made from other inputs say nothing about a run, so it is not compared with them. */
export const hasOtherInputs = computed(() =>
  Object.entries(referenceInputs.value).some(([name, value]) => results.value && results.value.inputs[name] !== value),
);

export function setReference(next: Reference | null): void {
  const before = reference.value;
  batch(() => {
    reference.value = next;
    tolerance.value = null;
    referenceInputs.value = {};
    measured.value = null;
  });
  if (before?.kind === 'model') before.program.dispose();
}

export async function giveReferenceInputs(values: Record<string, Value>, origin: string): Promise<void> {
  referenceInputs.value = values;
  for (const [name, value] of Object.entries(values)) await giveInput(name, () => ({ value, origin }));
}

/** Another model is also compared on the data sets that the run did not use. */
async function otherDataSets(run: Results) {
  if (run.isSaved) return [];
  const used = new Set([...run.given.values()].map(({ origin }) => origin));
  const others = dataSets.value.filter(({ name }) => !used.has(name));
  // Once the user has given inputs of their own, those are the ones that they ask about.
  if (others.length === dataSets.value.length) return [];
  return Promise.all(
    others.map(async ({ name, inputs }) => ({ name, inputs: await readInputs(run.program.inputs, inputs) })),
  );
}

export async function compareResults({ signal: abort, stage }: Task): Promise<void> {
  const [of, other] = [results.value, reference.value];
  if (!of || !other || hasOtherInputs.value) return;
  const found = await compareRun({ ...of, name: [...of.given.values()].at(0)?.origin }, other, {
    // A test folder always gets its verdict, to which the user can go back from a tolerance.
    tolerance: other.kind === 'case' ? undefined : (tolerance.value ?? undefined),
    moreInputs: other.kind === 'model' ? await otherDataSets(of) : [],
    signal: abort,
    onProgress: stage('Comparing'),
  });
  measured.value = { of, comparison: found };
}

/** The colouring in force: the one chosen, unless its figures are gone. */
export const shownColouring = computed(() => {
  const chosen = colouring.value;
  if (chosen !== 'error' && chosen !== 'harm') return chosen;
  if (!comparison.value) return 'operator';
  return comparison.value.nodes.length ? chosen : 'error';
});
