// Keeps the canvas in step with the page's state, and turns clicks and keys into selections.
import { computed, effect, signal, untracked, type ReadonlySignal } from '@preact/signals';
import { pace } from 'onnxlens/inspect';
import { shownColouring } from '../state/comparison.ts';
import { keyOf, type IndexedGraph } from '../state/indexed-graph.ts';
import { drawnGraph, graphs, nodeName, onnxNode, shownGraph } from '../state/model.ts';
import { inspected, inspectValue, nodesSelectedIn, reveals, selection, selectNodes } from '../state/selection.ts';
import { report } from '../state/tasks.ts';
import { grouped, view } from '../state/view.ts';
import { palette } from '../ui/theme.ts';
import { Camera } from './camera.ts';
import { alarmsOf, describeValue, heatOf } from './decorate.ts';
import { drawScene } from './draw.ts';
import { buildHierarchy, nodesUnder, pathTo, sizesOf, visibleItem, type Hierarchy, type Item } from './hierarchy.ts';
import { neighbour, type Direction } from './navigate.ts';
import { boxAt, buildScene, type Scene } from './scene.ts';

/** Kept, so that each view remembers which groups are open. */
const hierarchies = [new WeakMap<IndexedGraph, Hierarchy>(), new WeakMap<IndexedGraph, Hierarchy>()];

/** Reacts now and whenever one of the sources changes. Returns a function that stops it. */
function watch(sources: ReadonlySignal<unknown>[], react: () => void): () => void {
  return effect(() => {
    for (const source of sources) source.valueOf();
    untracked(react);
  });
}

export class GraphController {
  readonly shown = signal<{ scene: Scene; graph: IndexedGraph } | null>(null);
  readonly camera: Camera;
  /** Where the keyboard is. */
  private cursor: Item | undefined;
  private layingOut = new AbortController();
  private readonly stops: (() => void)[];

  constructor(canvas: HTMLCanvasElement) {
    this.camera = new Camera(canvas);
    const hierarchy = computed(() => this.shown.value?.scene.hierarchy);
    const sizes = computed(() => (hierarchy.value ? sizesOf(hierarchy.value) : new Map<Item, number>()));
    const alarms = computed(() => (hierarchy.value ? alarmsOf(hierarchy.value) : new Map<Item, string>()));
    const heat = computed(
      () => this.shown.value && heatOf(this.shown.value.scene, this.shown.value.graph, shownColouring.value),
    );
    const selected = computed(() => this.selectedItems());
    const selectedFlows = computed(() => {
      const items = selected.value;
      return new Set(
        hierarchy.value?.flows.filter(
          ({ producer, consumers }) => items.has(producer) || consumers.some((item) => items.has(item)),
        ),
      );
    });
    this.camera.paint = (context, viewport) => {
      const shown = this.shown.value;
      if (!shown || !heat.value) return;
      drawScene(context, shown.scene, viewport, {
        palette: palette.value,
        selected: selected.value,
        selectedFlows: selectedFlows.value,
        sizes: sizes.value,
        alarms: alarms.value,
        heat: heat.value,
        nodeName,
        describe: (value) => describeValue(shown.graph, value),
      });
    };
    this.stops = [
      watch([shownGraph, grouped, reveals], () => {
        this.display(shownGraph.value, grouped.value).catch(report);
      }),
      watch([palette, selected, alarms, heat, graphs], () => {
        this.camera.redraw();
      }),
    ];
  }

  dispose(): void {
    for (const stop of this.stops) stop();
    this.layingOut.abort();
    this.camera.dispose();
  }

  fit(): void {
    if (this.shown.value) this.camera.fit(this.shown.value.scene);
  }

  setAllOpen(isOpen: boolean): void {
    if (!this.shown.value) return;
    const {
      scene: { hierarchy },
      graph,
    } = this.shown.value;
    for (const item of hierarchy.items) {
      if (isOpen && item.children.length) hierarchy.open.add(item);
      else if (item.parent && item.kind !== 'region') hierarchy.open.delete(item);
    }
    this.layOut(hierarchy, graph).then((scene) => {
      this.start(scene);
    }, report);
  }

  itemAt(event: MouseEvent): Item | undefined {
    return this.shown.value ? boxAt(this.shown.value.scene, ...this.camera.locate(event))?.item : undefined;
  }

  click(event: MouseEvent): void {
    const item = this.itemAt(event);
    const box = item && this.shown.value?.scene.boxes.get(item);
    const isOnSign = box && this.camera.locate(event)[0] < box.left + 32;
    if (item?.children.length && (isOnSign || event.detail === 2)) this.toggle(item);
    else this.select(item, event.shiftKey || event.ctrlKey || event.metaKey);
  }

  press(event: KeyboardEvent): void {
    const scene = this.shown.value?.scene;
    if (!scene || event.ctrlKey || event.metaKey || event.altKey) return;
    const at = this.cursor && scene.boxes.get(visibleItem(this.cursor, scene.hierarchy.open));
    if (event.key.startsWith('Arrow')) {
      const next = neighbour(scene, at, event.key as Direction);
      if (next) {
        this.select(next.item, event.shiftKey);
        this.camera.show(next);
      }
    } else if (event.key === 'Enter' && at?.item.children.length) this.toggle(at.item);
    else if (event.key === 'Backspace' && at?.item.parent?.parent) this.toggle(at.item.parent);
    else if (event.key === 'Escape') this.select(undefined, false);
    else if (event.key === '+' || event.key === '=') this.camera.zoomBy(1.3);
    else if (event.key === '-') this.camera.zoomBy(1 / 1.3);
    else if (event.key === '0') this.fit();
    else return;
    event.preventDefault();
  }

  private select(item: Item | undefined, extend: boolean): void {
    this.cursor = item;
    if (item?.value) inspectValue(this.shown.value?.graph.names.get(item.value) ?? null);
    else selectNodes(view.value, item ? nodesUnder(item) : [], { extend, reveal: false });
  }

  /** The item stays where it is on the screen. */
  private toggle(item: Item): void {
    if (!this.shown.value) return;
    const { scene: before, graph } = this.shown.value;
    const { open } = before.hierarchy;
    if (!open.delete(item)) open.add(item);
    this.cursor = item;
    this.layOut(before.hierarchy, graph).then((after) => {
      const [from, to] = [before.boxes.get(item), after.boxes.get(item)];
      const { k } = this.camera.viewport;
      if (from && to)
        this.camera.panBy((k * (from.left + from.right - to.left - to.right)) / 2, k * (from.top - to.top));
    }, report);
  }

  private itemsOfSelection(hierarchy: Hierarchy, graph: IndexedGraph): Item[] {
    if (selection.value) return nodesSelectedIn(graph).flatMap((node) => hierarchy.itemOf.get(node) ?? []);
    const shown = inspected.value && graph.valuesByKey.get(keyOf(inspected.value));
    return shown ? hierarchy.items.filter(({ value }) => value === shown) : [];
  }

  private selectedItems(): Set<Item> {
    if (!this.shown.value) return new Set();
    const {
      scene: { hierarchy },
      graph,
    } = this.shown.value;
    return new Set(this.itemsOfSelection(hierarchy, graph).map((item) => visibleItem(item, hierarchy.open)));
  }

  /** Stops the layout under way, and gives the signal that stops the next. */
  private supersede(): AbortSignal {
    this.layingOut.abort();
    this.layingOut = new AbortController();
    return this.layingOut.signal;
  }

  private async layOut(hierarchy: Hierarchy, graph: IndexedGraph): Promise<Scene> {
    const stale = this.supersede();
    const scene = await buildScene(hierarchy, stale);
    await pace(stale);
    this.shown.value = { scene, graph };
    drawnGraph.value = graph;
    return scene;
  }

  private start(scene: Scene): void {
    this.camera.start(scene, neighbour(scene, undefined, 'ArrowDown') ?? scene);
  }

  /** Shows a graph with the selection in view. */
  private async display(graph: IndexedGraph | undefined, byScope: boolean): Promise<void> {
    if (!graph) return;
    const stale = this.supersede();
    await pace(stale);
    const cache = hierarchies[Number(byScope)];
    const hierarchy = cache.get(graph) ?? (await buildHierarchy(graph.graph, byScope, stale, onnxNode));
    cache.set(graph, hierarchy);
    const items = this.itemsOfSelection(hierarchy, graph);
    const target = items.at(0);
    for (const item of target ? pathTo(target).slice(0, -1) : []) hierarchy.open.add(item);

    let scene = this.shown.peek()?.scene;
    const isNew = scene?.hierarchy !== hierarchy;
    if (!scene || isNew || (target && !scene.boxes.has(target))) scene = await this.layOut(hierarchy, graph);
    if (isNew) this.start(scene);
    this.cursor = target;
    const box = target && scene.boxes.get(target);
    if (box) this.camera.show(box);
  }
}
