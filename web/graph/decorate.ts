// What the results of a run and of a comparison say about each drawn item.
import type { GraphNode, GraphValue } from 'onnxlens';
import { formatNumber, formatStepTime, formatType } from 'onnxlens/inspect';
import { comparison } from '../state/comparison.ts';
import { keyOf, type IndexedGraph } from '../state/indexed-graph.ts';
import { graphs, opened, unsupportedAt } from '../state/model.ts';
import { figuresByNode, results, statisticsByValue, type NodeFigures } from '../state/results.ts';
import { unfinished } from '../state/run.ts';
import { bitsByNode, type Colouring } from '../state/view.ts';
import type { Decoration } from './draw.ts';
import { rollUp, type Hierarchy, type Item } from './hierarchy.ts';
import type { Scene } from './scene.ts';

const add = (a: number, b: number) => a + b;

function figuresOf(node: GraphNode): NodeFigures[] {
  return node.sources.flatMap((id) => figuresByNode.value.get(id) ?? []);
}

function largest(figures: (number | undefined)[]): number | undefined {
  const known = figures.filter((figure) => figure !== undefined);
  return known.length ? known.reduce((a, b) => Math.max(a, b)) : undefined;
}

/** An ONNX node's time is shared equally among the nodes it became. */
function timeOf(node: GraphNode, graph: IndexedGraph): number | undefined {
  if (figuresOf(node).length === 0) return undefined;
  return node.sources.reduce(
    (ms, id) => ms + (figuresByNode.value.get(id)?.ms ?? 0) / (graph.bySource.get(id)?.length ?? 1),
    0,
  );
}

/** The bits of an item's weights, in which each counts by its size. */
function meanBits(hierarchy: Hierarchy): Map<Item, number> {
  const [bits, elements] = (['bits', 'elements'] as const).map((part) =>
    rollUp(hierarchy, (node) => largest(node.sources.map((id) => bitsByNode.value?.get(id)?.[part])), add),
  );
  return new Map([...bits].map(([item, total]) => [item, Math.round((10 * total) / (elements.get(item) ?? 1)) / 10]));
}

function measure(hierarchy: Hierarchy, graph: IndexedGraph, colouring: Colouring): Map<Item, number> {
  if (colouring === 'time') return rollUp(hierarchy, (node) => timeOf(node, graph), add);
  if (colouring === 'range')
    return rollUp(hierarchy, (node) => largest(figuresOf(node).map(({ magnitude }) => magnitude)), Math.max);
  if (colouring === 'bits') return meanBits(hierarchy);
  const errors = new Map<string, number>();
  const { nodes = [], values = [] } = comparison.value ?? {};
  const figures =
    colouring === 'harm'
      ? nodes.map(({ sources, harm }) => ({ sources, error: harm }))
      : values.map(({ sources, relativeError }) => ({ sources, error: relativeError }));
  for (const { sources, error } of figures) {
    if (error !== null) for (const id of sources) errors.set(id, Math.max(error, errors.get(id) ?? 0));
  }
  return rollUp(hierarchy, (node) => largest(node.sources.map((id) => errors.get(id))), Math.max);
}

export function heatOf(scene: Scene, graph: IndexedGraph, colouring: Colouring): Decoration['heat'] {
  if (colouring === 'operator') return new Map();
  const figures = [...measure(scene.hierarchy, graph, colouring)].filter(
    ([item]) => scene.boxes.get(item)?.open === false,
  );
  // The scale is fixed, with equal steps from 4 bits to 32, so that a colour means the same in every result.
  if (colouring === 'bits')
    return new Map(
      figures.map(([item, bits]) => [item, { level: (Math.log2(bits) - 1) / 4, text: `${String(bits)} bits` }]),
    );
  // A mask's 1e38 would leave everything else cold, so magnitudes are logarithmic and stop at float16's limit.
  const scaled = (figure: number) => (colouring === 'range' ? Math.log1p(Math.min(figure, 65504)) : figure);
  const top = largest(figures.map(([, figure]) => scaled(figure)).filter(Number.isFinite)) ?? 0;
  const describe = (figure: number) =>
    colouring === 'time'
      ? formatStepTime(figure, results.value?.trace.timing)
      : `${colouring === 'range' ? '±' : 'Δ '}${formatNumber(figure, 3)}`;
  return new Map(
    figures.map(([item, figure]) => [item, { level: Math.min(1, scaled(figure) / top) || 0, text: describe(figure) }]),
  );
}

export function alarmsOf(hierarchy: Hierarchy): Decoration['alarms'] {
  const alarms = new Map<Item, string>();
  const mark = (word: string, applies: (id: string) => boolean) => {
    for (const item of rollUp(hierarchy, (node) => (node.sources.some(applies) ? 1 : undefined), add).keys())
      alarms.set(item, word);
  };
  mark('NaN', (id) => figuresByNode.value.get(id)?.hasNaN ?? false);
  mark('overflow', (id) => results.value?.trace.firstOverflow?.sources.includes(id) ?? false);
  mark('culprit', (id) => id === comparison.value?.culprit?.name);
  mark('failed', (id) => id === unfinished.value?.node);
  if (opened.value?.model?.unsupported.length) mark('unsupported', (id) => unsupportedAt(id) !== undefined);
  return alarms;
}

/** The type from the last run, else the inferred one, else the declared one. */
export function describeValue(graph: IndexedGraph, value: GraphValue): string {
  const name = graph.names.get(value);
  const traced = name && statisticsByValue.value.get(keyOf(name));
  const inferred = name && !value.dims ? graphs.value.imported?.valuesByKey.get(keyOf(name)) : undefined;
  // The optimised IR may hold an ONNX value in another layout.
  const type = graph.view === 'optimized' ? value : (traced ?? inferred ?? value);
  return type.type === 'unknown' ? '' : formatType(type);
}
