import type { TableOptions } from 'onnxlens/read';
import { inputErrors, readOptions } from '../state/inputs.ts';
import { Choice } from '../ui/controls.tsx';

/** What a table may leave in doubt. `again` reads it with the new options. */
export function TableFields({ place, again }: { place: string; again: () => Promise<void> }) {
  const { columns, decimal } = readOptions.value;
  const change = (options: TableOptions) => {
    readOptions.value = { ...readOptions.value, ...options };
    void again();
  };
  return (
    <details open={inputErrors.value.has(place) || (columns ?? decimal) !== undefined}>
      <summary>Table settings</summary>
      <div class="form">
        <label class="field">
          <span>Columns</span>
          <input
            type="text"
            placeholder="a, b, c"
            defaultValue={columns?.join(', ')}
            onChange={({ currentTarget: { value } }) => {
              change({ columns: value.trim() ? value.split(',').map((name) => name.trim()) : undefined });
            }}
          />
        </label>
        <Choice
          label="Decimal mark"
          options={{ auto: 'As the cells show', '.': 'Point', ',': 'Comma' }}
          value={decimal ?? 'auto'}
          onChange={(mark) => {
            change({ decimal: mark === 'auto' ? undefined : mark });
          }}
        />
      </div>
    </details>
  );
}
