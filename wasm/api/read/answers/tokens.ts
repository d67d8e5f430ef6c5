// Outputs that have a row for each token.
import { isTensor } from 'onnxlens/inspect';
import type { Reading, Token, Vocabulary } from '../types.ts';
import { runsAlongTokens } from './classes.ts';
import { naming, ranked, rowOf, softmax } from './scores.ts';
import type { Entity, Interpretation, Ranked, Subject } from './types.ts';

const LONGEST_SPAN = 30;

/** Only called once `fit` has found that there is text. */
const textOf = ({ sample }: Subject) => sample.text as NonNullable<Reading['text']>;

/** Joins the pieces of a word, and the words from a `B-` label through the `I-` labels of its kind. */
function entitiesAmong(tokens: (Token & Ranked)[], vocabulary: Vocabulary): Entity[] {
  const groups: { label: string; members: (Token & Ranked)[] }[] = [];
  for (const token of tokens) {
    const last = groups.at(-1);
    const label = token.label.replace(/^[BIESLU]-/, '');
    if (last && (token.token.startsWith('##') || (label === last.label && !/^[BSU]-/.test(token.label))))
      last.members.push(token);
    else groups.push({ label, members: [token] });
  }
  return groups
    .filter(({ label }) => label !== 'O')
    .map(({ label, members }) => ({
      text: vocabulary.decode(members.map(({ id }) => id)).trim(),
      label,
      probability: members.reduce((sum, { probability }) => sum + probability, 0) / members.length,
    }));
}

export const tokenLabels: Interpretation = {
  fit(subject) {
    if (!runsAlongTokens(subject, 3)) return undefined;
    const count = subject.tensor.dims[2];
    return subject.labels?.length === count || (subject.name === 'logits' && count < 100) ? 'likely' : 'possible';
  },
  read(subject) {
    const { tokens, vocabulary } = textOf(subject);
    const count = subject.tensor.dims[2];
    const { labelOf, caveat } = naming(subject.labels, count);
    const rows = tokens.map((row, at) => {
      const labelled = row.flatMap((token, place) =>
        token.part === null
          ? []
          : [{ ...token, ...ranked(softmax(rowOf(subject.tensor, at * row.length + place)), 1, labelOf)[0] }],
      );
      return {
        tokens: labelled.map(({ token, index, label, probability }) => ({ token, index, label, probability })),
        entities: entitiesAmong(labelled, vocabulary),
      };
    });
    return { kind: 'token-labels', rows, how: `softmax over ${String(count)} labels for each token${caveat}` };
  },
};

export const nextTokens: Interpretation = {
  fit({ tensor: { dims }, sample: { text }, name }) {
    if (!text || dims.length !== 3 || dims[0] !== text.tokens.length) return undefined;
    // The last layer is often padded beyond the vocabulary.
    const share = dims[2] / text.vocabulary.size;
    return share < 0.9 ? undefined : name.includes('logits') || share < 1.1 ? 'likely' : 'possible';
  },
  read(subject) {
    const { tokens, vocabulary } = textOf(subject);
    const [, length] = subject.tensor.dims;
    const maskIn = (row: Token[]) => row.findIndex(({ id }) => id === vocabulary.maskId);
    const isMasked = length === tokens[0].length && tokens.every((row) => maskIn(row) >= 0);
    const rows = tokens.map((row, at) => {
      const last = length === row.length ? row.findLastIndex(({ isPadding }) => !isPadding) : length - 1;
      const scores = rowOf(subject.tensor, at * length + (isMasked ? maskIn(row) : last));
      return ranked(softmax(scores), subject.top, (id) => vocabulary.decode([id]));
    });
    return {
      kind: 'next-tokens',
      rows,
      how: `softmax over the vocabulary, ${isMasked ? 'at the mask' : 'after the last token'}`,
    };
  },
};

export const span: Interpretation = {
  fit: (subject) =>
    subject.name === 'start_logits' && runsAlongTokens(subject, 2) && isTensor(subject.outputs.end_logits)
      ? 'likely'
      : undefined,
  read(subject) {
    const { tokens, vocabulary } = textOf(subject);
    const rows = tokens.map((row, at) => {
      const context = row.some(({ part }) => part === 1) ? 1 : 0;
      const [starts, ends] = [subject.tensor, subject.outputs.end_logits as Subject['tensor']].map((logits) =>
        softmax(rowOf(logits, at).map((score, place) => (row[place].part === context ? score : -Infinity))),
      );
      let best = { start: 0, end: 0, probability: 0 };
      for (const start of row.keys()) {
        for (let end = start; end < Math.min(row.length, start + LONGEST_SPAN); end++)
          if (starts[start] * ends[end] > best.probability)
            best = { start, end, probability: starts[start] * ends[end] };
      }
      const ids = row.slice(best.start, best.end + 1).map(({ id }) => id);
      return { text: vocabulary.decode(ids).trim(), probability: best.probability };
    });
    return { kind: 'span', rows, partners: ['end_logits'], how: 'the likeliest start and end of an answer' };
  },
};
