import type { ReadonlySignal, Signal } from '@preact/signals';
import type { NamedFile } from 'onnxlens/inspect';
import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';

const ICONS = {
  plus: 'M8 3v10M3 8h10',
  minus: 'M3 8h10',
  fit: 'M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4',
  expand: 'M4.5 5.5 8 2l3.5 3.5M4.5 10.5 8 14l3.5-3.5',
  collapse: 'M4.5 2.5 8 6l3.5-3.5M4.5 13.5 8 10l3.5 3.5',
  close: 'M4 4l8 8M12 4l-8 8',
  play: 'M4.5 3v10L13 8z',
  theme: 'M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z',
  download: 'M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10',
};

export function Icon({ name }: { name: keyof typeof ICONS }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function IconButton({ icon, label, onClick }: { icon: keyof typeof ICONS; label: string; onClick: () => void }) {
  return (
    <button type="button" class="square" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

interface OptionsProps<Key extends string> {
  label: string;
  options: Partial<Record<Key, string>>;
  value: Key;
  onChange: (value: Key) => void;
}

export function Segments<Key extends string>({
  label,
  options,
  value,
  onChange,
  isDisabled,
}: OptionsProps<Key> & { isDisabled?: (key: Key) => boolean }) {
  return (
    <div class="segments" role="group" aria-label={label}>
      {(Object.keys(options) as Key[]).map((key) => (
        <button
          type="button"
          key={key}
          aria-pressed={key === value}
          disabled={isDisabled?.(key)}
          onClick={() => {
            onChange(key);
          }}
        >
          {options[key]}
        </button>
      ))}
    </div>
  );
}

export function Choice<Key extends string>({ label, options, value, onChange }: OptionsProps<Key>) {
  return (
    <label class="field">
      <span>{label}</span>
      <select
        value={value}
        onChange={(event) => {
          onChange(event.currentTarget.value as Key);
        }}
      >
        {(Object.keys(options) as Key[]).map((key) => (
          <option key={key} value={key}>
            {options[key]}
          </option>
        ))}
      </select>
    </label>
  );
}

type CheckboxProps = { label: string; hint?: string } & (
  | { state: Signal<boolean>; onChange?: undefined }
  | { state: ReadonlySignal<boolean>; onChange: (isChecked: boolean) => void }
);

export function Checkbox({ label, state, hint, onChange }: CheckboxProps) {
  return (
    <label class="check" title={hint}>
      <input
        type="checkbox"
        checked={state.value}
        onChange={({ currentTarget: { checked } }) => {
          if (onChange) onChange(checked);
          else state.value = checked;
        }}
      />
      {label}
    </label>
  );
}

interface NumberFieldProps {
  label: string;
  value: number;
  max?: number;
  step?: 1 | 'any';
  onChange: (value: number) => void;
}

/** Takes zero or more. Anything else goes back to the value in force when the field is left. */
export function NumberField({ label, value, max, step = 1, onChange }: NumberFieldProps) {
  const field = useRef<HTMLInputElement>(null);
  const isBeingTyped = field.current !== null && field.current === document.activeElement;
  return (
    <label class="field">
      <span title={label}>{label.split(/(?<=_)/).map((word, index) => [word, <wbr key={index} />])}</span>
      <input
        ref={field}
        type="number"
        required
        min={0}
        max={max}
        step={step}
        value={isBeingTyped ? field.current?.value : value}
        onInput={({ currentTarget }) => {
          if (currentTarget.validity.valid) onChange(currentTarget.valueAsNumber);
        }}
        onBlur={({ currentTarget }) => (currentTarget.value = String(value))}
      />
    </label>
  );
}

interface FileButtonProps {
  children: ComponentChildren;
  /** Names the file input behind the button. */
  label: string;
  takes?: 'file' | 'files' | 'folder';
  onFiles: (files: NamedFile[]) => void;
}

export function FileButton({ children, label, takes = 'files', onFiles }: FileButtonProps) {
  const input = useRef<HTMLInputElement>(null);
  const take = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    const files = Array.from(currentTarget.files ?? [], (file) => ({
      path: file.webkitRelativePath || file.name,
      blob: file,
    }));
    // So that the same file can be chosen again.
    currentTarget.value = '';
    if (files.length) onFiles(files);
  };
  return (
    <>
      <button type="button" title={label} onClick={() => input.current?.click()}>
        {children}
      </button>
      <input
        ref={input}
        type="file"
        hidden
        aria-label={label}
        multiple={takes === 'files'}
        {...(takes === 'folder' && { webkitdirectory: true })}
        onChange={take}
      />
    </>
  );
}

export function Facts({ facts }: { facts: [term: string, detail: ComponentChildren][] }) {
  return (
    <dl class="facts">
      {facts.map(([term, detail]) => (
        <div key={term}>
          <dt>{term}</dt>
          <dd>{detail}</dd>
        </div>
      ))}
    </dl>
  );
}

/** A fraction from 0 to 1 as a bar. */
export function Meter({ fraction }: { fraction: number }) {
  return (
    <span class="meter">
      <span style={{ width: `${String(100 * (fraction || 0))}%` }} />
    </span>
  );
}
