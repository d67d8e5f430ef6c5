// ONNX's patterns are RE2's. This spells them for JavaScript, and throws for what it cannot.

const posixClasses: Record<string, string | undefined> = {
  alnum: '0-9A-Za-z', alpha: 'A-Za-z', ascii: '\\0-\\x7f', blank: '\\t ', cntrl: '\\0-\\x1f\\x7f', digit: '0-9',
  graph: '!-~', lower: 'a-z', print: ' -~', punct: '!-/:-@\\[-`{-~', space: '\\t-\\r ', upper: 'A-Z', word: '\\w',
  xdigit: '0-9A-Fa-f',
};
// RE2's white space is ASCII, without the vertical tab.
const escapes: Record<string, string | undefined> = {
  a: '\\x07', s: '\\t\\n\\f\\r ', S: '\\0-\\x08\\v\\x0e-\\x1f!-\\u{10ffff}',
};

const escape = String.raw`\\(?:[pPx]\{[^}]*\}|[pP].|x..|0[0-7]{0,2}|[1-7][0-7]{1,2}|.)`;
const posixClass = String.raw`\[:\^?[a-z]+:\]`;
const classMember = new RegExp(`${posixClass}|${escape}|.`, 'gsu');
const token = new RegExp(
  String.raw`\\Q.*?(?:\\E|$)|${escape}|\[\^?\]?(?:${posixClass}|\\.|[^\]\\])*\]|\(\?(?:P?<\w+>|.)|\{\d+(?:,\d*)?\}|.`,
  'gsu',
);

const literal = (character: string) => `\\u{${(character.codePointAt(0) ?? 0).toString(16)}}`;

function refuse(syntax: string): never {
  throw new Error(`${syntax} is not supported`);
}

/** As it would stand inside brackets. */
function escaped(text: string): string {
  const [, letter = '', ...others] = text;
  const argument = others.join('').replace(/^\{|\}$/g, '');
  if (letter === 'x') return `\\u{${argument}}`;
  if (letter === 'p' || letter === 'P') {
    const name = argument.replace('^', '');
    const isNegated = (letter === 'P') !== argument.startsWith('^');
    return `\\${isNegated ? 'P' : 'p'}{${name.length <= 2 || name === 'Any' ? '' : 'Script='}${name}}`;
  }
  if (/^\\(0|[1-7][0-7])/.test(text)) return literal(String.fromCodePoint(parseInt(text.slice(1), 8)));
  if (/[dDwWfnrtv]/.test(letter)) return text;
  return escapes[letter] ?? (/[0-9A-Za-z]/.test(letter) ? refuse(text) : literal(letter));
}

function characterClass(text: string): string {
  const opening = text.startsWith('[^') ? '[^' : '[';
  const members = text.slice(opening.length, -1).match(classMember) ?? refuse(text);
  const isSet = (member = '') => /^(\[:|\\[dDsSwWpP])/.test(member);
  const spelled = members.map((member, index) => {
    if (member.startsWith('[:')) return posixClasses[member.slice(2, -2)] ?? refuse(member);
    if (member.startsWith('\\')) return escaped(member);
    return member === '-' && !isSet(members[index - 1]) ? member : literal(member);
  });
  return `${opening}${spelled.join('')}]`;
}

function spelled(text: string, flags: string): string {
  if (text.startsWith('\\Q')) return Array.from(text.slice(2).replace(/\\E$/, ''), literal).join('');
  if (text.startsWith('[') && text.length > 1) return characterClass(text);
  if (text.startsWith('(?')) return /[:>]$/.test(text) && text !== '(?>' ? '(?:' : refuse(text);
  switch (text) {
    case '.': return flags.includes('s') ? '[^]' : '[^\\n]';
    case '^': return flags.includes('m') ? '(?<![^\\n])' : text;
    case '$': return flags.includes('m') ? '(?![^\\n])' : text;
    case '(': return '(?:';
    case '\\A': return '^';
    case '\\z': return '$';
    case '\\b': case '\\B': return text;
    case '{': case '}': case ']': return literal(text);
    default: return text.startsWith('\\') && text.length > 1 ? `[${escaped(text)}]` : text;
  }
}

/** It has no capturing groups. */
export function fromRe2(pattern: string): RegExp {
  const [prefix = '', flags = ''] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  const source = pattern.slice(prefix.length).replace(token, (text) => spelled(text, flags));
  return new RegExp(source, flags.includes('i') ? 'iu' : 'u');
}
