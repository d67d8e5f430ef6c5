import { messageOf } from '../errors.ts';
import { type EngineHost, textOf } from './bindings.ts';
import { wholeMatcher } from './re2.ts';

let last: { pattern: string; matcher: RegExp } | undefined;

export const hostText: Pick<EngineHost, 'changeCase' | 'fullMatch'> = {
  changeCase(text, toUpper, locale) {
    // Only the language bears on case. Without one, the result must not depend on the machine's.
    const language = /^[a-z]{2,3}(?![a-z])/i.exec(textOf(locale))?.[0] ?? 'en';
    return toUpper ? textOf(text).toLocaleUpperCase(language) : textOf(text).toLocaleLowerCase(language);
  },

  fullMatch(patternBytes, text) {
    try {
      const pattern = textOf(patternBytes);
      if (last?.pattern !== pattern) last = { pattern, matcher: wholeMatcher(pattern) };
      return last.matcher.test(textOf(text));
    } catch (cause) {
      return messageOf(cause);
    }
  },
};
