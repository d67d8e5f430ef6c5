// Picks the plan that meets a budget, writes it, and measures what was written.
import { OnnxLensError } from 'onnxlens';
import { pace } from 'onnxlens/inspect';
import { encodedSize, writeModel, writtenSize, type WrittenModel } from '../files.ts';
import { choicesOf, estimateError, frontierOf, type Plan } from './frontier.ts';
import { measure, type Case, type Measurement } from './measure.ts';
import { describeResult, percent, reportOf } from './report.ts';
import { rewrite } from './rewrite.ts';
import { withWritten, type Choice, type Findings } from './study.ts';
import type { Budget, CurvePoint, Shrunk } from './types.ts';
import { weightsNamed } from './weights.ts';

const CURVE_POINTS = 80;
const TUNING_ROUNDS = 5;
// Tuning ends when the error is this near the tolerance, and aims at the middle of that gap.
const NEAR_ENOUGH = 0.96;

/** A budget that cannot be met. */
export class BudgetError extends OnnxLensError {
  constructor(
    message: string,
    /** The measured result that came closest. */
    readonly nearest: CurvePoint,
  ) {
    super('limit', `${message}: the nearest is ${describeResult(nearest)}`);
  }
}

function plansOf({ menus }: Findings, keepFloat: readonly string[] = []): Plan<Choice>[] {
  const kept = weightsNamed(
    menus.map(([{ weight }]) => weight),
    keepFloat,
  );
  return frontierOf(menus.map((menu) => (kept.has(menu[0].weight) ? [menu[0]] : menu)));
}

/** The bytes of everything but the weights. */
function otherBytes({ proto, menus }: Findings): number {
  return menus.reduce((rest, [{ bytes, weight }]) => rest - bytes * weight.copies.length, encodedSize(proto));
}

export function curveOf(findings: Findings, keepFloat?: readonly string[]): CurvePoint[] {
  const plans = plansOf(findings, keepFloat);
  const rest = otherBytes(findings);
  const step = (plans[plans.length - 1].bytes / plans[0].bytes) ** (1 / CURVE_POINTS);
  const points: CurvePoint[] = [];
  let next = 0;
  for (const plan of plans) {
    if (plan.bytes < next && plan !== plans.at(-1)) continue;
    const error = estimateError(plan);
    if (error >= (points.at(-1)?.error ?? Infinity)) continue;
    points.push({ bytes: rest + plan.bytes, error });
    next = plan.bytes * step;
  }
  return points;
}

async function write({ proto, options }: Findings, plan: Plan<Choice>, { externalData, signal }: Budget) {
  await pace(signal);
  return writeModel(await rewrite(proto, choicesOf(plan), options.standard ?? false), { externalData });
}

function run(findings: Findings, written: WrittenModel, cases: Case[], budget: Budget): Promise<Measurement> {
  const stage = cases === findings.heldOut ? 'checking' : 'choosing';
  return withWritten(written, findings.options, (program) =>
    measure(program, cases, budget.signal, (done) => budget.onProgress?.({ stage, done, total: cases.length })),
  );
}

async function check(findings: Findings, plan: Plan<Choice>, written: WrittenModel, budget: Budget): Promise<Shrunk> {
  const measured = await run(findings, written, findings.heldOut, budget);
  return { ...written, report: reportOf(findings, choicesOf(plan), written, measured) };
}

const pointOf = ({ report }: Shrunk): CurvePoint => ({ bytes: report.after.bytes, error: report.error });

async function meetSize(findings: Findings, plans: Plan<Choice>[], size: number, budget: Budget): Promise<Shrunk> {
  const most = Math.round(size * 1e6);
  for (let room = most - otherBytes(findings); ;) {
    const plan = plans.findLast(({ bytes }) => bytes <= room) ?? plans[0];
    const written = await write(findings, plan, budget);
    const excess = writtenSize(written) - most;
    room = plan.bytes - excess;
    if (excess > 0 && plan !== plans[0]) continue;
    const result = await check(findings, plan, written, budget);
    if (excess > 0) throw new BudgetError(`the model does not fit in ${String(size)} MB`, pointOf(result));
    return result;
  }
}

/** The place of the smallest plan that was within the tolerance on the tuning samples, or else of the last. */
async function tune(findings: Findings, plans: Plan<Choice>[], tolerance: number, budget: Budget): Promise<number> {
  const estimates = plans.map(estimateError);
  let [failed, passed] = [-1, plans.length - 1];
  let aim = tolerance;
  for (let round = 0; round < TUNING_ROUNDS && passed - failed > 1; round++) {
    const guess = estimates.findIndex((estimate) => estimate <= aim);
    // Where the estimates are no guide, as with labels, the range is halved.
    const place = guess > failed && guess < passed ? guess : (failed + passed) >> 1;
    const { bound } = await run(findings, await write(findings, plans[place], budget), findings.tuning, budget);
    if (bound <= tolerance) passed = place;
    else failed = place;
    if (bound <= tolerance && bound >= tolerance * NEAR_ENOUGH) break;
    aim = (estimates[place] * tolerance * (1 + NEAR_ENOUGH)) / 2 / bound;
  }
  return passed;
}

async function meetTolerance(findings: Findings, all: Plan<Choice>[], tolerance: number, budget: Budget) {
  const sizeBefore = encodedSize(findings.proto) - otherBytes(findings);
  const plans = all.filter(({ bytes }, place) => place === 0 || bytes < sizeBefore);
  for (let place = await tune(findings, plans, tolerance, budget); ;) {
    const result = await check(findings, plans[place], await write(findings, plans[place], budget), budget);
    const { error } = result.report;
    if (error <= tolerance) return result;
    if (place === plans.length - 1)
      throw new BudgetError(`no smaller model has an error within ${percent(tolerance)}`, pointOf(result));
    const aim = estimateError(plans[place]) * Math.max(0.25, (0.9 * tolerance) / error);
    const next = plans.findIndex((plan, index) => index > place && estimateError(plan) <= aim);
    place = next < 0 ? plans.length - 1 : next;
  }
}

export function meetBudget(findings: Findings, budget: Budget): Promise<Shrunk> {
  const plans = plansOf(findings, budget.keepFloat);
  return budget.size === undefined
    ? meetTolerance(findings, plans, budget.tolerance ?? 0, budget)
    : meetSize(findings, plans, budget.size, budget);
}
