// Callers may be plain JavaScript, and the engine trusts what reaches it, so arguments are checked on the way in.
import { invalidInput, quote } from './errors.ts';

/** `Float32Array`, `ArrayBuffer`, `Blob`... Unlike `instanceof`, it also knows objects of another realm. */
export function tagOf(value: unknown): string {
  return (
    (value as { [Symbol.toStringTag]?: string } | undefined)?.[Symbol.toStringTag] ??
    Object.prototype.toString.call(value).slice(8, -1)
  );
}

export function refuse(what: string, expected: string, value: unknown): never {
  const shown =
    typeof value === 'string'
      ? quote(value.slice(0, 200))
      : typeof value === 'bigint'
        ? `${String(value)}n`
        : undefined;
  throw invalidInput(
    `${what} must be ${expected}, not ${shown ?? (Object(value) === value ? tagOf(value) : String(value))}`,
  );
}

export function checkInteger(what: string, value: unknown, least = 0): number {
  if (typeof value === 'number' && Number.isSafeInteger(value) && value >= least) return value;
  return refuse(what, `an integer of at least ${String(least)}`, value);
}

export function checkText(what: string, value: unknown): string {
  return typeof value === 'string' ? value : refuse(what, 'a string', value);
}

export function checkChoice<Choice>(what: string, value: unknown, choices: readonly Choice[]): Choice {
  return choices.includes(value as Choice) ? (value as Choice) : refuse(what, `one of ${choices.join(', ')}`, value);
}

export function checkFlag(what: string, value: unknown, fallback = false): boolean {
  return checkChoice(what, value ?? fallback, [true, false]);
}

export function checkList<Item>(what: string, value: unknown, check: (what: string, item: unknown) => Item): Item[] {
  if (!Array.isArray(value)) return refuse(what, 'an array', value);
  const items = [];
  for (const item of value) items.push(check(`${what}[${String(items.length)}]`, item));
  return items;
}

export function checkEntries(what: string, value: unknown): [string, unknown][] {
  if (value instanceof Map) return Array.from(value, ([key, item]) => [checkText(`a key of ${what}`, key), item]);
  return tagOf(value) === 'Object' ? Object.entries(value as object) : refuse(what, 'an object', value);
}

/** A misspelt option would otherwise be ignored in silence. */
export function checkOptions(what: string, options: unknown, names: readonly string[]): void {
  if (typeof options !== 'object' || options === null) refuse(`the options of ${what}`, 'an object', options);
  for (const name in options) {
    const value = (options as Record<string, unknown>)[name];
    if (!names.includes(name)) throw invalidInput(`${what} has no option ${quote(name)}; it has ${names.join(', ')}`);
    if (value === undefined || value === null) continue;
    if (name === 'onProgress' && typeof value !== 'function') refuse(name, 'a function', value);
    if (name === 'signal' && !('aborted' in Object(value) && 'addEventListener' in Object(value)))
      refuse(name, 'an AbortSignal', value);
  }
}
