import { visibleItem, type Item } from './hierarchy.ts';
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

/** Up and down follow the edges where there are any; otherwise the nearest box that way is next. */
export function neighbour(scene: Scene, from: Box | undefined, direction: Direction): Box | undefined {
  const boxes = [...scene.boxes.values()].filter((box) => !box.open && box !== from);
  const origin = from ?? { ...scene, top: -1 };
  const across = (box: Box) => (box.left + box.right - origin.left - origin.right) / 2;
  const down = (box: Box) => box.top - origin.top;
  const isVertical = !from || direction === 'ArrowUp' || direction === 'ArrowDown';
  const sign = !from || direction === 'ArrowDown' || direction === 'ArrowRight' ? 1 : -1;
  const ahead = boxes.filter((box) => sign * (isVertical ? down(box) : across(box)) > 0.5);
  const linked = from && isVertical ? connected(scene, from.item, sign > 0) : new Set();
  const distance = (box: Box) => Math.abs(across(box)) + 4 * Math.abs(down(box)) + (linked.has(box.item) ? 0 : 1e9);
  return ahead.reduce<Box | undefined>(
    (best, box) => (best && distance(best) <= distance(box) ? best : box),
    undefined,
  );
}
