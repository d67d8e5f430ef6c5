import { messageOf } from '../errors.ts';
import { type EngineHost, textOf } from './bindings.ts';
import { fromRe2 } from './re2.ts';

interface Matchers {
  whole: RegExp;
  each: RegExp;
}

const mostCached = 64;
const cache = new Map<string, Matchers>();

function matchersOf(pattern: string): Matchers {
  let matchers = cache.get(pattern);
  if (!matchers) {
    const { source, flags } = fromRe2(pattern);
    matchers = { whole: new RegExp(`^(?:${source})$`, flags), each: new RegExp(source, `g${flags}`) };
    if (cache.size === mostCached) cache.clear();
    cache.set(pattern, matchers);
  }
  return matchers;
}

function matching<Result>(pattern: Uint8Array, use: (matchers: Matchers) => Result): Result | string {
  try {
    return use(matchersOf(textOf(pattern)));
  } catch (cause) {
    return messageOf(cause);
  }
}

export const hostText: Pick<EngineHost, 'changeCase' | 'fullMatch' | 'pieces'> = {
  changeCase(text, toUpper, locale) {
    // Only the language bears on case. Without one, the result must not depend on the machine's.
    const language = /^[a-z]{2,3}(?![a-z])/i.exec(textOf(locale))?.[0] ?? 'en';
    return toUpper ? textOf(text).toLocaleUpperCase(language) : textOf(text).toLocaleLowerCase(language);
  },

  fullMatch: (pattern, text) => matching(pattern, ({ whole }) => whole.test(textOf(text))),
  pieces: (pattern, text, between) => matching(pattern, ({ each }) => (between ? textOf(text).split(each) : (textOf(text).match(each) ?? []))),
};
