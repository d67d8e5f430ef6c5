// Printing results and progress.
import { printable } from '../terminal.ts';

/** A name with a line break in it must not pass for two lines of output. */
function plain(text: string): string {
  return printable(text).replaceAll('\n', '\\n');
}

export function print(...lines: string[]): void {
  console.log(lines.map(plain).join('\n'));
}

/** On standard error, so that it never mixes with results. */
export function note(text: string): void {
  console.error(plain(text));
}

/** `alignment` has an `l` or `r` for each column. */
export function table(alignment: string, rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(plain));
  const widths = Array.from(alignment, (_, column) => cells.reduce((width, row) => Math.max(width, row[column].length), 0));
  const pad = (cell: string, column: number) => (alignment[column] === 'r' ? cell.padStart(widths[column]) : cell.padEnd(widths[column]));
  return cells.map((row) => row.map(pad).join('  ').trimEnd());
}

/** What JSON has no number for is written as a string. */
export function printJson(result: unknown): void {
  const replace = (_: string, value: unknown) => {
    if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    return typeof value === 'number' && !Number.isFinite(value) ? String(value) : value;
  };
  console.log(JSON.stringify(result, replace));
}

type Report = (progress: { done: number; total: number }) => void;

/** Shows a bar during `work`, if standard error is a terminal. */
export async function withProgress<Result>(label: string, work: (onProgress: Report) => Promise<Result>): Promise<Result> {
  if (!process.stderr.isTTY) return work(() => undefined);
  const show = (text: string) => process.stderr.write(`\r${text}\x1b[K`);
  show(`${label}...`);
  try {
    return await work(({ done, total }) => {
      const percent = Math.floor((100 * done) / total) || 0;
      show(`${label} [${'#'.repeat(percent / 5).padEnd(20)}] ${String(percent)}%`);
    });
  } finally {
    show('');
  }
}
