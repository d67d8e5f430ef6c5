// Picks the plan that meets a budget, writes it, and measures what was written.
import { OnnxLensError, type Program } from 'onnxlens';
import { formatCount, pace } from 'onnxlens/inspect';
import { encodedSize, lendModel, writeModel, writtenSize, type WrittenModel } from '../files.ts';
import { withWritten } from '../programs.ts';
import { boundOf } from './bound.ts';
import { choicesOf, estimateError, frontierOf, type Plan } from './frontier.ts';
import { labelCount, measure, type Measurement } from './measure.ts';
import { describeResult, percent, reportOf, type Trial } from './report.ts';
import { rewrite } from './rewrite.ts';
import { openingOf, type Choice, type Findings } from './study.ts';
import type { Budget, CurvePoint, Shrunk } from './types.ts';
import { weightsNamed } from './weights.ts';

const CURVE_POINTS = 80;
const TUNING_ROUNDS = 5;
// Tuning ends when the error is this near the tolerance, and aims at the middle of that gap.
const NEAR_ENOUGH = 0.96;
// Tuning only proposes a plan, from too few samples for the bound that then decides.
const TUNING_STANDARD_ERRORS = 2;
// If none of n labels changes, the share that would is under 3 / n with 95% confidence, and no more is known.
const RULE_OF_THREE = 3;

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

async function apply({ proto, options }: Findings, plan: Plan<Choice>, { signal }: Budget) {
  await pace(signal);
  return rewrite(proto, choicesOf(plan), options.standard ?? false);
}

async function write(findings: Findings, plan: Plan<Choice>, budget: Budget): Promise<WrittenModel> {
  return writeModel(await apply(findings, plan, budget), { externalData: budget.externalData });
}

function run(findings: Findings, program: Program, part: 'tuning' | 'heldOut', budget: Budget): Promise<Measurement> {
  const [cases, stage] = [findings[part], part === 'heldOut' ? 'checking' : 'choosing'] as const;
  return measure(program, cases, budget.signal, (done) => budget.onProgress?.({ stage, done, total: cases.length }));
}

/** Loads and runs the very bytes that were written. */
function check(findings: Findings, plan: Plan<Choice>, written: WrittenModel, budget: Budget): Promise<Trial> {
  return withWritten(written, openingOf(findings.options, budget.signal), async (program) => {
    const tuning = await run(findings, program, 'tuning', budget);
    const { error, errors, samples } = await run(findings, program, 'heldOut', budget);
    const bound = Math.max(error, boundOf([...tuning.samples, ...samples]));
    return { plan: choicesOf(plan), written, bytes: writtenSize(written), error, errors, bound, notes: [] };
  });
}

const pointOf = ({ bytes, error }: Trial): CurvePoint => ({ bytes, error });

async function meetSize(findings: Findings, plans: Plan<Choice>[], size: number, budget: Budget): Promise<Trial> {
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
    const lent = lendModel(await apply(findings, plans[place], budget));
    const { samples } = await withWritten(lent, openingOf(findings.options, budget.signal), (program) =>
      run(findings, program, 'tuning', budget),
    );
    const bound = boundOf(samples, TUNING_STANDARD_ERRORS);
    if (bound <= tolerance) passed = place;
    else failed = place;
    if (bound <= tolerance && bound >= tolerance * NEAR_ENOUGH) break;
    aim = (estimates[place] * tolerance * (1 + NEAR_ENOUGH)) / 2 / bound;
  }
  return passed;
}

async function meetTolerance(findings: Findings, tolerance: number, budget: Budget): Promise<Trial> {
  const sizeBefore = encodedSize(findings.proto) - otherBytes(findings);
  const plans = plansOf(findings, budget.keepFloat).filter(({ bytes }, place) => place === 0 || bytes < sizeBefore);
  for (let place = await tune(findings, plans, tolerance, budget); ;) {
    const result = await check(findings, plans[place], await write(findings, plans[place], budget), budget);
    const { error, bound, notes } = result;
    if (bound <= tolerance) return result;
    if (place === plans.length - 1) {
      if (error > tolerance)
        throw new BudgetError(`no smaller model has an error within ${percent(tolerance)}`, pointOf(result));
      notes.push(`The samples' errors vary so much that the error on other inputs may reach ${percent(bound)}.`);
      return result;
    }
    const aim = estimateError(plans[place]) * Math.max(0.25, (NEAR_ENOUGH * tolerance) / bound);
    const next = plans.findIndex((plan, index) => index > place && estimateError(plan) <= aim);
    place = next < 0 ? plans.length - 1 : next;
  }
}

async function choose(findings: Findings, budget: Budget): Promise<Trial> {
  const { size, tolerance = 0 } = budget;
  if (size !== undefined) return meetSize(findings, plansOf(findings, budget.keepFloat), size, budget);
  const labels = labelCount([...findings.tuning, ...findings.heldOut]);
  if (labels === undefined || labels * tolerance >= RULE_OF_THREE) return meetTolerance(findings, tolerance, budget);
  const menus = findings.menus.map((menu) => menu.filter(({ precision }) => precision !== 'int4'));
  const result = await meetTolerance({ ...findings, menus }, tolerance, budget);
  result.notes.push(
    `${formatCount(labels, 'label')} cannot show that under ${percent(tolerance)} change, so every weight keeps 8 bits or more. Give more samples, or make the scores an output.`,
  );
  return result;
}

export async function meetBudget(findings: Findings, budget: Budget): Promise<Shrunk> {
  const trial = await choose(findings, budget);
  return { ...trial.written, report: await reportOf(findings, trial, budget.signal) };
}
