import { bool, f32, float, i32, i64, str } from '../support/onnx.mjs';
import { operatorTable } from '../support/operator-table.mjs';

operatorTable('StringSplit', [
  {
    op: 'StringConcat',
    name: 'broadcasts both',
    opset: 20,
    inputs: [str([['a'], ['é']]), str(['', 'z'])],
    outputs: [
      str([
        ['a', 'az'],
        ['é', 'éz'],
      ]),
    ],
  },
  {
    name: 'at white space',
    opset: 20,
    attributes: { maxsplit: 1 },
    inputs: [str([' a\t b c', ' '])],
    outputs: [
      str([
        ['a', 'b c'],
        ['', ''],
      ]),
      i64([2, 0]),
    ],
  },
  {
    name: 'at a long delimiter',
    opset: 20,
    attributes: { delimiter: '--' },
    inputs: [str('--a---b')],
    outputs: [str(['', 'a', '-b']), i64(3)],
  },
]);

// Results leave the engine in batches, which a NUL or a long text interrupts.
const mixed = [
  '',
  '\0',
  'a\0b',
  '\ufeffé😀',
  'long'.repeat(5000),
  '',
  ...Array.from({ length: 9000 }, (_, i) => `${i}`),
  '',
];
operatorTable('Identity', [{ name: 'texts of every kind', opset: 20, inputs: [str(mixed)], outputs: [str(mixed)] }]);

operatorTable('StringNormalizer', [
  {
    name: 'beyond ASCII',
    opset: 10,
    attributes: { stopwords: ['ÉTÉ'], case_change_action: 'UPPER' },
    inputs: [str([['été', 'ça', '']])],
    outputs: [str([['ÇA', '']])],
  },
  {
    name: 'in Turkish',
    opset: 10,
    attributes: { locale: 'tr_TR.UTF-8', case_change_action: 'LOWER' },
    inputs: [str(['I'])],
    outputs: [str(['ı'])],
  },
  {
    name: 'the neighbours of the letters in ASCII',
    opset: 10,
    attributes: { stopwords: ['THE'], case_change_action: 'UPPER' },
    inputs: [str(['@AZ[`az{1', 'The', 'it'])],
    outputs: [str(['@AZ[`AZ{1', 'IT'])],
  },
  { name: 'two rows', opset: 10, inputs: [str([['a'], ['b']])], error: /must have shape/ },
]);

const matching = (pattern, yes, no) => ({
  name: pattern,
  opset: 20,
  attributes: { pattern },
  inputs: [str([yes, no])],
  outputs: [bool([true, false])],
});
const refused = (pattern) => ({
  name: pattern,
  opset: 20,
  attributes: { pattern },
  inputs: [str(['a'])],
  error: /cannot use the pattern/,
});
operatorTable('RegexFullMatch', [
  matching('a|ab', 'ab', 'abb'),
  matching('.', '😀', '\n'),
  matching('(?is)a.', 'A\n', 'b\n'),
  matching('(?m)a$\\s^b', 'a\nb', 'a\rb'),
  matching('\\s', '\t', '\u00a0'),
  matching('[]\\S-]+', ']-é', ' '),
  matching('[\\w-.]+\\-\\_', 'a-.-_', 'a,-_'),
  matching('[[:alpha:]0-3]{2}{', 'a3{', 'a4{'),
  matching('\\p{Greek}\\PL\\x{1F600}\\101', 'α1😀A', 'a1😀A'),
  matching('\\A(?P<name>\\Qa.*\\E)\\z', 'a.*', 'abc'),
  matching('a(?i)b|c', 'C', 'AB'),
  matching('(?i:k)(?U)[[:^alpha:]]+?', '\u212a1', 'ka'),
  matching('(ab){2,3}c{0}(|d)*', 'ababdd', 'abababab'),
  matching('\\bé?\\Ba\\b|\\b_', '_', 'a'),
  // A matcher that backtracks would never finish these.
  matching('(a+)+b', `${'a'.repeat(200)}b`, 'a'.repeat(200)),
  matching('(x?){60}x{60}', 'x'.repeat(60), 'x'.repeat(121)),
  ...[
    '(a)\\1',
    '(?=a)a',
    'a)(b',
    '[a',
    'a**',
    '*',
    'a{1001}',
    '[z-a]',
    '\\p{Klingon}',
    '\\C',
    '((a{999}){999}){999}',
  ].map(refused),
]);

const tokenizing = { mark: 0, mincharnum: 1, pad_value: '#' };
operatorTable('com.microsoft:Tokenizer', [
  {
    name: 'by expression',
    opset: 1,
    attributes: { ...tokenizing, tokenexp: '\\pL+', mincharnum: 2 },
    inputs: [str(['ça é va', '!'])],
    outputs: [
      str([
        ['ça', 'va'],
        ['#', '#'],
      ]),
    ],
  },
  {
    name: 'by separators',
    opset: 1,
    attributes: { ...tokenizing, separators: [' ', '(,|;)'], mark: 1 },
    inputs: [str([['a, b;c']])],
    outputs: [str([[['\x02', 'a', 'b', 'c', '\x03']]])],
  },
  {
    name: 'the longest alternative',
    opset: 1,
    attributes: { ...tokenizing, tokenexp: 'a|ab|bc+?' },
    inputs: [str(['abc bcc'])],
    outputs: [str([['ab', 'bcc']])],
  },
  {
    name: 'a separator that can be empty',
    opset: 1,
    attributes: { ...tokenizing, separators: ['\\b'] },
    inputs: [str(['abc de'])],
    outputs: [str([['bc', 'e']])],
  },
  {
    name: 'by character',
    opset: 1,
    attributes: { ...tokenizing, separators: [''] },
    inputs: [str(['😀\n'])],
    outputs: [str([['😀', '\n']])],
  },
  {
    name: 'nothing',
    opset: 1,
    attributes: { ...tokenizing, tokenexp: '.', mark: 1 },
    inputs: [str([''])],
    outputs: [str([], [1, 0])],
  },
]);

const grams = {
  pool_int64s: [1, 2, 1, 2, 2, 2],
  ngram_counts: [0, 2],
  ngram_indexes: [0, 1, 2, 3],
  min_gram_length: 1,
  max_gram_length: 2,
  max_skip_count: 1,
};
const weights = float([1, 10, 100, 1000]);
operatorTable('TfIdfVectorizer', [
  {
    name: 'TFIDF with skips',
    opset: 9,
    attributes: { ...grams, mode: 'TFIDF', weights },
    inputs: [i32([1, 2, 2, 9])],
    outputs: [f32([1, 20, 200, 1000])],
  },
  {
    name: 'IDF',
    opset: 9,
    attributes: { ...grams, mode: 'IDF', weights },
    inputs: [
      i64([
        [2, 2],
        [9, 1],
      ]),
    ],
    outputs: [
      f32([
        [0, 10, 0, 1000],
        [1, 0, 0, 0],
      ]),
    ],
  },
  {
    name: 'no tokens',
    opset: 9,
    attributes: { ...grams, mode: 'TF' },
    inputs: [i64([])],
    outputs: [f32([0, 0, 0, 0])],
  },
  {
    name: 'a broken pool',
    opset: 9,
    attributes: { ...grams, mode: 'TF', ngram_counts: [0, 3] },
    inputs: [i64([1])],
    error: /whole n-grams/,
  },
]);
