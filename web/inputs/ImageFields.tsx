import type { ValueInfo } from 'onnxlens';
import { formatNumber, parseNumbers, toNumbers } from 'onnxlens/inspect';
import { useEffect, useRef } from 'preact/hooks';
import { giveInput, type Given } from '../state/inputs.ts';
import { Choice } from '../ui/controls.tsx';
import { NORMALISATIONS, resized, type ImageOptions } from './image.ts';

const PREVIEW_SIZE = 128;

export function ImageFields({ input, entry }: { input: ValueInfo; entry: Extract<Given, { image: ImageBitmap }> }) {
  const { image, options, origin } = entry;
  const preview = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    preview.current?.getContext('2d')?.putImageData(resized(image, PREVIEW_SIZE, PREVIEW_SIZE, options.resize), 0, 0);
  }, [image, options.resize]);

  const change = (read: () => Partial<ImageOptions>) =>
    void giveInput(input.name, () => ({ ...entry, options: { ...options, ...read() } }));
  const presets = Object.entries(NORMALISATIONS);
  const preset = presets.find(
    ([, { mean, deviation }]) => String([mean, deviation]) === String([options.mean, options.deviation]),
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
    <div class="form">
      <canvas class="preview" ref={preview} width={PREVIEW_SIZE} height={PREVIEW_SIZE} role="img" aria-label={origin} />
      <Choice
        label="Resize"
        options={{ crop: 'Crop the centre', stretch: 'Stretch', pad: 'Pad with black' }}
        value={options.resize}
        onChange={(resize) => {
          change(() => ({ resize }));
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
        options={Object.fromEntries([...presets.map(([name]) => name), preset ?? 'Custom'].map((name) => [name, name]))}
        value={preset ?? 'Custom'}
        onChange={(chosen) => {
          change(() => presets.find(([name]) => name === chosen)?.[1] ?? {});
        }}
      />
      {numbers('Mean', 'mean')}
      {numbers('Deviation', 'deviation')}
    </div>
  );
}
