// Draws edges at a cost that is bounded however tangled the graph is.
import type { Rectangle, Wire } from './scene.ts';

/** More than this many in view are a blur, so those that only pass through are thinned out. */
const MOST_DETAILED = 150;
const MOST_PLAIN = 1200;
/** A longer curve is drawn straight. */
const LONGEST_CURVE = 3000;

function thinned(wires: Wire[], most: number): Wire[] {
  const stride = Math.ceil(wires.length / most);
  return stride > 1 ? wires.filter((_, index) => index % stride === 0) : wires;
}

function addClippedLine(context: CanvasRenderingContext2D, [x0, y0, x1, y1]: number[], view: Rectangle): void {
  const span = (from: number, to: number, low: number, high: number) => {
    const [a, b] = [(low - from) / (to - from || 1e-9), (high - from) / (to - from || 1e-9)];
    return [Math.min(a, b), Math.max(a, b)];
  };
  const [across, down] = [span(x0, x1, view.left, view.right), span(y0, y1, view.top, view.bottom)];
  const [start, end] = [Math.max(0, across[0], down[0]), Math.min(1, across[1], down[1])];
  if (start >= end) return;
  context.moveTo(x0 + (x1 - x0) * start, y0 + (y1 - y0) * start);
  context.lineTo(x0 + (x1 - x0) * end, y0 + (y1 - y0) * end);
}

function strokeWire(
  context: CanvasRenderingContext2D,
  { points, arrow }: Wire,
  view: Rectangle,
  isDetailed: boolean,
): void {
  // A path for each wire: a rasteriser slows down badly on a single path of hundreds of curves.
  context.beginPath();
  for (let i = 0; i + 2 < points.length; i += 2) {
    const segment = points.slice(i, i + 4);
    const [x0, y0, x1, y1] = segment;
    if (!isDetailed || Math.abs(x1 - x0) < 0.5 || Math.hypot(x1 - x0, y1 - y0) > LONGEST_CURVE) {
      addClippedLine(context, segment, view);
      continue;
    }
    const bend = y1 > y0 ? (y1 - y0) * 0.6 : 80;
    context.moveTo(x0, y0);
    context.bezierCurveTo(x0, y0 + bend, x1, y1 - bend, x1, y1);
  }
  context.stroke();
  if (!arrow || !isDetailed) return;
  const [x, y] = points.slice(-2);
  context.beginPath();
  context.moveTo(x, y);
  context.lineTo(x - 3.5, y - 6);
  context.lineTo(x + 3.5, y - 6);
  context.fill();
}

export function strokeWires(
  context: CanvasRenderingContext2D,
  wires: Wire[],
  view: Rectangle,
  colour: string,
  isClose: boolean,
): void {
  const isInView = (x = 0, y = 0) => x >= view.left && x <= view.right && y >= view.top && y <= view.bottom;
  const ending: Wire[] = [];
  const passing: Wire[] = [];
  for (const wire of wires) (isInView(wire.points.at(-2), wire.points.at(-1)) ? ending : passing).push(wire);
  context.strokeStyle = context.fillStyle = colour;
  for (const wire of thinned(passing, MOST_DETAILED)) strokeWire(context, wire, view, isClose);
  for (const wire of thinned(ending, MOST_PLAIN))
    strokeWire(context, wire, view, isClose && ending.length < 2 * MOST_DETAILED);
}
