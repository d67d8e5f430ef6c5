import { pathTo, visibleItem, type Item } from './hierarchy.ts';
import type { Box, Scene } from './scene.ts';

export type Direction = 'ArrowUp' | 'ArrowDown' | 'ArrowLeft' | 'ArrowRight';

function connected({ hierarchy: { flows, open } }: Scene, item: Item, downwards: boolean): Set<Item> {
  const found = new Set<Item>();
  for (const flow of flows) {
    const producer = visibleItem(flow.producer, open);
    for (const consumer of flow.consumers.map((reader) => visibleItem(reader, open))) {
      if ((downwards ? producer : consumer) === item) found.add(downwards ? consumer : producer);
    }
  }
  return found;
}

/** Follows the edges, but through the inside of an open If or Loop: in at its top and out of its regions' outputs. */
function leadsTo(scene: Scene, { item, open }: Box, downwards: boolean): (other: Box) => boolean {
  const isInside = (inner: Item, outer: Item) => pathTo(inner).includes(outer);
  if (downwards && open) return (other) => isInside(other.item, item);
  const owner = pathTo(item).findLast((outer) => outer.node && outer !== item);
  const linked = connected(scene, downwards && item.kind === 'output' && owner ? owner : item, downwards);
  if (downwards) return (other) => linked.has(other.item);
  const entered = [...linked].filter((producer) => scene.boxes.get(producer)?.open);
  return (other) =>
    linked.has(other.item) || other.item === owner || entered.some((producer) => isInside(other.item, producer));
}

/** Up and down follow the edges where there are any; otherwise the nearest box that way is next. */
export function neighbour(scene: Scene, from: Box | undefined, direction: Direction): Box | undefined {
  const boxes = [...scene.boxes.values()].filter((box) => (!box.open || box.item.node) && box !== from);
  const origin = from ?? { ...scene, top: -1 };
  const across = (box: Box) => (box.left + box.right - origin.left - origin.right) / 2;
  const down = (box: Box) => box.top - origin.top;
  const isVertical = !from || direction === 'ArrowUp' || direction === 'ArrowDown';
  const sign = !from || direction === 'ArrowDown' || direction === 'ArrowRight' ? 1 : -1;
  const isLinked = from && isVertical ? leadsTo(scene, from, sign > 0) : () => false;
  let best: { box: Box; distance: number } | undefined;
  for (const box of boxes) {
    if (sign * (isVertical ? down(box) : across(box)) <= 0.5) continue;
    const distance = Math.abs(across(box)) + 4 * Math.abs(down(box)) + (isLinked(box) ? 0 : 1e9);
    if (!best || distance < best.distance) best = { box, distance };
  }
  return best?.box;
}
