import type { RefObject } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { columnWidths, fitsIn, type Column } from './columns.ts';
import { useVisibleRows } from './visible-rows.ts';

const ROW_HEIGHT = 26;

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

function useWidth(box: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = () => {
      setWidth(box.current?.clientWidth ?? 0);
    };
    const resizing = new ResizeObserver(measure);
    if (box.current) resizing.observe(box.current);
    return () => {
      resizing.disconnect();
    };
  }, [box]);
  return width;
}

/** Sortable, and only as large in the document as the screen is. */
export function DataTable<Row>({ label, columns, rows, isSelected, onSelect }: DataTableProps<Row>) {
  const [order, setOrder] = useState({ title: columns[0].title, sign: 1 });
  const sortedBy = columns.find(({ title }) => title === order.title) ?? columns[0];
  const ordered = useMemo(() => sorted(rows, sortedBy, order.sign), [rows, sortedBy, order]);
  const { scroller, first, end, scrollToRow } = useVisibleRows(rows.length, ROW_HEIGHT);
  const room = useWidth(scroller);
  const widths = useMemo(() => columnWidths(columns, room), [columns, room]);
  const selected = ordered.findIndex(isSelected);
  const selectedRow = selected < 0 ? undefined : ordered[selected];
  // Only a new selection scrolls to it; a new order shows the top.
  useEffect(() => {
    if (selectedRow) scrollToRow(selected);
  }, [selectedRow]);

  // A row far away is in the document only once the table has scrolled to it.
  const awaitingFocus = useRef<number | null>(null);
  const focusAwaited = () => {
    if (awaitingFocus.current === null) return;
    const row = scroller.current?.querySelector<HTMLElement>(`[aria-rowindex="${String(awaitingFocus.current + 2)}"]`);
    row?.focus({ preventScroll: true });
    if (row) awaitingFocus.current = null;
  };
  useLayoutEffect(focusAwaited);
  const press = (event: KeyboardEvent, at: number) => {
    const page = Math.floor((scroller.current?.clientHeight ?? 0) / ROW_HEIGHT) - 1;
    const steps = { Enter: 0, ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -at, End: rows.length };
    if (!Object.hasOwn(steps, event.key)) return;
    event.preventDefault();
    const next = Math.max(0, Math.min(rows.length - 1, at + steps[event.key as keyof typeof steps]));
    scrollToRow(next);
    onSelect(ordered[next]);
    awaitingFocus.current = next;
    focusAwaited();
  };

  const sortBy = (column: Column<Row>) => {
    const firstSign = column !== columns[0] && column.isNumeric ? -1 : 1;
    setOrder({ title: column.title, sign: column === sortedBy ? -order.sign : firstSign });
    scrollToRow(0);
  };
  const spacer = (count: number) =>
    count > 0 && <tr aria-hidden="true" style={{ height: `${String(count * ROW_HEIGHT)}px` }} />;
  const tabStop = selected >= first && selected < end ? selected : first;
  return (
    <div class="table-scroller" ref={scroller} tabIndex={-1}>
      <table
        class="data"
        aria-label={label}
        aria-rowcount={rows.length + 1}
        style={{ width: `${String(widths.reduce((sum, width) => sum + width))}px` }}
      >
        <thead>
          <tr>
            {columns.map((column, index) => (
              <th
                key={column.title}
                class={column.isNumeric ? 'number' : ''}
                style={{ width: `${String(widths[index])}px` }}
                aria-sort={column !== sortedBy ? undefined : order.sign > 0 ? 'ascending' : 'descending'}
              >
                <button
                  type="button"
                  title={column.hint}
                  onClick={() => {
                    sortBy(column);
                  }}
                >
                  {column.title}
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
              onKeyDown={(event) => {
                press(event, first + offset);
              }}
            >
              {columns.map(({ title, isNumeric, cell }, index) => (
                <td key={title} class={isNumeric ? 'number' : ''}>
                  {cell(row, fitsIn(widths[index]))}{' '}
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
