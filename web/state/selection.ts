// The selected nodes and the value in the tensor viewer. The three views are linked through ONNX node ids.
import { batch, signal } from '@preact/signals';
import type { GraphNode, ValueId } from 'onnxlens';
import { valueAtStep } from 'onnxlens/inspect';
import { valuesAt, type IndexedGraph, type ValueName } from './indexed-graph.ts';
import { branchOf, graphs } from './model.ts';
import { modelSignal } from './per-model.ts';
import { results } from './results.ts';
import { openFunction, view as shownView, type View } from './view.ts';

export interface Inspected extends ValueId {
  /** The id of a node, if `name` is that of one of its attributes. */
  attributeOf?: string;
  /** An input as the next run will get it, and not as the last one did. */
  isNextInput?: boolean;
  /** The viewer starts at the first NaN. */
  seeksNaN?: boolean;
}

export const selection = modelSignal<{ view: View; nodes: GraphNode[] } | null>(null);
export const inspected = modelSignal<Inspected | null>(null);
/** Which run of the selected node is meant, inside a Loop. */
export const selectedIteration = modelSignal(0);
/** Counts the times the graph was asked to bring the selection into view. */
export const reveals = signal(0);

export function selectedSources(): string[] {
  return [...new Set(selection.value?.nodes.flatMap(({ sources }) => sources))];
}

/** The selected nodes, or what they became or came from in another view. */
export function nodesSelectedIn(graph: IndexedGraph): GraphNode[] {
  if (selection.value?.view === graph.view) return selection.value.nodes;
  return [...new Set(selectedSources().flatMap((id) => graph.bySource.get(id) ?? []))];
}

function firstOutput(graph: IndexedGraph, node: GraphNode): ValueName | null {
  return (
    valuesAt(graph, node, node.outputs)
      .map((value) => graph.names.get(value))
      .find(Boolean) ?? null
  );
}

export function selectNodes(view: View, chosen: GraphNode[], { extend = false, reveal = true } = {}): void {
  const graph = graphs.value[view];
  const before = extend && graph ? nodesSelectedIn(graph) : [];
  const [had, picked] = [new Set(before), new Set(chosen)];
  const nodes = chosen.every((node) => had.has(node))
    ? before.filter((node) => !picked.has(node))
    : [...new Set([...before, ...chosen])];
  batch(() => {
    selection.value = nodes.length ? { view, nodes } : null;
    inspected.value = graph && nodes.length === 1 ? firstOutput(graph, nodes[0]) : null;
    selectedIteration.value = 0;
    if (nodes.length) openFunction.value = graph?.scopeOf.get(nodes[0])?.root ?? '';
    if (reveal) reveals.value++;
  });
}

/** Selects the ONNX nodes behind a step or a compared value, and shows that value. */
export function selectSources(sources: readonly string[], value?: Inspected): void {
  batch(() => {
    selectNodes(
      'onnx',
      sources.flatMap((id) => graphs.value.onnx?.bySource.get(id) ?? []),
    );
    if (value?.name) inspected.value = value;
    selectedIteration.value = value?.iteration ?? 0;
  });
}

export function inspectValue(value: Inspected | null): void {
  batch(() => {
    selection.value = null;
    inspected.value = value;
  });
}

/** Shows an operand or a result as the selected run of the selected node had it. */
export function inspectOperand(value: ValueName): void {
  const [onnx, steps = []] = [graphs.value.onnx?.graph, results.value?.trace.steps];
  const graph = branchOf({ sources: selectedSources() });
  const step = steps.find((each) => (each.graph ?? '') === graph && (each.iteration ?? 0) === selectedIteration.value);
  inspected.value = { ...value, iteration: onnx && step && valueAtStep(onnx, steps, step, value.name).iteration };
}

/** The selected node follows, if the value is of its own graph. */
export function chooseIteration(value: Inspected, iteration: number): void {
  batch(() => {
    inspected.value = { ...value, iteration };
    if (value.graph === branchOf({ sources: selectedSources() })) selectedIteration.value = iteration;
  });
}

export function showFunction(id: string): void {
  batch(() => {
    inspectValue(null);
    shownView.value = 'onnx';
    openFunction.value = id;
  });
}
