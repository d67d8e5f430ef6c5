import type { Sound } from 'onnxlens/read';
import { encodeWave } from 'onnxlens/sound';
import { useEffect, useMemo } from 'preact/hooks';

const BARS = 240;

/** A bar from the least to the greatest of each stretch, in a box that is `BARS` wide and runs from -1 to 1. */
function outline(samples: Float32Array): string {
  const length = Math.ceil(samples.length / BARS);
  return Array.from({ length: BARS }, (_, bar) => {
    const start = Math.floor((bar * samples.length) / BARS);
    const stretch = samples.subarray(start, start + length).filter(Number.isFinite);
    const high = stretch.reduce((most, sample) => Math.max(most, sample), 0.01);
    const low = stretch.reduce((least, sample) => Math.min(least, sample), -0.01);
    return `M${String(bar + 0.5)} ${(-high).toFixed(3)}V${(-low).toFixed(3)}`;
  }).join('');
}

/** A sound to look at and to play. `levels` is a curve from 0 to 1 to draw over it. */
export function Waveform({ sound, label, levels }: { sound: Sound; label: string; levels?: number[] }) {
  const path = useMemo(() => outline(sound.samples), [sound]);
  const address = useMemo(() => URL.createObjectURL(encodeWave(sound)), [sound]);
  useEffect(
    () => () => {
      URL.revokeObjectURL(address);
    },
    [address],
  );
  const curve = levels?.map(
    (level, at) => `${String(((at + 0.5) * BARS) / levels.length)},${String(0.95 - 1.9 * level)}`,
  );
  return (
    <div class="waveform">
      <svg viewBox={`0 -1 ${String(BARS)} 2`} preserveAspectRatio="none" role="img" aria-label={`Waveform of ${label}`}>
        <path d={path} />
        {curve && <polyline points={curve.join(' ')} />}
      </svg>
      <audio controls src={address} aria-label={`Play ${label}`} />
    </div>
  );
}
