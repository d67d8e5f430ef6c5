// Answers that are drawn on the picture.
import { formatShare } from 'onnxlens/inspect';
import type { Box, Pixels, PreparedPicture } from 'onnxlens/read';
import { PixelCanvas } from '../ui/PixelCanvas.tsx';

const SHOWN_CLASSES = 12;

const percent = (part: number, whole: number) => `${String((100 * part) / whole)}%`;

export function Boxes({ picture: { original, name }, boxes }: { picture: PreparedPicture; boxes: Box[] }) {
  return (
    <div class="overlay">
      <PixelCanvas pixels={original} label={`Boxes on ${name}`} />
      {boxes.map(({ left, top, right, bottom, label, index }, place) => (
        <div
          key={place}
          class="box"
          aria-hidden="true"
          style={{
            left: percent(left, original.width),
            top: percent(top, original.height),
            width: percent(right - left, original.width),
            height: percent(bottom - top, original.height),
            '--hue': String((index * 137.5) % 360),
          }}
        >
          <span>{label}</span>
        </div>
      ))}
    </div>
  );
}

interface MaskProps {
  picture?: PreparedPicture;
  pixels: Pixels;
  classes: { label: string; share: number; colour: number[] }[];
}

export function Mask({ picture, pixels, classes }: MaskProps) {
  return (
    <>
      <div class="overlay">
        {picture && <PixelCanvas pixels={picture.seen} />}
        <PixelCanvas class={picture && 'layer'} pixels={pixels} label="Mask" />
      </div>
      <ol class="tokens" aria-label="Classes in the mask">
        {classes.slice(0, SHOWN_CLASSES).map(({ label, share, colour }, place) => (
          <li key={place} style={{ borderLeft: `10px solid rgb(${colour.join(' ')})` }}>
            {label} <small>{formatShare(share, 1)}</small>
          </li>
        ))}
      </ol>
    </>
  );
}
