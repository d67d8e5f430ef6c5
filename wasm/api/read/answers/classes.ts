// A score for each class, and vectors to compare.
import type { Value } from 'onnxlens';
import { isFloat } from 'onnxlens/inspect';
import { areFractions, isDistribution, naming, ranked, rowsOf, sigmoid, softmax } from './scores.ts';
import type { Interpretation, Subject } from './types.ts';

const MAX_COMPARED = 64;

/** The probabilities of a scikit-learn classifier: for each row, a map from class to probability. */
export function mapsIn(value: Value): Map<string | bigint, unknown>[] | undefined {
  const items = [value].flat();
  return items.length > 0 && items.every((item) => item instanceof Map) ? items : undefined;
}

/** The length of the one axis after the batch that is longer than 1. */
function vectorLength({ tensor: { dims } }: Subject): number | undefined {
  const long = (dims.length === 1 ? dims : dims.slice(1)).filter((dim) => dim !== 1);
  return long.length > 1 || dims.includes(0) ? undefined : (long.at(0) ?? 1);
}

/** CLIP scores each picture against the texts that it was given. */
function labelsOf({ name, labels, sample }: Subject) {
  return name === 'logits_per_image' ? sample.text?.texts.map(({ text }) => text) : labels;
}

const isNamedLikeVector = (name: string) => /embed|pool|hidden|feature/i.test(name);

function fitAsClasses(subject: Subject) {
  const { name, tensor, sample } = subject;
  const count = vectorLength(subject);
  if (count === undefined) return undefined;
  const isScores = isFloat(tensor.type) && !isNamedLikeVector(name) && !/^(start|end)_/.test(name) && count > 1;
  const isNamed =
    /logit|prob|score|class|pred/i.test(name) || (sample.pictures && count <= 1001 && count !== 512 && count !== 768);
  const hasLabels = labelsOf(subject)?.length === count;
  return isScores && (hasLabels || isNamed || isDistribution(rowsOf(tensor, count)[0])) ? 'likely' : 'possible';
}

export const classes: Interpretation = {
  fit: (subject) =>
    mapsIn(subject.value) ? 'likely' : vectorLength(subject) === 1 ? undefined : fitAsClasses(subject),
  read(subject) {
    const maps = mapsIn(subject.value);
    if (maps) {
      const rows = maps.map((map) => {
        const keys = [...map.keys()];
        const labelOf = (index: number) =>
          (subject.labels?.length === keys.length ? subject.labels[Number(keys[index])] : undefined) ??
          String(keys[index]);
        return ranked(Float64Array.from(map.values(), Number), subject.top, labelOf);
      });
      return { kind: 'classes', rows, how: 'probabilities by class' };
    }
    const count = vectorLength(subject) ?? 1;
    const scores = rowsOf(subject.tensor, count);
    const isDone = scores.every(isDistribution);
    const { labelOf, caveat } = naming(labelsOf(subject), count);
    const rows = scores.map((row) => ranked(isDone ? row : softmax(row), subject.top, labelOf));
    return {
      kind: 'classes',
      rows,
      how: `${isDone ? 'probabilities of' : 'softmax over'} ${String(count)} classes${caveat}`,
    };
  },
};

export const independentClasses: Interpretation = {
  fit(subject) {
    const isLoneLogit = vectorLength(subject) === 1 && subject.name === 'logits' && subject.sample.text;
    return isLoneLogit ? 'likely' : subject.isMultiLabel ? fitAsClasses(subject) : fitAsClasses(subject) && 'possible';
  },
  read(subject) {
    const count = vectorLength(subject) ?? 1;
    const scores = rowsOf(subject.tensor, count);
    const isDone = !/logit/i.test(subject.name) && scores.every(areFractions);
    const { labelOf, caveat } = naming(labelsOf(subject), count);
    const rows = scores.map((row) => ranked(isDone ? row : row.map(sigmoid), subject.top, labelOf));
    return {
      kind: 'independent-classes',
      rows,
      how: `${isDone ? 'a probability' : 'a sigmoid'} for each class${caveat}`,
    };
  },
};

/** Whether the first two axes are the batch and the tokens. */
export function runsAlongTokens({ tensor: { dims }, sample }: Subject, rank: number): boolean {
  const tokens = sample.text?.tokens;
  return dims.length === rank && dims[0] === tokens?.length && dims[1] === tokens[0].length;
}

function meansOverTokens({ tensor, sample }: Subject): Float64Array[] {
  const vectors = rowsOf(tensor);
  return (sample.text?.tokens ?? []).map((tokens, row) => {
    const real = tokens.flatMap(({ isPadding }, place) => (isPadding ? [] : [vectors[row * tokens.length + place]]));
    return real[0].map((_, index) => real.reduce((sum, vector) => sum + vector[index], 0) / real.length);
  });
}

export const embedding: Interpretation = {
  fit(subject) {
    const fits = isFloat(subject.tensor.type) && (runsAlongTokens(subject, 3) || (vectorLength(subject) ?? 1) > 1);
    return !fits ? undefined : isNamedLikeVector(subject.name) ? 'likely' : 'possible';
  },
  read(subject) {
    const isPooled = runsAlongTokens(subject, 3);
    const vectors = isPooled ? meansOverTokens(subject) : rowsOf(subject.tensor, vectorLength(subject));
    const dot = (a: Float64Array, b: Float64Array) => a.reduce((sum, value, index) => sum + value * b[index], 0);
    const compared = vectors.slice(0, MAX_COMPARED);
    return {
      kind: 'embedding',
      rows: vectors.map((vector) => Float32Array.from(vector)),
      similarities: compared.map((a) => compared.map((b) => dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)))),
      how: `${isPooled ? 'the mean over the tokens' : 'a vector'}, of ${String(vectors[0].length)} numbers`,
    };
  },
};
