import { useSignal } from '@preact/signals';
import type { Tensor } from 'onnxlens';
import { formatNumber, pace, type Statistics } from 'onnxlens/inspect';
import { useCallback, useContext, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Checkbox, NumberField } from '../ui/controls.tsx';
import { useAsync } from '../ui/use-async.ts';
import { lazy } from '../ui/lazy.tsx';
import { InputContext } from './labels.ts';
import { planeImage, planesOf, RAMPS } from './planes.ts';

const PAGE = 16;

const LabelledMap = lazy(async () => (await import('./LabelledMap.tsx')).LabelledMap);

function Picture({ image, label }: { image: ImageData; label: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => canvas.current?.getContext('2d')?.putImageData(image, 0, 0), [image]);
  const aspectRatio = String(Math.max(0.75, Math.min(4, image.width / image.height)));
  return (
    <canvas
      ref={canvas}
      width={image.width}
      height={image.height}
      style={{ aspectRatio }}
      role="img"
      aria-label={label}
    />
  );
}

interface MapsProps {
  tensor: Tensor;
  figures: Statistics;
  /** An element whose map is on the first page. */
  start?: number;
}

/** Feature maps, attention matrices and weights as pictures, one for each index of the leading axes. */
export function Maps({ tensor, figures: { min, max, nan, inf }, start = 0 }: MapsProps) {
  const { dims } = tensor;
  const lastIsChannels = useSignal(dims.length === 4 && dims[1] === dims[2] && dims[2] !== dims[3] && dims[1] > 1);
  const sharesScale = useSignal(false);
  const [from, setFrom] = useState(planesOf(tensor, lastIsChannels.value).planeOf(start));
  const [isEnlarged, setEnlarged] = useState(false);
  const [channelsLast, isShared] = [lastIsChannels.value, sharesScale.value];
  const { count } = planesOf(tensor, channelsLast);
  const first = Math.min(from, count - 1);
  const shown = Math.min(isEnlarged ? 1 : PAGE, count - first);
  const [low, high] = [min ?? 0, max ?? 0];
  const isSigned = low < 0 && high > 0;
  const isAllFinite = nan + inf === 0;

  const { result: images = [] } = useAsync(
    useCallback(
      async (signal: AbortSignal) => {
        const made = [];
        for (let plane = first; plane < first + shown; plane++) {
          made.push({
            plane,
            image: planeImage(tensor, planesOf(tensor, channelsLast), plane, {
              limit: shown > 1 ? 128 : 512,
              isSigned,
              range: isShared ? [low, high] : undefined,
              isAllFinite,
            }),
          });
          await pace(signal);
        }
        return made;
      },
      [tensor, channelsLast, isShared, first, shown, isSigned, low, high, isAllFinite],
    ),
  );

  const toggle = (plane: number) => {
    setFrom(isEnlarged ? plane - (plane % PAGE) : plane);
    setEnlarged(!isEnlarged);
  };
  const reading = useContext(InputContext);
  const extent = Math.max(high, -low);
  const ends =
    isShared || count === 1
      ? (isSigned ? [-extent, extent] : [low, high]).map((end) => formatNumber(end, 3))
      : isSigned
        ? ['negative', 'positive']
        : ['low', 'high'];
  const gradient = RAMPS[isSigned ? 'signed' : 'unsigned'].map((colour) => `rgb(${colour.join(' ')})`).join();
  return (
    <>
      <div class="maps" style={{ '--columns': String(Math.min(4, Math.ceil(Math.sqrt(images.length)))) }}>
        {images.map(({ plane, image }) => (
          <button
            type="button"
            key={plane}
            title={`Map ${String(plane)}`}
            disabled={count === 1}
            onClick={() => {
              toggle(plane);
            }}
          >
            {reading && images.length === 1 ? (
              <LabelledMap
                reading={reading}
                dims={dims}
                channelsLast={channelsLast}
                share={plane / count}
                image={image}
              >
                <Picture image={image} label={`Map ${String(plane)}`} />
              </LabelledMap>
            ) : (
              <Picture image={image} label={`Map ${String(plane)}`} />
            )}
          </button>
        ))}
      </div>
      <p class="ramp">
        {ends[0]}
        <span style={{ background: `linear-gradient(90deg,${gradient})` }} />
        {ends[1]}
      </p>
      {images.length > 1 && dims.length > 2 && (reading?.text ?? reading?.pictures) && (
        <p class="muted">Click a map to see it {reading?.pictures ? 'over the picture' : 'with its tokens'}.</p>
      )}
      {!isAllFinite && <p class="muted">NaN and infinity are green.</p>}
      <div class="row start">
        {count > 1 && <Checkbox label="One scale for all" state={sharesScale} />}
        {dims.length > 2 && <Checkbox label="Channels last" state={lastIsChannels} />}
      </div>
      {count > shown && (
        <div class="row start">
          <NumberField label={`First of ${String(count)} maps`} value={first} max={count - 1} onChange={setFrom} />
          <button
            type="button"
            disabled={first + shown >= count}
            onClick={() => {
              setFrom(first + shown);
            }}
          >
            Next
          </button>
        </div>
      )}
    </>
  );
}
