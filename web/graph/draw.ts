// Paints the part of a scene that is in view, with less detail from further away.
import type { GraphValue } from 'onnxlens';
import { formatCount } from 'onnxlens/inspect';
import type { Palette } from '../ui/theme.ts';
import { pathTo, type Flow, type Item } from './hierarchy.ts';
import { operatorColour } from './operator-colours.ts';
import { BOX_HEIGHT, BOX_WIDTH, type Box, type Rectangle, type Scene } from './scene.ts';
import { strokeWires } from './wires.ts';

export interface Decoration {
  palette: Palette;
  selected: ReadonlySet<Item>;
  selectedFlows: ReadonlySet<Flow>;
  /** Nodes in each item. */
  sizes: ReadonlyMap<Item, number>;
  /** Items with a NaN or an unsupported operator in them, and the word for it. */
  alarms: ReadonlyMap<Item, string>;
  /** From 0 to 1, with the figure it stands for. */
  heat: ReadonlyMap<Item, { level: number; text: string }>;
  describe: (value: GraphValue) => string;
  nodeName: (id: string) => string;
}

export interface Viewport {
  x: number;
  y: number;
  k: number;
  width: number;
  height: number;
}

const TEXT_SCALE = 0.4;
const SHAPE_SCALE = 0.15;
const WIRE_SCALE = 0.04;
const FONT = 'system-ui, sans-serif';

function overlaps(a: Rectangle, b: Rectangle): boolean {
  return a.left <= b.right && a.right >= b.left && a.top <= b.bottom && a.bottom >= b.top;
}

/** A name is told apart by its end, an operator by its start. */
function shorten(text: string, length: number, keep: 'start' | 'end'): string {
  if (text.length <= length) return text;
  return keep === 'start' ? `${text.slice(0, length - 1)}…` : `…${text.slice(1 - length)}`;
}

/** A long name need not end in its operator, which is written above it. */
function withoutOperator(name: string, op: string): string {
  return name.length > 20 && name.endsWith(op) ? name.slice(0, -op.length).replace(/[/_]$/, '') : name;
}

/** `batch_size` becomes `batch` in a long type. */
function withShortSymbols(type: string): string {
  return type.length > 30 ? type.replace(/(?<=[a-z]{3})_\w+/g, '') : type;
}

function write(
  context: CanvasRenderingContext2D,
  text: string,
  x: number,
  y: number,
  font: string,
  colour: string,
  room?: number,
) {
  context.font = `${font} ${FONT}`;
  context.fillStyle = colour;
  context.fillText(text, x, y, room);
}

/** Nested frames alternate between two shades. */
function groundInside(frame: Item | null, palette: Palette): string {
  return frame && pathTo(frame).length % 2 ? palette.frame : palette.canvas;
}

/** On a patch of the ground of the frame that it stands in, which ends at `right`. */
function writeOverWires(
  context: CanvasRenderingContext2D,
  text: string,
  x: number,
  y: number,
  font: string,
  palette: Palette,
  frame: Item | null,
  right: number,
) {
  context.font = `${font} ${FONT}`;
  context.fillStyle = groundInside(frame, palette);
  context.fillRect(x - 1, y - 9, Math.min(right - x, context.measureText(text).width + 2), 12);
  write(context, text, x, y, font, palette.muted, BOX_WIDTH);
}

function drawShape(
  context: CanvasRenderingContext2D,
  box: Box,
  { palette, selected, alarms, heat }: Decoration,
  scale: number,
) {
  const { item, left, top, open } = box;
  const [width, height] = [box.right - left, box.bottom - top];
  const level = open ? undefined : heat.get(item)?.level;
  const outline = selected.has(item) ? palette.accent : alarms.has(item) && !open ? palette.danger : undefined;
  const stripe = item.node ? operatorColour(item.title) : palette.wire;
  if (scale < SHAPE_SCALE && !open) {
    context.fillStyle = outline ?? (level === undefined ? stripe : level > 0.3 ? palette.heat : palette.border);
    context.fillRect(left, top, Math.max(width, 2 / scale), Math.max(height, 0.5 / scale));
    return;
  }
  context.beginPath();
  context.roundRect(left, top, width, height, item.value ? height / 2 : 7);
  context.fillStyle = open ? groundInside(item, palette) : item.node ? palette.surface : palette.raised;
  context.fill();
  if (level) {
    context.globalAlpha = 0.62 * level;
    context.fillStyle = palette.heat;
    context.fill();
    context.globalAlpha = 1;
  }
  context.lineWidth = outline ? 2.5 : 1;
  context.strokeStyle = outline ?? (open ? palette.border : palette.wire);
  context.stroke();
  if (item.node && !open) {
    context.fillStyle = stripe;
    context.fillRect(left + 7, top + 9, 3, height - 18);
  }
}

function drawText(
  context: CanvasRenderingContext2D,
  box: Box,
  { palette, sizes, alarms, heat, describe, nodeName }: Decoration,
  frame: Rectangle,
  viewLeft: number,
) {
  const { item, left, top, right, bottom, open, values } = box;
  const centre = (left + right) / 2;
  context.textAlign = 'left';
  for (const [line, value] of values.slice(0, 2).entries()) {
    const more = line === 1 && values.length > 2 ? ` and ${String(values.length - 2)} more` : '';
    const label = shorten(withShortSymbols(describe(value)), 36, 'start') + more;
    writeOverWires(context, label, centre + 7, bottom + 14 + 12 * line, '10.5px', palette, item.parent, frame.right);
  }
  const title = item.children.length
    ? `${open ? '−' : '+'}  ${shorten(item.title, 20, 'end')}`
    : shorten(item.title, 24, 'start');
  if (open) {
    // The title of a wide frame stays in view.
    const start = Math.max(left, Math.min(viewLeft, right - BOX_WIDTH));
    writeOverWires(context, title, start + 10, top + 18, '600 11.5px', palette, item, right);
  } else if (item.value) {
    context.textAlign = 'center';
    write(context, shorten(item.title, 24, 'end'), centre, top + 18, '600 12px', palette.text, BOX_WIDTH - 20);
  } else {
    const alarm = alarms.get(item);
    const figure = alarm ?? heat.get(item)?.text ?? '';
    const [source = '', ...fused] = item.node?.sources ?? [];
    const name = item.node
      ? withoutOperator(nodeName(source), item.title) + (fused.length ? ` +${String(fused.length)}` : '')
      : formatCount(sizes.get(item) ?? item.children.length, sizes.has(item) ? 'node' : 'value');
    const quiet = heat.has(item) ? palette.text : palette.muted;
    write(context, title, left + 17, top + 18, '600 12.5px', palette.text, BOX_WIDTH - 26);
    write(
      context,
      shorten(name, 28 - Math.ceil(figure.length * 1.4), 'end'),
      left + 17,
      top + 33,
      '10.5px',
      quiet,
      BOX_WIDTH - 26 - 7 * figure.length,
    );
    context.textAlign = 'right';
    write(context, figure, right - 8, top + 33, '600 10.5px', alarm && !heat.has(item) ? palette.danger : palette.text);
  }
}

export function drawScene(
  context: CanvasRenderingContext2D,
  scene: Scene,
  { x, y, k, width, height }: Viewport,
  decoration: Decoration,
) {
  const { palette, selectedFlows } = decoration;
  const ratio = context.canvas.width / width;
  context.resetTransform();
  context.fillStyle = palette.canvas;
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
  context.setTransform(ratio * k, 0, 0, ratio * k, ratio * x, ratio * y);

  // Widened for the labels, which stand outside their boxes.
  const view = {
    left: -x / k - BOX_WIDTH,
    top: -y / k - BOX_HEIGHT,
    right: (width - x) / k,
    bottom: (height - y) / k + BOX_HEIGHT,
  };
  const boxes = [...scene.boxes.values()].filter((box) => overlaps(box, view));
  if (k >= WIRE_SCALE) {
    for (const box of boxes) if (box.open) drawShape(context, box, decoration, k);
    const wires = scene.wires.filter((wire) => overlaps(wire, view));
    context.lineWidth = 1 / Math.min(1, k * ratio);
    strokeWires(context, wires, view, palette.wire, k >= SHAPE_SCALE);
    context.lineWidth *= 1.8;
    strokeWires(
      context,
      wires.filter(({ flow }) => selectedFlows.has(flow)),
      view,
      palette.accent,
      k >= SHAPE_SCALE,
    );
  }
  for (const box of boxes) if (!box.open) drawShape(context, box, decoration, k);
  if (k >= TEXT_SCALE)
    for (const box of boxes)
      drawText(context, box, decoration, (box.item.parent && scene.boxes.get(box.item.parent)) ?? view, -x / k);
}
