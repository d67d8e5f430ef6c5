// Opening models and saved traces. What was open stays until its successor has loaded.
import { batch, effect } from '@preact/signals';
import { load, type Graph, type LoadOptions, type Model, type ModelSource, type Program } from 'onnxlens';
import { baseName, formatNames, openTrace, pace, type NamedFile } from 'onnxlens/inspect';
import { setReference } from './comparison.ts';
import { resetInputs } from './inputs.ts';
import { addGraph, addIr, drawnGraph, opened, program } from './model.ts';
import { resetModelSignals } from './per-model.ts';
import { setResults } from './results.ts';
import { report, type Task } from './tasks.ts';
import { colouring } from './view.ts';

const STAGES = ['imported', 'optimized'] as const;

export interface ModelFiles {
  name: string;
  source: ModelSource;
  externalData?: LoadOptions['externalData'];
}

/** Every other file may be external data, under its path from the model's folder or under its bare name. */
export function modelFrom(model: NamedFile, files: readonly NamedFile[]): ModelFiles {
  const name = baseName(model.path);
  const folder = model.path.slice(0, -name.length);
  const others = files.filter((file) => file !== model);
  const externalData = Object.fromEntries([
    ...others.map(({ path, blob }) => [baseName(path), blob] as const),
    ...others
      .filter(({ path }) => path.startsWith(folder))
      .map(({ path, blob }) => [path.slice(folder.length), blob] as const),
  ]);
  return { name, source: model.blob, externalData };
}

export function loadModel({ name, source, externalData }: ModelFiles, { signal, stage }: Task): Promise<Model> {
  const show = stage(`Opening ${name}`);
  return load(source, {
    externalData,
    signal,
    onProgress: ({ loaded, total }) => {
      show({ done: loaded, total });
    },
  });
}

function replaceOpened(next: NonNullable<typeof opened.value>): void {
  const [oldModel, oldProgram] = [opened.value?.model, program.value];
  batch(() => {
    setResults(null);
    setReference(null);
    resetModelSignals();
    opened.value = next;
  });
  oldProgram?.dispose();
  oldModel?.dispose();
  document.title = `${next.name} – onnxlens`;
}

function graphIsDrawn(): Promise<void> {
  return new Promise((resolve) => {
    effect(function stopWhenDrawn() {
      if (!drawnGraph.value) return;
      this.dispose();
      resolve();
    });
  });
}

/** After the first layout, which it would slow down. */
async function fetchIr(converted: Program): Promise<void> {
  await graphIsDrawn();
  for (const stage of STAGES) {
    const [graph, text] = [await converted.graph({ stage }), await converted.ir({ stage })];
    if (program.value === converted) addIr(stage, graph, text);
  }
}

export async function openModel(files: ModelFiles, task: Task, isExample = false): Promise<void> {
  const model = await loadModel(files, task);
  let graph: Graph;
  try {
    graph = await model.graph();
    await pace(task.signal);
  } catch (error) {
    model.dispose();
    throw error;
  }
  replaceOpened({ name: files.name, metadata: model.metadata, model, isExample });
  addGraph('onnx', graph);
  await resetInputs(model.inputs);
  if (model.unsupported.length) {
    const names = formatNames(model.unsupported.map(({ op }) => op));
    throw new Error(
      `This model can be viewed but not run. Its unsupported operators are marked in the graph: ${names}.`,
    );
  }
  task.stage('Converting');
  const converted = await model.convert();
  program.value = converted;
  // The model can run meanwhile.
  fetchIr(converted).catch((error: unknown) => {
    if (program.value === converted) report(error);
  });
}

export async function openSavedTrace(file: Blob): Promise<void> {
  const trace = await openTrace(file);
  await resetInputs([]);
  replaceOpened({ name: trace.modelName, metadata: trace.metadata, model: null });
  addGraph('onnx', trace.graphs.onnx);
  for (const stage of STAGES) {
    await pace();
    addIr(stage, trace.graphs[stage], trace.ir[stage]);
  }
  setResults({ isSaved: true, trace, inputs: trace.inputs, given: new Map(), fused: trace.fused });
  colouring.value = 'time';
}
