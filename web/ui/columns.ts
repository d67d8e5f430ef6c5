// The columns of a table, and how wide each is drawn.
import type { ComponentChildren } from 'preact';

export interface Column<Row> {
  title: string;
  /** Explains the title. */
  hint?: string;
  /** The widest text that a cell holds. The one column without it takes the room that is left. */
  widest?: string;
  isNumeric?: boolean;
  key: (row: Row) => number | string | null;
  /** `fits` says whether a text has room in the cell. */
  cell: (row: Row, fits: (text: string) => boolean) => ComponentChildren;
}

const CELL_PADDING = 12;
const NARROWEST_NAMES = 200;
let ruler: CanvasRenderingContext2D | null = null;

/** In the font that the style sheet gives to tables. */
function textWidth(text: string, weight: 'normal' | '600' = 'normal'): number {
  ruler ??= document.createElement('canvas').getContext('2d');
  if (!ruler) return 8 * text.length;
  ruler.font = `${weight} 12px system-ui, sans-serif`;
  return Math.ceil(ruler.measureText(text).width);
}

export function fitsIn(width: number): (text: string) => boolean {
  return (text) => textWidth(text) + 2 * CELL_PADDING <= width;
}

export function longest(texts: Iterable<string>, limit = 24): string {
  let found = '';
  for (const text of texts) if (text.length > found.length) found = text;
  return found.slice(0, limit);
}

/**
 * Where the columns overflow `room`, the flexible one is widened until the edge falls between two of them, because
 * part of a number reads as another number.
 */
export function columnWidths<Row>(columns: readonly Column<Row>[], room: number): number[] {
  const widths = columns.map(({ title, widest }) =>
    widest === undefined ? NARROWEST_NAMES : Math.max(textWidth(`${title}↑`, '600'), textWidth(widest)) + CELL_PADDING,
  );
  let filled = 0;
  let whole = 0;
  while (whole < widths.length && filled + widths[whole] <= room) filled += widths[whole++];
  const flexible = columns.findIndex(({ widest }) => widest === undefined);
  return flexible >= 0 && flexible < whole ? widths.with(flexible, widths[flexible] + room - filled) : widths;
}
