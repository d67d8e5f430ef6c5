import { signal } from '@preact/signals';
import type { ValueInfo } from 'onnxlens';
import { useEffect, useRef } from 'preact/hooks';
import { given, giveInput } from '../state/inputs.ts';
import { program } from '../state/model.ts';
import { run } from '../state/run.ts';
import { digitTensor, FIRST_STROKES, paintStrokes, type Stroke } from './digit.ts';

const PIXELS = 400;
const ORIGIN = 'drawn';
const drawn = signal<Stroke[]>([]);

export function takesDigits({ type, dims }: ValueInfo): boolean {
  return (
    type === 'float32' &&
    dims?.length === 4 &&
    dims.slice(1).join() === '1,28,28' &&
    (typeof dims[0] !== 'number' || dims[0] === 1)
  );
}

export function giveDrawing(name: string, strokes = FIRST_STROKES): Promise<void> {
  drawn.value = strokes;
  return giveInput(name, () => ({ origin: ORIGIN, value: digitTensor(strokes) }));
}

export function Pad({ name }: { name: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const strokes = given.value.get(name)?.origin === ORIGIN ? drawn.value : [];
  useEffect(() => {
    const context = canvas.current?.getContext('2d');
    if (context) paintStrokes(context, strokes, PIXELS / 14, (x, y) => [x * PIXELS, y * PIXELS]);
  });

  const pointOf = ({ offsetX, offsetY }: PointerEvent): Stroke[number] => {
    const size = canvas.current?.clientWidth ?? 1;
    return [offsetX / size, offsetY / size];
  };
  const begin = (event: PointerEvent) => {
    canvas.current?.setPointerCapture(event.pointerId);
    // The example is not the user's own, so their first stroke replaces it.
    void giveDrawing(name, [...(strokes === FIRST_STROKES ? [] : strokes), [pointOf(event)]]);
  };
  const extend = (event: PointerEvent) => {
    if (canvas.current?.hasPointerCapture(event.pointerId))
      drawn.value = drawn.value.with(-1, [...(drawn.value.at(-1) ?? []), pointOf(event)]);
  };
  const finish = () => {
    void giveDrawing(name, drawn.value);
    if (program.value) run();
  };
  return (
    <div class="pad">
      <canvas
        ref={canvas}
        width={PIXELS}
        height={PIXELS}
        role="img"
        aria-label="Pad to draw a digit on"
        onPointerDown={begin}
        onPointerMove={extend}
        onPointerUp={finish}
      />
      <div class="row">
        <span class="muted">Draw a digit</span>
        <button type="button" onClick={() => void giveDrawing(name, [])}>
          Clear
        </button>
      </div>
    </div>
  );
}
