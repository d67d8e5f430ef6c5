// The samples, the study of the open model, and the file that was last written from it.
import { batch, computed, signal } from '@preact/signals';
import {
  readSampleFiles,
  studyShrink,
  type Budget,
  type Feeds,
  type ShrinkProgress,
  type ShrinkStudy,
  type Shrunk,
  type WeightReport,
} from 'onnxlens/edit';
import type { NamedFile } from 'onnxlens/inspect';
import { openedWithFiles } from '../state/companions.ts';
import { download, stem } from '../state/export.ts';
import { dialect, graphs, opened } from '../state/model.ts';
import { modelSignal } from '../state/per-model.ts';
import { message, startTask, type Task } from '../state/tasks.ts';
import { bitsByNode, colouring } from '../state/view.ts';

const STAGES: Record<ShrinkProgress['stage'], string> = {
  observing: 'Running the samples',
  rounding: 'Rounding the weights',
  measuring: 'Measuring each weight',
  choosing: 'Choosing bits',
  checking: 'Checking the result',
};

export const samples = modelSignal<Feeds[]>([]);
export const isStandard = signal(false);
export const study = modelSignal<ShrinkStudy | null>(null);
/** The names of the weights that stay as they are. */
export const pinned = modelSignal<readonly string[]>([]);
export const budgetKind = modelSignal<'tolerance' | 'size'>('tolerance');
/** As they are typed: the error in per cent, and the size in MB. */
export const budgets = modelSignal({ tolerance: 2, size: 0 });
export const shrunk = modelSignal<(Shrunk & { asked: string }) | null>(null);
export const curve = computed(() => study.value?.curve(pinned.value) ?? []);

const budget = computed<Budget>(() => ({
  keepFloat: pinned.value,
  ...(budgetKind.value === 'size' ? { size: budgets.value.size } : { tolerance: budgets.value.tolerance / 100 }),
}));
export const isOutOfDate = computed(() => shrunk.value?.asked !== JSON.stringify(budget.value));

/** A study holds for one set of samples and operators, and one dialect. */
function forgetStudy(): void {
  batch(() => {
    [study.value, shrunk.value, bitsByNode.value] = [null, null, null];
    if (colouring.value === 'bits') colouring.value = 'operator';
  });
}

dialect.subscribe(forgetStudy);

export function chooseSamples(files: NamedFile[]): void {
  startTask('Reading the samples', async ({ signal }) => {
    const read = await readSampleFiles(await openedWithFiles(), files, { signal });
    signal.throwIfAborted();
    samples.value = read.samples;
    forgetStudy();
    if (read.notes.length > 0) message.value = { kind: 'note', text: read.notes.join('\n') };
  });
}

export function chooseStandard(isChecked: boolean): void {
  startTask('Starting over', () => {
    isStandard.value = isChecked;
    forgetStudy();
    return Promise.resolve();
  });
}

const nodesByOutput = computed(() => {
  const ids = new Map<string | null, string[]>();
  for (const { id, outputs } of graphs.value.onnx?.nodes ?? [])
    ids.set(outputs[0], [...(ids.get(outputs[0]) ?? []), id]);
  return ids;
});

/** The ids of the ONNX nodes that read a weight. */
export function readersOf({ outputs }: WeightReport): string[] {
  return outputs.flatMap((name) => nodesByOutput.value.get(name) ?? []);
}

function bitsOf(weights: readonly WeightReport[]) {
  const totals = new Map<string, { elements: number; bits: number }>();
  for (const weight of weights) {
    for (const id of readersOf(weight)) {
      const { elements, bits } = totals.get(id) ?? { elements: 0, bits: 0 };
      totals.set(id, { elements: elements + weight.elements, bits: bits + weight.bits * weight.elements });
    }
  }
  return totals;
}

function watching({ signal, stage }: Task) {
  let current: { name: string; show: ReturnType<Task['stage']> } | undefined;
  const onProgress = (progress: ShrinkProgress) => {
    if (current?.name !== progress.stage) current = { name: progress.stage, show: stage(STAGES[progress.stage]) };
    current.show(progress);
  };
  return { signal, onProgress };
}

export function startShrinking(): void {
  startTask('Shrinking', async (task) => {
    const model = opened.value?.model;
    if (!model) return;
    const asked = budget.value;
    const options = { samples: samples.value, standard: isStandard.value, dialect: dialect.value };
    const findings = study.value ?? (await studyShrink(model, { ...options, ...watching(task) }));
    task.signal.throwIfAborted();
    study.value = findings;
    const result = await findings.write({ ...asked, ...watching(task) });
    task.signal.throwIfAborted();
    batch(() => {
      shrunk.value = { ...result, asked: JSON.stringify(asked) };
      [bitsByNode.value, colouring.value] = [bitsOf(result.report.weights), 'bits'];
    });
  });
}

export function setBudget(kind: 'tolerance' | 'size', amount: number): void {
  batch(() => {
    budgetKind.value = kind;
    budgets.value = { ...budgets.value, [kind]: amount };
  });
}

/** A size of three digits, rounded up so that the point still fits. */
export function sizeFor(bytes: number): number {
  const unit = 10 ** Math.max(0, String(Math.round(bytes)).length - 3);
  return (Math.ceil(bytes / unit) * unit) / 1e6;
}

export function pin(name: string, isPinned: boolean): void {
  const others = pinned.value.filter((each) => each !== name);
  pinned.value = isPinned ? [...others, name].sort() : others;
}

export function downloadShrunk(): void {
  if (!shrunk.value) return;
  download(`${stem()}-small.onnx`, shrunk.value.bytes);
  for (const [location, bytes] of Object.entries(shrunk.value.externalData)) download(location, bytes);
}
