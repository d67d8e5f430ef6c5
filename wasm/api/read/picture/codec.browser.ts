// The browser's own decoders. The build for Node takes codec.node.ts in place of this file.
import type { Pixels } from '../types.ts';
import { checkPixelCount } from './header.ts';

function canvasOf(width: number, height: number): OffscreenCanvasRenderingContext2D {
  const context = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
  if (!context) throw new Error('this browser cannot draw off screen');
  return context;
}

export async function decodePixels(bytes: Uint8Array): Promise<Pixels> {
  // Models are trained on the stored levels, since Python's libraries leave colour profiles alone.
  const bitmap = await createImageBitmap(new Blob([bytes as Uint8Array<ArrayBuffer>]), {
    colorSpaceConversion: 'none',
  });
  try {
    const { width, height } = bitmap;
    checkPixelCount('the picture', width, height);
    const context = canvasOf(width, height);
    context.drawImage(bitmap, 0, 0);
    return { width, height, data: context.getImageData(0, 0, width, height).data };
  } finally {
    bitmap.close();
  }
}

export async function encodePng({ width, height, data }: Pixels): Promise<Blob> {
  const context = canvasOf(width, height);
  context.putImageData(new ImageData(data, width, height), 0, 0);
  return context.canvas.convertToBlob();
}
