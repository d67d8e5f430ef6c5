// Panning and zooming of a canvas, and painting at most once a frame.
import { select } from 'd3-selection';
import { zoom, zoomIdentity, zoomTransform } from 'd3-zoom';
import type { Viewport } from './draw.ts';
import type { Rectangle } from './scene.ts';

const READABLE_SCALE = 0.72;
const PADDING = 16;

export class Camera {
  paint: (context: CanvasRenderingContext2D, viewport: Viewport) => void = () => undefined;
  private frame = 0;
  /** Of the canvas at the last move, so that the middle stays in place when it is resized. */
  private width = 0;
  private height = 0;
  /** The last box that was asked for. It stays in view if the canvas shrinks. */
  private wanted: Rectangle | undefined;
  private readonly behaviour = zoom<HTMLCanvasElement, unknown>();
  private readonly resizing: ResizeObserver;

  constructor(private readonly canvas: HTMLCanvasElement) {
    // Models are tall, so the wheel scrolls. Browsers report a pinch as a wheel with Ctrl.
    this.behaviour
      .scaleExtent([1e-4, 3])
      .clickDistance(4)
      .wheelDelta((event) => -Math.max(-30, Math.min(30, event.deltaY)) / 100)
      .filter((event: MouseEvent) => (event.type === 'wheel' ? event.ctrlKey || event.metaKey : !event.button))
      .on('zoom', () => {
        this.redraw();
      });
    select(canvas).call(this.behaviour).on('dblclick.zoom', null);
    canvas.addEventListener(
      'wheel',
      (event) => {
        if (event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        const pixels = event.deltaMode ? 20 : 1;
        this.panBy(-event.deltaX * pixels, -event.deltaY * pixels);
      },
      { passive: false },
    );
    this.resizing = new ResizeObserver(() => {
      const kept = this.wanted && this.isInView(this.wanted, this.width, this.height) ? this.wanted : undefined;
      this.panBy((canvas.clientWidth - this.width) / 2, 0);
      if (kept && !this.isInView(kept)) this.centre(kept, this.viewport.k);
    });
    this.resizing.observe(canvas);
  }

  get viewport(): Viewport {
    const { x, y, k } = zoomTransform(this.canvas);
    return { x, y, k, width: this.canvas.clientWidth, height: this.canvas.clientHeight };
  }

  dispose(): void {
    this.resizing.disconnect();
    cancelAnimationFrame(this.frame);
  }

  redraw(): void {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      const { canvas, viewport } = this;
      const [width, height] = [viewport.width, viewport.height].map((size) => Math.round(size * devicePixelRatio));
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      const context = canvas.getContext('2d', { alpha: false });
      if (context && width && height) this.paint(context, viewport);
    });
  }

  /** The point of the scene under the pointer. */
  locate({ offsetX, offsetY }: MouseEvent): [number, number] {
    return zoomTransform(this.canvas).invert([offsetX, offsetY]);
  }

  panBy(dx: number, dy: number): void {
    const { x, y, k } = this.viewport;
    this.moveTo(x + dx, y + dy, k);
  }

  zoomBy(factor: number): void {
    this.behaviour.scaleBy(select(this.canvas), factor);
  }

  fit(scene: Rectangle): void {
    this.centre(scene, this.scaleToFit(scene));
  }

  /** All of a small scene, or the start of a large one at a size that can be read. */
  start(scene: Rectangle, first: Rectangle): void {
    this.wanted = undefined;
    const { width } = this.viewport;
    const k = 0.85;
    const across = scene.right * k < width ? scene : first;
    if (this.scaleToFit(scene) >= READABLE_SCALE) this.fit(scene);
    else this.moveTo(width / 2 - (k * (across.left + across.right)) / 2, -k * first.top + PADDING, k);
  }

  /** Moves only if the box is out of view or too small to read. */
  show(box: Rectangle): void {
    const { k } = this.viewport;
    this.wanted = box;
    if (!this.isInView(box) || k < READABLE_SCALE / 2) this.centre(box, Math.max(k, READABLE_SCALE));
  }

  private isInView(box: Rectangle, width = this.canvas.clientWidth, height = this.canvas.clientHeight): boolean {
    const { x, y, k } = this.viewport;
    return box.left * k + x >= 0 && box.right * k + x <= width && box.top * k + y >= 0 && box.bottom * k + y <= height;
  }

  private scaleToFit({ right, bottom }: Rectangle): number {
    const { width, height } = this.viewport;
    return Math.max(1e-4, Math.min(1, (width - 2 * PADDING) / right, height / bottom));
  }

  private centre({ left, top, right, bottom }: Rectangle, k: number): void {
    const { width, height } = this.viewport;
    this.moveTo((width - k * (left + right)) / 2, Math.max((height - k * (top + bottom)) / 2, -k * top), k);
  }

  private moveTo(x: number, y: number, k: number): void {
    this.width = this.canvas.clientWidth;
    this.height = this.canvas.clientHeight;
    this.behaviour.transform(select(this.canvas), zoomIdentity.translate(x, y).scale(k));
  }
}
