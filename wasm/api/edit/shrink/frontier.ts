// The plans that no other beats on both size and error: a multiple-choice knapsack, solved for every size at once.

// Of plans whose sizes differ by less than this share, only the best is followed up.
const RESOLUTION = 3e-4;

export interface Priced {
  bytes: number;
  /** The squared error that it adds to each output. Roundings are independent, so these add up. */
  costs: number[];
}

export interface Plan<Choice> {
  /** Of the weights alone. */
  bytes: number;
  cost: number;
  last?: { choice: Choice; before: Plan<Choice> };
}

export function choicesOf<Choice>(plan: Plan<Choice>): Choice[] {
  const choices = [];
  for (let step = plan.last; step; step = step.before.last) choices.push(step.choice);
  return choices.reverse();
}

export function estimateError(plan: Plan<Priced>): number {
  const sums: number[] = [];
  for (const { costs } of choicesOf(plan))
    costs.forEach((cost, output) => (sums[output] = (sums.at(output) ?? 0) + cost));
  return Math.sqrt(Math.max(0, ...sums));
}

function thinned<Choice>(plans: Plan<Choice>[]): Plan<Choice>[] {
  const kept: Plan<Choice>[] = [];
  const bucketOf = ({ bytes }: Plan<Choice>) => Math.floor(Math.log(bytes) / RESOLUTION);
  for (const plan of plans.sort((a, b) => a.bytes - b.bytes || a.cost - b.cost)) {
    const last = kept.at(-1);
    if (last && plan.cost >= last.cost) continue;
    // The smallest plan always stays.
    if (last && kept.length > 1 && bucketOf(last) === bucketOf(plan)) kept.pop();
    kept.push(plan);
  }
  return kept;
}

/** `menus` has the choices for each weight. The plans go from the smallest to the most accurate. */
export function frontierOf<Choice extends Priced>(menus: Choice[][]): Plan<Choice>[] {
  let plans: Plan<Choice>[] = [{ bytes: 0, cost: 0 }];
  for (const menu of menus) {
    const longer = menu.flatMap((choice) => {
      const cost = choice.costs.reduce((sum, each) => sum + each, 0);
      return plans.map((before) => ({
        bytes: before.bytes + choice.bytes,
        cost: before.cost + cost,
        last: { choice, before },
      }));
    });
    plans = thinned(longer);
  }
  return plans;
}
