// Lays out the open part of a hierarchy. Each open group is laid out alone, then stands in its parent as one big unit.
import type { GraphValue } from 'onnxlens';
import { pace } from 'onnxlens/inspect';
import { pathTo, visibleItem, type Flow, type Hierarchy, type Item } from './hierarchy.ts';
import { layOut, Unit, type Layers, type Net, type Port } from './layers.ts';

export interface Rectangle {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export interface Box extends Rectangle {
  item: Item;
  open: boolean;
  /** The values that leave it. */
  values: GraphValue[];
}

export interface Wire extends Rectangle {
  flow: Flow;
  /** x and y in turn. */
  points: number[];
  arrow: boolean;
}

export interface Scene extends Rectangle {
  hierarchy: Hierarchy;
  /** Frames before what is in them. */
  boxes: Map<Item, Box>;
  wires: Wire[];
}

export const BOX_WIDTH = 184;
export const BOX_HEIGHT = 42;
const PILL_HEIGHT = 28;

/** A value's way through one group. A missing end is on the group's frame. */
interface Passage {
  source?: Item;
  targets: Set<Item>;
  leaves: boolean;
}

interface Frame {
  layers: Layers;
  units: Map<Item, Unit>;
  pins: Map<Flow, Unit>;
  nets: Map<Flow, Net>;
}

async function findPassages({ root, flows, open }: Hierarchy, signal: AbortSignal) {
  const passages = new Map<Item, Map<Flow, Passage>>();
  const passage = (container: Item, flow: Flow): Passage => {
    const inside = passages.get(container) ?? new Map<Flow, Passage>();
    const found = inside.get(flow) ?? { targets: new Set(), leaves: false };
    passages.set(container, inside.set(flow, found));
    return found;
  };
  for (const [index, flow] of flows.entries()) {
    if (index % 512 === 0) await pace(signal);
    const from = pathTo(visibleItem(flow.producer, open));
    for (const consumer of flow.consumers) {
      const to = pathTo(visibleItem(consumer, open));
      const fork = from.findIndex((item, depth) => item !== to[depth]);
      if (fork < 0 || fork >= to.length) continue;
      for (const [depth, item] of from.entries()) {
        if (depth < fork) continue;
        const way = passage(item.parent ?? root, flow);
        way.source = item;
        way.leaves ||= depth > fork;
      }
      for (const item of to.slice(fork)) passage(item.parent ?? root, flow).targets.add(item);
    }
  }
  return passages;
}

async function layOutFrame(
  container: Item,
  passages: Map<Flow, Passage> | undefined,
  frames: Map<Item, Frame>,
  signal: AbortSignal,
): Promise<Frame> {
  const units = new Map<Item, Unit>();
  for (const child of container.children) {
    const size = frames.get(child)?.layers ?? { width: BOX_WIDTH, height: child.value ? PILL_HEIGHT : BOX_HEIGHT };
    units.set(child, new Unit(size.width, size.height));
  }
  const pins = new Map<Flow, Unit>();
  const nets = new Map<Flow, Net>();
  for (const [flow, { source, targets, leaves }] of passages ?? []) {
    if (nets.size % 512 === 0) await pace(signal);
    const portOn = (item: Item): Port => {
      const unit = units.get(item) ?? new Unit(0, 0);
      const pin = frames.get(item)?.pins.get(flow);
      return { unit, offset: pin ? pin.x - unit.width / 2 : 0 };
    };
    const pinAt = (side: 'top' | 'bottom'): Port => {
      const unit = new Unit(0, 0, side);
      pins.set(flow, unit);
      return { unit, offset: 0 };
    };
    nets.set(flow, {
      source: source ? portOn(source) : pinAt('top'),
      targets: [...Array.from(targets, portOn), ...(leaves ? [pinAt('bottom')] : [])],
    });
  }
  const layers = await layOut([...units.values(), ...pins.values()], [...nets.values()], BOX_WIDTH, () => pace(signal));
  return { layers, units, pins, nets };
}

/** Lists of points: the lane, then a branch to each target. */
function route({ source, targets, lane }: Net, { rows }: Layers): { points: number[]; target?: Port }[] {
  const { unit, offset } = source;
  const start = [unit.x + offset, rows[unit.rank].top + unit.height, unit.x + offset, rows[unit.rank].bottom];
  const branches = targets.map((target) => {
    const { rank, x } = target.unit;
    const from = lane !== undefined && rank > unit.rank + 1 ? [lane, rows[rank - 1].bottom] : start;
    return { points: [...from, x + target.offset, rows[rank].top], target };
  });
  if (lane === undefined) return branches;
  const last = targets.reduce((rank, target) => Math.max(rank, target.unit.rank), 0);
  return [{ points: [...start, lane, rows[unit.rank + 1].top, lane, rows[last - 1].bottom] }, ...branches];
}

function wireAt(left: number, top: number, flow: Flow, local: number[], arrow: boolean): Wire {
  const wire = { flow, arrow, points: local, left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (let i = 0; i < local.length; i += 2) {
    const [x, y] = [(local[i] += left), (local[i + 1] += top)];
    wire.left = Math.min(wire.left, x);
    wire.right = Math.max(wire.right, x);
    wire.top = Math.min(wire.top, y);
    wire.bottom = Math.max(wire.bottom, y);
  }
  return wire;
}

export async function buildScene(hierarchy: Hierarchy, signal: AbortSignal): Promise<Scene> {
  const { root, items, open } = hierarchy;
  const passages = await findPassages(hierarchy, signal);
  const containers = items.filter((item) => open.has(item) && visibleItem(item, open) === item);
  const frames = new Map<Item, Frame>();
  for (const container of containers.toReversed()) {
    frames.set(container, await layOutFrame(container, passages.get(container), frames, signal));
  }

  const boxes = new Map<Item, Box>();
  const wires: Wire[] = [];
  for (const [container, { layers, units, nets }] of [...frames].reverse()) {
    await pace(signal);
    const { left, top } = boxes.get(container) ?? { left: 0, top: 0 };
    const closed = new Set<Unit>();
    for (const [item, unit] of units) {
      const [x, y] = [left + unit.x - unit.width / 2, top + layers.rows[unit.rank].top];
      boxes.set(item, {
        item,
        open: frames.has(item),
        values: [],
        left: x,
        top: y,
        right: x + unit.width,
        bottom: y + unit.height,
      });
      if (item.node || !frames.has(item)) closed.add(unit);
    }
    for (const [index, [flow, net]] of [...nets].entries()) {
      if (index % 512 === 0) await pace(signal);
      if (closed.has(net.source.unit)) boxes.get(visibleItem(flow.producer, open))?.values.push(flow.value);
      for (const { points, target } of route(net, layers)) {
        wires.push(wireAt(left, top, flow, points, target !== undefined && closed.has(target.unit)));
      }
    }
  }
  const { width = 0, height = 0 } = frames.get(root)?.layers ?? {};
  return { hierarchy, boxes, wires, left: 0, top: 0, right: width, bottom: height };
}

/** The innermost box at a point. Of an open frame, only its title counts. */
export function boxAt({ boxes }: Scene, x: number, y: number): Box | undefined {
  return [...boxes.values()].findLast(
    (box) => x >= box.left && x <= box.right && y >= box.top && y <= (box.open ? box.top + PILL_HEIGHT : box.bottom),
  );
}
