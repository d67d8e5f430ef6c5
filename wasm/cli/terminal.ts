// Printing results and progress.
import { withinMemory } from '../api/errors.ts';

const WIDEST_COLUMN = 80;

/** Text from a model or a file name must not move the cursor, change colours or reorder a line. Line breaks and tabs stay. */
export function printable(
  text: string,
  escape = (code: string) => (code.startsWith('00') ? `\\x${code.slice(2)}` : `\\u${code}`),
): string {
  return text.replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, (character) =>
    escape(character.charCodeAt(0).toString(16).padStart(4, '0')),
  );
}

/** A name with a line break in it must not pass for two lines of output. */
function plain(text: string): string {
  return printable(text).replaceAll('\n', '\\n');
}

export function print(...lines: (string | string[])[]): void {
  for (const line of lines.flat()) console.log(plain(line));
}

/** On standard error, so that it never mixes with results. */
export function note(text: string): void {
  console.error(plain(text));
}

/** `alignment` has an `l` or `r` for each column. */
export function table(alignment: string, rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(plain));
  const widths = Array.from(alignment, (_, column) =>
    cells.reduce((width, row) => Math.max(width, Math.min(WIDEST_COLUMN, row[column].length)), 0),
  );
  const pad = (cell: string, column: number) =>
    alignment[column] === 'r' ? cell.padStart(widths[column]) : cell.padEnd(widths[column]);
  return cells.map((row) => row.map(pad).join('  ').trimEnd());
}

/** What JSON has no number for is written as a string. */
export function printJson(result: unknown, indent?: number): void {
  const replace = (_: string, value: unknown) => {
    if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    return typeof value === 'number' && !Number.isFinite(value) ? String(value) : value;
  };
  console.log(
    withinMemory('the JSON', () => printable(JSON.stringify(result, replace, indent), (code) => `\\u${code}`)),
  );
}

type Report = (progress: { done: number; total: number }) => void;

/** Shows a bar during `work`, if standard error is a terminal. */
export async function withProgress<Result>(
  label: string,
  work: (onProgress: Report) => Promise<Result>,
): Promise<Result> {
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
