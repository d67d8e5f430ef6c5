import { type EngineHost, textOf } from './bindings.ts';

/** More than one pattern may have: see core/ops/text/regex_syntax.cpp. */
const mostCached = 4096;
const classes = new Map<string, RegExp>();

function classOf(members: string, flags: string): RegExp {
  const key = `${flags} ${members}`;
  let found = classes.get(key);
  if (!found) {
    found = new RegExp(`[${members}]`, flags);
    if (classes.size === mostCached) classes.clear();
    classes.set(key, found);
  }
  return found;
}

export const hostText: Pick<EngineHost, 'changeCase' | 'isInClass'> = {
  changeCase(text, toUpper, locale) {
    // Only the language bears on case. Without one, the result must not depend on the machine's.
    const language = /^[a-z]{2,3}(?![a-z])/i.exec(textOf(locale))?.[0] ?? 'en';
    return toUpper ? textOf(text).toLocaleUpperCase(language) : textOf(text).toLocaleLowerCase(language);
  },

  isInClass(members, ignoresCase, codePoint) {
    try {
      return classOf(textOf(members), ignoresCase ? 'iu' : 'u').test(String.fromCodePoint(codePoint));
    } catch {
      return undefined;
    }
  },
};
