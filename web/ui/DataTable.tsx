import type { ComponentChildren } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { useVisibleRows } from './visible-rows.ts';

const ROW_HEIGHT = 28;

export interface Column<Row> {
  title: string;
  /** In pixels; the one column without it takes the rest. */
  width?: number;
  isNumeric?: boolean;
  key: (row: Row) => number | string | null;
  cell: (row: Row) => ComponentChildren;
}

interface DataTableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: readonly Row[];
  isSelected: (row: Row) => boolean;
  onSelect: (row: Row) => void;
}

/** Rows without a figure go last either way. */
function sorted<Row>(rows: readonly Row[], { key }: Column<Row>, sign: number): Row[] {
  const keyed = rows.map((row) => ({ row, key: key(row) }));
  keyed.sort(({ key: a }, { key: b }) => (a === b ? 0 : a === null ? 1 : b === null ? -1 : a < b ? -sign : sign));
  return keyed.map(({ row }) => row);
}

function moveFocus(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const { nextElementSibling, previousElementSibling } = event.currentTarget;
  const next = { ArrowDown: nextElementSibling, ArrowUp: previousElementSibling, Enter: event.currentTarget }[
    event.key
  ];
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
  next.click();
}

/** Sortable, and only as large in the document as the screen is. */
export function DataTable<Row>({ label, columns, rows, isSelected, onSelect }: DataTableProps<Row>) {
  const [order, setOrder] = useState({ column: 0, sign: 1 });
  const ordered = useMemo(() => sorted(rows, columns[order.column], order.sign), [rows, columns, order]);
  const { scroller, first, end, scrollToRow } = useVisibleRows(rows.length, ROW_HEIGHT);
  const selected = ordered.findIndex(isSelected);
  const selectedRow = selected < 0 ? undefined : ordered[selected];
  // Only a new selection scrolls to it; a new order shows the top.
  useEffect(() => {
    if (selectedRow) scrollToRow(selected);
  }, [selectedRow]);

  const sortBy = (column: number) => {
    setOrder({
      column,
      sign: column === order.column ? -order.sign : column > 0 && columns[column].isNumeric ? -1 : 1,
    });
    scrollToRow(0);
  };
  const spacer = (count: number) =>
    count > 0 && <tr aria-hidden="true" style={{ height: `${String(count * ROW_HEIGHT)}px` }} />;
  const tabStop = selected >= first && selected < end ? selected : first;
  return (
    <div class="table-scroller" ref={scroller}>
      <table
        class="data"
        aria-label={label}
        aria-rowcount={rows.length + 1}
        style={{ minWidth: `${String(columns.reduce((sum, { width = 150 }) => sum + width, 0))}px` }}
      >
        <thead>
          <tr>
            {columns.map(({ title, width, isNumeric }, index) => (
              <th
                key={title}
                class={isNumeric ? 'number' : ''}
                style={width ? { width: `${String(width)}px` } : {}}
                aria-sort={index !== order.column ? undefined : order.sign > 0 ? 'ascending' : 'descending'}
              >
                <button
                  type="button"
                  onClick={() => {
                    sortBy(index);
                  }}
                >
                  {title}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {spacer(first)}
          {ordered.slice(first, end).map((row, offset) => (
            <tr
              key={first + offset}
              aria-rowindex={first + offset + 2}
              aria-current={isSelected(row) || undefined}
              tabIndex={first + offset === tabStop ? 0 : -1}
              onClick={() => {
                onSelect(row);
              }}
              onKeyDown={moveFocus}
            >
              {columns.map(({ title, isNumeric, cell }) => (
                <td key={title} class={isNumeric ? 'number' : ''}>
                  {cell(row)}{' '}
                </td>
              ))}
            </tr>
          ))}
          {spacer(rows.length - end)}
        </tbody>
      </table>
    </div>
  );
}
