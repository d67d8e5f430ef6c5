import { badInput, tooLarge } from '../errors.ts';

export const MAX_FILE_BYTES = 2 ** 27;
const MAX_SECONDS = 600;
const [LOWEST_RATE, HIGHEST_RATE] = [1000, 384_000];

export function checkRate(what: string, rate: number): number {
  if (Number.isInteger(rate) && rate >= LOWEST_RATE && rate <= HIGHEST_RATE) return rate;
  throw badInput(`${what} is ${String(rate)} Hz; it must be from ${String(LOWEST_RATE)} to ${String(HIGHEST_RATE)}`);
}

export function checkDuration(path: string, seconds: number): void {
  if (seconds > MAX_SECONDS)
    throw tooLarge(`${path} lasts ${seconds.toFixed(0)} seconds; a sound may last ${String(MAX_SECONDS)}`);
}
