import type { Tensor } from 'onnxlens';
import { coordinatesOf, elementCount, formatElement } from 'onnxlens/inspect';
import { useContext, useState } from 'preact/hooks';
import { Choice, NumberField } from '../ui/controls.tsx';
import { InputContext, tokensAlong } from './labels.ts';

const ROWS = 32;
const COLUMNS = 16;

/** A window on any two axes. The index on those two is where the window starts; at first, at element `start`. */
export function Grid({ tensor, start }: { tensor: Tensor; start?: number }) {
  const { dims } = tensor;
  const [position, setPosition] = useState(start ? coordinatesOf(start, dims) : dims.map(() => 0));
  const [axes, setAxes] = useState<(number | undefined)[]>(
    dims.length < 2 ? dims.map(() => 0) : [dims.length - 2, dims.length - 1],
  );
  const [rowAxis, columnAxis] = axes;
  const indices = (axis: number | undefined, limit: number) =>
    axis === undefined
      ? [0]
      : Array.from({ length: Math.min(limit, dims[axis] - position[axis]) }, (_, i) => position[axis] + i);
  const [rows, columns] = [indices(rowAxis, ROWS), indices(columnAxis, COLUMNS)];
  const indexOf = (row: number, column: number) =>
    dims.reduce(
      (index, dim, axis) => index * dim + (axis === rowAxis ? row : axis === columnAxis ? column : position[axis]),
      0,
    );

  const reading = useContext(InputContext);
  const heading = (axis: number | undefined, index: number) => {
    const token =
      axis === undefined
        ? undefined
        : tokensAlong(reading, dims, axis, axes.includes(0) ? undefined : position[0])?.[index];
    return token === undefined ? index : `${String(index)} ${token}`;
  };

  const options = Object.fromEntries(dims.map((_, axis) => [axis, `axis ${String(axis)}`]));
  const axisChoice = (label: string, which: number) => {
    const choose = (chosen: string) => {
      setAxes(axes.includes(Number(chosen)) ? axes.toReversed() : axes.with(which, Number(chosen)));
    };
    return <Choice label={label} options={options} value={String(axes[which])} onChange={choose} />;
  };
  if (elementCount(dims) === 0) return <p class="muted">This tensor has no elements.</p>;
  return (
    <>
      {dims.length > 2 && (
        <div class="row start">
          {axisChoice('Rows', 0)}
          {axisChoice('Columns', 1)}
        </div>
      )}
      <div class="slice">
        {dims.map(
          (dim, axis) =>
            dim > 1 && (
              <NumberField
                key={axis}
                label={`Axis ${String(axis)} ${axes.includes(axis) ? 'from' : 'at'}`}
                value={position[axis]}
                max={dim - 1}
                onChange={(index) => {
                  setPosition(position.with(axis, index));
                }}
              />
            ),
        )}
      </div>
      <div class="grid" tabIndex={0} role="region" aria-label="Values">
        <table>
          {columnAxis !== undefined && (
            <thead>
              <tr>
                <td />
                {columns.map((column) => (
                  <th key={column} scope="col">
                    {heading(columnAxis, column)}
                  </th>
                ))}
              </tr>
            </thead>
          )}
          <tbody>
            {rows.map((row) => (
              <tr key={row}>
                <th scope="row">{heading(rowAxis, row)}</th>
                {columns.map((column) => {
                  const text = formatElement(tensor, indexOf(row, column));
                  return (
                    <td key={column} class={text === 'NaN' ? 'error' : text === '0' ? 'muted' : ''}>
                      {text}
                    </td>
                  );
                })}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}
