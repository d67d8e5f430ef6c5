import { formatNumber, isTensor, parseNumbers, toNumbers } from 'onnxlens/inspect';
import { normalisationOf, NORMALISATIONS } from 'onnxlens/picture';
import type { PictureOptions, Reading } from 'onnxlens/read';
import { changeReading, feeds, readOptions } from '../state/inputs.ts';
import { Choice } from '../ui/controls.tsx';
import { PixelCanvas } from '../ui/PixelCanvas.tsx';

export function ImageFields({ pictures: { input, options, items } }: { pictures: NonNullable<Reading['pictures']> }) {
  const change = (read: () => Partial<PictureOptions>) =>
    void changeReading(input, () => ({ picture: { ...readOptions.value.picture, ...read() } }));
  const presets = Object.entries(NORMALISATIONS);
  const preset = normalisationOf(options);
  const value = feeds.value[input];
  const isGrey = isTensor(value) && value.dims.at(options.layout === 'nchw' ? -3 : -1) === 1;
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
      <div class="previews">
        {items.map(({ name, seen }, index) => (
          <PixelCanvas key={index} class={isGrey ? 'preview grey' : 'preview'} pixels={seen} label={name} />
        ))}
      </div>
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
            options={{ crop: 'Crop the centre', stretch: 'Stretch', pad: 'Pad', fit: 'Keep its shape' }}
            value={options.resize}
            onChange={(resize) => {
              change(() => ({ resize, cropShare: 1 }));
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
            value={options.peak < 255 ? 'scaled' : 'bytes'}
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
