// Joins what was measured on each data set, and judges it by a tolerance or a verdict.
import { invalidInput } from '../../errors.ts';
import type { Verdict } from '../verdict.ts';
import {
  type Comparison,
  type Culprit,
  type Findings,
  type NodeError,
  ROUNDING_ERROR,
  type ValueComparison,
} from './types.ts';

export const DEFAULT_TOLERANCE = 1e-3;

export function checkTolerance(tolerance: number): number {
  if (!(tolerance >= 0)) throw invalidInput('The tolerance must be a number, zero or more');
  return tolerance;
}

/** Infinite errors tie, and then the earlier node stays first. */
export function descending(a: number, b: number): number {
  return a === b ? 0 : b - a;
}

function ranked(nodes: NodeError[]): NodeError[] {
  return nodes.toSorted(
    (a, b) =>
      descending(a.harm ?? -1, b.harm ?? -1) ||
      Number(a.estimated) - Number(b.estimated) ||
      descending(a.ownError, b.ownError),
  );
}

function groupBy<Item>(items: Item[], keyOf: (item: Item) => unknown[]): Item[][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}

/** A value keeps its worst error, and a node the RMS of its errors. Steps are those of the first data set. */
export function joinFindings(sets: readonly { name: string; findings: Findings }[]): Findings {
  if (sets.length === 1) return sets[0].findings;
  const all = sets.map(({ findings }) => findings);
  const listed = sets.flatMap(({ name, findings }, index) =>
    findings.values.map((value) => ({ ...value, dataSet: name, step: index === 0 ? value.step : null })),
  );
  const values = groupBy(listed, ({ graph, name, iteration, reference }) => [graph, name, iteration, reference]).map(
    (group) => ({ ...group.reduce((a, b) => (b.relativeError > a.relativeError ? b : a)), step: group[0].step }),
  );
  const rms = (errors: number[]) => Math.sqrt(errors.reduce((sum, error) => sum + error ** 2, 0) / sets.length);
  const nodes = groupBy(
    all.flatMap((each) => each.nodes),
    ({ graph, value }) => [graph, value],
  ).map((group) => {
    const harms = group.flatMap(({ harm }) => harm ?? []);
    return {
      ...(group.find(({ mismatch }) => mismatch) ?? group[0]),
      ownError: rms(group.map(({ ownError }) => ownError)),
      harm: harms.length ? rms(harms) : null,
      estimated: group.some(({ estimated }) => estimated),
    };
  });
  const union = (key: 'unmatched' | 'unused' | 'outputs' | 'notes') => [...new Set(all.flatMap((each) => each[key]))];
  return {
    values,
    nodes,
    unmatched: union('unmatched'),
    unused: union('unused'),
    outputs: union('outputs'),
    notes: union('notes'),
  };
}

function culpritAmong(nodes: NodeError[], past: ValueComparison[], outputs: string[]): Culprit | null {
  const top = nodes.at(0);
  // No node is to blame for having been given other inputs.
  if (!top || top.harm === 0 || past.some(({ op }) => op === 'Input')) return null;
  // Nor is rounding, for a fault that never reaches the outputs.
  const isSeen = past.some(({ name, graph }) => !graph && outputs.includes(name));
  if (!isSeen && (top.harm ?? top.ownError) <= ROUNDING_ERROR) return null;
  const { name, op, sources, value, reference, graph, suspects } = top;
  return { name, op, sources, value, ...(reference ? { reference } : {}), ...(graph ? { graph } : {}), suspects };
}

export function judge(findings: Findings, tolerance: number, verdict: Verdict | null = null): Comparison {
  checkTolerance(tolerance);
  const failed = new Set(verdict?.dataSets.flatMap(({ failures }) => failures.map(({ output }) => output)));
  const values = findings.values.map((value) => ({
    ...value,
    past: verdict ? failed.has(value.name) : value.relativeError > tolerance,
  }));
  const highest = (figure: (value: ValueComparison) => number) =>
    values.reduce<ValueComparison | null>(
      (most, value) => (value.relativeError > 0 && figure(value) > (most ? figure(most) : -Infinity) ? value : most),
      null,
    );
  const past = values.filter((value) => value.past);
  const passed = verdict?.passed ?? past.length === 0;
  const { unmatched, unused, outputs, notes } = findings;
  const nodes = ranked(findings.nodes);
  return {
    tolerance,
    passed,
    verdict,
    culprit: passed ? null : culpritAmong(nodes, past, outputs),
    nodes,
    values,
    first: past.at(0) ?? null,
    worst: highest(({ relativeError }) => relativeError),
    leastSimilar: highest(({ cosine }) => -(cosine ?? Infinity)),
    unmatched,
    unused,
    outputs,
    notes,
  };
}

/** The same comparison, judged by another tolerance, which takes the place of any verdict. */
export function withTolerance(
  comparison: Pick<Findings, 'values' | 'unmatched'> & Partial<Findings>,
  tolerance: number,
): Comparison {
  return judge({ nodes: [], unused: [], outputs: [], notes: [], ...comparison }, tolerance);
}
