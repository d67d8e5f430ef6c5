// Opening models and saved traces. What was open stays until its successor has loaded.
import { batch, effect } from '@preact/signals';
import { load, type Dialect, type Graph, type LoadOptions, type Model, type ModelSource, type Program } from 'onnxlens';
import { formatNames, openTrace, pace, withFile, type NamedFile } from 'onnxlens/inspect';
import { companions, type Companions } from './companions.ts';
import { reference, setReference } from './comparison.ts';
import { resetInputs, sizeCache } from './inputs.ts';
import { addGraph, addIr, dialect, drawnGraph, graphs, irLines, opened, program } from './model.ts';
import { resetModelSignals } from './per-model.ts';
import { setResults } from './results.ts';
import { unfinished } from './run.ts';
import { inspectValue } from './selection.ts';
import { downloadProgress, explain, report, startTask, type Task } from './tasks.ts';
import { colouring, view } from './view.ts';

const STAGES = ['imported', 'optimized'] as const;

export interface ModelFiles {
  name: string;
  /** Or what loads it. */
  source: ModelSource | ((options: LoadOptions) => Promise<Model>);
  companions?: Companions;
  externalData?: LoadOptions['externalData'];
  isExample?: boolean;
  /** Awaited once the model is the open one and takes inputs, before it is converted. */
  onLoad?: (model: Model) => Promise<void>;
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

export async function openModel(
  { name, source, externalData, companions: files, isExample, onLoad }: ModelFiles,
  task: Task,
): Promise<void> {
  const onProgress = downloadProgress(task, `Opening ${name}`);
  const options = { externalData, signal: task.signal, onProgress };
  const model = await withFile(name, 'model', () =>
    typeof source === 'function' ? source(options) : load(source, options),
  );
  let graph: Graph;
  try {
    graph = await model.graph();
    await pace(task.signal);
  } catch (error) {
    model.dispose();
    throw error;
  }
  replaceOpened({ name, metadata: model.metadata, model, isExample });
  addGraph('onnx', graph);
  companions.value = files ?? null;
  await resetInputs(model.inputs);
  await sizeCache();
  await onLoad?.(model);
  await convertModel(model, task);
}

async function convertModel(model: Model, task: Task): Promise<void> {
  // What `unsupported` lists is what ONNX's own rules refuse.
  if (model.unsupported.length && dialect.value === 'onnx') {
    const names = formatNames(model.unsupported.map(({ op }) => op));
    throw new Error(
      `This model can be viewed but not run. Its unsupported operators are marked in the graph: ${names}.`,
    );
  }
  task.stage('Converting');
  const converted = await model.convert({ dialect: dialect.value });
  program.value = converted;
  // The model can run meanwhile.
  fetchIr(converted).catch((error: unknown) => {
    if (program.value === converted) report(error);
  });
}

/** Converts the model again. The run and the IR of the other dialect go. */
export function chooseDialect(chosen: Dialect): void {
  startTask('Converting', async (task) => {
    const [model, before] = [opened.value?.model, program.value];
    if (!model) return;
    batch(() => {
      setResults(null);
      inspectValue(null);
      if (reference.value?.kind === 'model') setReference(null);
      dialect.value = chosen;
      program.value = unfinished.value = null;
      graphs.value = { onnx: graphs.value.onnx };
      irLines.value = {};
      view.value = 'onnx';
      colouring.value = 'operator';
    });
    before?.dispose();
    await convertModel(model, task);
  });
}

export async function openSavedTrace({ path, blob }: NamedFile): Promise<void> {
  const trace = await openTrace(blob).catch((error: unknown) => {
    throw new Error(`${path}: ${explain(error)}`, { cause: error });
  });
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
