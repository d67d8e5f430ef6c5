// A comparison as text: the values that differ, the nodes that are to blame, and last the conclusion.
import {
  describeCulprit,
  describeVerdict,
  formatCount,
  formatNames,
  formatNumber,
  ROUNDING_ERROR,
  type Comparison,
  type ValueComparison,
} from 'onnxlens/inspect';
import { print, table } from '../terminal.ts';

const SHOWN_VALUES = 10;
const SHOWN_NODES = 8;

function nameOf({ name, graph, iteration, reference, dataSet }: ValueComparison): string {
  const details = [
    iteration === undefined ? '' : ` #${String(iteration)}`,
    graph ? ` in ${graph}` : '',
    reference === undefined ? '' : ` = ${reference}`,
    dataSet === undefined ? '' : `, on ${dataSet}`,
  ];
  return name + details.join('');
}

function printTable(alignment: string, header: string[], rows: string[][], hidden: number, noun: string): void {
  if (rows.length === 0) return;
  print(table(alignment, [header, ...rows]));
  if (hidden > 0) print(`and ${String(hidden)} more; --all lists every ${noun}`);
  print('');
}

function printValues({ values }: Comparison, all: boolean): void {
  const listed = all ? values : values.filter(({ past }) => past);
  const rows = listed
    .slice(0, all ? undefined : SHOWN_VALUES)
    .map((value) => [
      value.op,
      formatNumber(value.maxError, 3),
      formatNumber(value.relativeError, 3),
      value.cosine?.toFixed(6) ?? '–',
      nameOf(value) + (value.mismatch ? ` (${value.mismatch})` : ''),
    ]);
  const header = ['Operator', 'Largest error', 'Relative', 'Cosine', 'Value'];
  printTable('lrrrl', header, rows, listed.length - rows.length, 'value');
}

function printNodes({ nodes }: Comparison, all: boolean): void {
  const listed = all ? nodes : nodes.filter(({ ownError, harm }) => Math.max(ownError, harm ?? 0) > ROUNDING_ERROR);
  const rows = listed
    .slice(0, all ? undefined : SHOWN_NODES)
    .map(({ op, harm, ownError, estimated, name, reference, suspects, mismatch }) => [
      op,
      (estimated && harm !== null ? '~' : '') + formatNumber(harm, 3),
      formatNumber(ownError, 3),
      name +
        (suspects > 1 ? ` and ${String(suspects - 1)} more` : '') +
        (reference ? ` = ${reference}` : '') +
        (mismatch ? ` (${mismatch})` : ''),
    ]);
  printTable('lrrl', ['Operator', 'Harm', 'Own error', 'Node'], rows, nodes.length - rows.length, 'node');
}

export function printComparison(comparison: Comparison, all = false): void {
  const { values, verdict, tolerance, unmatched, unused, notes, culprit } = comparison;
  printValues(comparison, all);
  printNodes(comparison, all);
  const past = values.filter((value) => value.past).length;
  const others = unmatched.length ? `; the reference lacks ${String(unmatched.length)} more` : '';
  print(
    verdict
      ? describeVerdict(verdict)
      : `${String(past)} of ${formatCount(values.length, 'value')} past the tolerance of ${String(tolerance)}${others}`,
  );
  for (const [title, value] of [
    ['First past it', comparison.first],
    ['Departs most', comparison.worst],
    ['Lowest cosine', comparison.leastSimilar],
  ] as const) {
    if (!value) continue;
    const figures = `relative error ${formatNumber(value.relativeError, 3)}, cosine ${formatNumber(value.cosine, 6)}`;
    print(`${title}: ${nameOf(value)} (${value.op}), ${figures}`);
  }
  if (unused.length) {
    const names = all ? unused.map((name) => `"${name}"`).join(', ') : formatNames(unused);
    print(`Unused, since nothing in the model matches them: ${names}`);
  }
  print(notes);
  if (culprit) print(`Culprit: ${describeCulprit(culprit)}`);
}
