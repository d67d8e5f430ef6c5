import type { Reading } from 'onnxlens/read';
import type { ComponentChildren } from 'preact';
import { PixelCanvas } from '../ui/PixelCanvas.tsx';
import { tokensAlong } from './labels.ts';

/** More would not be legible, so then only some are named. */
const MOST_LABELS = 24;

interface LabelledMapProps {
  reading: Reading;
  dims: readonly number[];
  channelsLast: boolean;
  /** The map's place among all of them, from 0 to 1. */
  share: number;
  image: ImageData;
  children: ComponentChildren;
}

function Axis({ tokens, side }: { tokens?: string[]; side: 'rows' | 'columns' }) {
  const step = Math.ceil((tokens?.length ?? 0) / MOST_LABELS);
  return (
    <span class={`axis ${side}`}>
      {tokens?.map((token, index) => (
        <span key={index}>{index % step === 0 && token}</span>
      ))}
    </span>
  );
}

/** One map with tokens along its sides, or over the picture that it was computed from. */
export function LabelledMap({ reading, dims, channelsLast, share, image, children }: LabelledMapProps) {
  const first = Math.floor(share * dims[0] + 1e-9);
  const last = channelsLast ? dims.length - 2 : dims.findLastIndex((dim) => dim !== 1);
  const seen = (reading.pictures?.items.at(first) ?? reading.pictures?.items[0])?.seen;
  // Strides round a map's sides, each by less than one element.
  const isFeatureMap =
    seen &&
    dims.length === 4 &&
    Math.abs(dims[last] / seen.width - dims[last - 1] / seen.height) <= 1 / Math.min(seen.width, seen.height);
  if (isFeatureMap) {
    return (
      <span class="overlay" role="img" aria-label="The map over the picture">
        <PixelCanvas class="grey" pixels={seen} />
        <PixelCanvas class="layer" pixels={image} />
      </span>
    );
  }
  const [rows, columns] = [last - 1, last].map((axis) => tokensAlong(reading, dims, axis, first));
  if (!rows && !columns) return <>{children}</>;
  return (
    <span class="labelled">
      <span />
      <Axis side="columns" tokens={columns} />
      <Axis side="rows" tokens={rows} />
      {children}
    </span>
  );
}
