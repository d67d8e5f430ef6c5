import type { ValueInfo } from 'onnxlens';
import { formatNumber, parseNumbers, resolveDims, toNumbers } from 'onnxlens/inspect';
import { useEffect, useRef } from 'preact/hooks';
import { dimSizes, giveInput, type Given } from '../state/inputs.ts';
import { Choice } from '../ui/controls.tsx';
import { imageSize, NORMALISATIONS, resized, type ImageOptions } from './image.ts';

const PREVIEW_SIZE = 256;

interface ImageProps {
  input: ValueInfo;
  entry: Extract<Given, { image: ImageBitmap }>;
}

/** The part of the picture that the model gets, in the proportions of its input. */
function Preview({ input, entry: { image, options, origin } }: ImageProps) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = imageSize(resolveDims(input, dimSizes.value), options.layout);
  const scale = Math.min(1, PREVIEW_SIZE / Math.max(size.width, size.height));
  const [width, height] = [size.width, size.height].map((length) => Math.max(1, Math.round(length * scale)));
  useEffect(() => {
    canvas.current?.getContext('2d')?.putImageData(resized(image, width, height, options), 0, 0);
  }, [image, options, width, height]);
  return (
    <canvas
      class={size.channels === 1 ? 'preview grey' : 'preview'}
      ref={canvas}
      width={width}
      height={height}
      role="img"
      aria-label={origin}
    />
  );
}

export function ImageFields({ input, entry }: ImageProps) {
  const { options } = entry;
  const change = (read: () => Partial<ImageOptions>) =>
    void giveInput(input.name, () => ({ ...entry, options: { ...options, ...read() } }));
  const presets = Object.entries(NORMALISATIONS);
  const preset = presets.find(
    ([, { peak, mean, deviation }]) =>
      String([peak, mean, deviation]) === String([options.peak, options.mean, options.deviation]),
  )?.[0];
  const numbers = (label: string, key: 'mean' | 'deviation') => (
    <label class="field">
      <span>{label}</span>
      <input
        type="text"
        key={String(options[key])}
        defaultValue={options[key].map((value) => formatNumber(value, 6)).join(' ')}
        onChange={({ currentTarget: { value } }) => {
          change(() => ({ [key]: [...toNumbers(parseNumbers(value))] }));
        }}
      />
    </label>
  );
  return (
    <>
      <Preview input={input} entry={entry} />
      <details>
        <summary>
          Image settings{' '}
          <small>
            {preset ?? 'Custom'}, {options.order.toUpperCase()}
          </small>
        </summary>
        <div class="form">
          <Choice
            label="Resize"
            options={{ crop: 'Crop the centre', stretch: 'Stretch', pad: 'Pad with black' }}
            value={options.resize}
            onChange={(resize) => {
              change(() => ({ resize }));
            }}
          />
          <Choice
            label="Behind it"
            options={{ white: 'White', black: 'Black' }}
            value={options.background}
            onChange={(background) => {
              change(() => ({ background }));
            }}
          />
          <Choice
            label="Layout"
            options={{ nchw: 'Channels first', nhwc: 'Channels last' }}
            value={options.layout}
            onChange={(layout) => {
              change(() => ({ layout }));
            }}
          />
          <Choice
            label="Channels"
            options={{ rgb: 'RGB', bgr: 'BGR' }}
            value={options.order}
            onChange={(order) => {
              change(() => ({ order }));
            }}
          />
          <Choice
            label="Scaling"
            options={Object.fromEntries(
              [...presets.map(([name]) => name), preset ?? 'Custom'].map((name) => [name, name]),
            )}
            value={preset ?? 'Custom'}
            onChange={(chosen) => {
              change(() => presets.find(([name]) => name === chosen)?.[1] ?? {});
            }}
          />
          <Choice
            label="Pixels"
            options={{ scaled: 'Bytes / 255', bytes: 'Bytes' }}
            value={options.peak === 1 ? 'scaled' : 'bytes'}
            onChange={(unit) => {
              change(() => ({ peak: unit === 'scaled' ? 1 : 255 }));
            }}
          />
          {numbers('Mean', 'mean')}
          {numbers('Deviation', 'deviation')}
        </div>
      </details>
    </>
  );
}
