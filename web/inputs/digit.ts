// Strokes as the picture of a digit, prepared the way MNIST's were.
import type { Tensor } from 'onnxlens';

/** Points from 0 to 1 across the pad. */
export type Stroke = [x: number, y: number][];

const SIZE = 28;
const INK_BOX = 18;

function arc(centreY: number, radius: number, from: number, to: number): Stroke {
  return Array.from({ length: 25 }, (_, i) => {
    const angle = Math.PI * (from + ((to - from) * i) / 24);
    return [0.48 + 1.15 * radius * Math.cos(angle), centreY + radius * Math.sin(angle)];
  });
}

/** What is on the pad when the page opens: a three. */
export const FIRST_STROKES: Stroke[] = [[...arc(0.33, 0.15, -0.85, 0.55), ...arc(0.65, 0.17, -0.55, 0.85)]];

/** White on black. `place` maps a point to pixels. */
export function paintStrokes(
  context: CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D,
  strokes: Stroke[],
  lineWidth: number,
  place: (x: number, y: number) => [number, number],
): void {
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
  Object.assign(context, { strokeStyle: 'white', lineWidth, lineCap: 'round', lineJoin: 'round' });
  for (const stroke of strokes) {
    context.beginPath();
    for (const point of [stroke[0], ...stroke]) context.lineTo(...place(...point));
    context.stroke();
  }
}

/** Scaled to a 20-pixel box, with the centre of the ink in the middle. */
export function digitTensor(strokes: Stroke[]): Tensor {
  const context = new OffscreenCanvas(SIZE, SIZE).getContext('2d', { willReadFrequently: true });
  const points = strokes.flat();
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const scale = INK_BOX / Math.max(0.1, ...[xs, ys].map((values) => Math.max(...values) - Math.min(...values)));
  const centre = [xs, ys].map((values) => (Math.max(...values) + Math.min(...values)) / 2);
  const render = () => {
    if (!context) throw new Error('This browser cannot draw off screen.');
    paintStrokes(context, strokes, 2.4, (x, y) => [
      SIZE / 2 + (x - centre[0]) * scale,
      SIZE / 2 + (y - centre[1]) * scale,
    ]);
    const { data } = context.getImageData(0, 0, SIZE, SIZE);
    return Float32Array.from({ length: SIZE * SIZE }, (_, i) => data[4 * i] / 255);
  };
  const ink = render();
  const mass = ink.reduce((sum, level) => sum + level, 0) || 1;
  centre[0] += ink.reduce((sum, level, i) => sum + level * ((i % SIZE) - SIZE / 2), 0) / mass / scale;
  centre[1] += ink.reduce((sum, level, i) => sum + level * (Math.floor(i / SIZE) - SIZE / 2), 0) / mass / scale;
  return { type: 'float32', dims: [1, 1, SIZE, SIZE], data: render() };
}
