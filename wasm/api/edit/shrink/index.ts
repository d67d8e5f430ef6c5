// Shrinks a model to a budget of error or size. docs/shrinking.md has the method.
import { OnnxLensError, type Model } from 'onnxlens';
import { checkWriteOptions } from '../files.ts';
import { curveOf, meetBudget } from './choose.ts';
import { study } from './study.ts';
import type { Budget, ShrinkOptions, ShrinkStudy, Shrunk, StudyOptions } from './types.ts';

export { BudgetError } from './choose.ts';
export { describeResult as describeShrunk, percent as formatShrunkError } from './report.ts';
export type * from './types.ts';

const isPositive = (value: unknown) => typeof value === 'number' && value > 0 && value < Infinity;
const isText = (value: unknown) => typeof value === 'string';
const isObject = (value: unknown) => typeof value === 'object' && value !== null;
const listOf = (test: (item: unknown) => boolean) => (value: unknown) => Array.isArray(value) && value.every(test);

type Rules = Record<string, [expected: string, test: (value: unknown) => boolean] | undefined>;

const WATCHING: Rules = {
  signal: ['an AbortSignal', (value) => isObject(value) && 'aborted' in value],
  onProgress: ['a function', (value) => typeof value === 'function'],
};
const STUDYING: Rules = {
  samples: ['an array with the feeds of one run in each item', listOf(isObject)],
  standard: ['true or false', (value) => typeof value === 'boolean'],
  dialect: ['a string', isText],
  threads: ['a number above 0', isPositive],
  ...WATCHING,
};
const BUDGETING: Rules = {
  tolerance: ['a share between 0 and 1, such as 0.02 for 2%', (value) => isPositive(value) && Number(value) < 1],
  size: ['a number of MB above 0', isPositive],
  keepFloat: ['an array of names', listOf(isText)],
  externalData: ['a file name', isText],
  ...WATCHING,
};

function refuse(message: string): never {
  throw new OnnxLensError('invalid-input', message);
}

function checkOptions(options: unknown, rules: Rules): void {
  if (!isObject(options)) refuse('the options of shrink must be an object');
  for (const [name, value] of Object.entries(options)) {
    const [expected, test] =
      rules[name] ?? refuse(`shrink has no option "${name}"; it has ${Object.keys(rules).join(', ')}`);
    if (value !== undefined && !test(value)) refuse(`${name} must be ${expected}`);
  }
}

function checkBudget(budget: Budget, rules: Rules): void {
  checkOptions(budget, rules);
  checkWriteOptions(budget);
  if ((budget.tolerance === undefined) === (budget.size === undefined)) refuse('give either a tolerance or a size');
}

/** The slow half of `shrink`, after which any number of budgets can be tried. */
export async function studyShrink(model: Model, options: StudyOptions = {}): Promise<ShrinkStudy> {
  checkOptions(options, STUDYING);
  const findings = await study(model, options);
  return {
    curve: (keepFloat) => curveOf(findings, keepFloat),
    async write(budget) {
      checkBudget(budget, BUDGETING);
      return meetBudget(findings, budget);
    },
  };
}

/** The smallest model within a `tolerance`, or the most accurate within a `size`. */
export async function shrink(model: Model, options: ShrinkOptions): Promise<Shrunk> {
  checkBudget(options, { ...STUDYING, ...BUDGETING });
  return meetBudget(await study(model, options, options.keepFloat), options);
}
