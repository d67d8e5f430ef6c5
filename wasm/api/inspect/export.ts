import type { TraceStep } from '../types.ts';
import { formatType } from './format.ts';
import { totalTime } from './statistics.ts';

function csvCell(cell: string | number | null | undefined): string {
  if (typeof cell !== 'string') return String(cell ?? '');
  // A spreadsheet would run a name such as "=cmd|..." as a formula.
  const text = /^\s*[=+\-@]|^[\t\r]/.test(cell) ? `'${cell}` : cell;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Columns after the fixed ones. Each is written if any step has it, on a step's first row. */
const optionalColumns = [
  ['algorithm', 'algorithm'],
  ['graph', 'graph'],
  ['multiply_adds', 'multiplyAdds'],
  ['weight_bytes', 'weightBytes'],
  ['output_bytes', 'outputBytes'],
] as const;

export function toCsv(rows: readonly (readonly (string | number | null | undefined)[])[]): string {
  return rows.map((row) => `${row.map(csvCell).join(',')}\r\n`).join('');
}

/** A row for each output of each step. Only a step's first row has its time, so that the column adds up. */
export function traceToCsv(steps: readonly TraceStep[]): string {
  const total = totalTime(steps);
  const extras = optionalColumns.filter(([, field]) => steps.some((step) => step[field] !== undefined));
  const header = [
    'step',
    'op',
    'node',
    'iteration',
    'ms',
    'share',
    'output',
    'type',
    'shape',
    'min',
    'max',
    'mean',
    'nan',
    'inf',
    'zeros',
    ...extras.map(([title]) => title),
  ];
  const rows = steps.flatMap(({ op, sources, iteration, ms, outputs }, place) =>
    (outputs.length ? outputs : [undefined]).map((output, position) => [
      // A list may have been sorted or filtered, and a step keeps its number.
      (steps[place].index as number | undefined) ?? place,
      op,
      sources.join(' '),
      iteration,
      ...(position === 0 ? [ms, total ? ms / total : 0] : [null, null]),
      output?.name,
      output?.type,
      output?.dims.join('x'),
      output?.min,
      output?.max,
      output?.mean,
      output?.nan,
      output?.inf,
      output?.zeros,
      ...extras.map(([, field]) => (position === 0 ? steps[place][field] : null)),
    ]),
  );
  return toCsv([header, ...rows]);
}

/** The Trace Event Format that Perfetto and chrome://tracing open, with the steps laid end to end. */
export function traceToChromeJson(steps: readonly TraceStep[]): string {
  let clock = 0;
  const traceEvents = steps.map(({ index, op, sources, graph, iteration, algorithm, multiplyAdds, ms, outputs }) => {
    const args = {
      step: index,
      graph,
      multiplyAdds,
      nodes: sources,
      algorithm,
      iteration,
      outputs: outputs.map((output) => `${output.name}: ${formatType(output)}`),
    };
    const event = { name: op, cat: 'operator', ph: 'X', ts: clock, dur: ms * 1000, pid: 1, tid: 1, args };
    clock += event.dur;
    return event;
  });
  return JSON.stringify({ traceEvents, displayTimeUnit: 'ms' });
}
