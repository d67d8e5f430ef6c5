import type { Tensor, Value } from 'onnxlens';
import type { Pixels, Reading, Sound } from '../types.ts';

export interface Ranked {
  index: number;
  label: string;
  probability: number;
}

/** In the pixels of the original picture. */
export interface Box extends Ranked {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export interface Entity {
  text: string;
  label: string;
  probability: number;
}

/** `rows` has an entry for each item of the batch. */
export type Content =
  | { kind: 'classes' | 'independent-classes' | 'next-tokens'; rows: Ranked[][] }
  | { kind: 'token-labels'; rows: { tokens: (Ranked & { token: string })[]; entities: Entity[] }[] }
  | { kind: 'span'; rows: { text: string; probability: number }[] }
  | { kind: 'embedding'; rows: Float32Array[]; similarities: number[][] }
  | { kind: 'boxes'; threshold: number; rows: Box[][] }
  | {
      kind: 'mask';
      rows: { pixels: Pixels; classes: (Omit<Ranked, 'probability'> & { share: number; colour: number[] })[] }[];
    }
  | { kind: 'picture'; rows: Pixels[] }
  | { kind: 'sound'; rows: Sound[] }
  | {
      kind: 'activity';
      threshold: number;
      seconds: number;
      probabilities: number[];
      spans: { start: number; end: number }[];
    }
  | { kind: 'predictions'; header: string[]; inputColumns: number; rows: (string | number)[][] };

export type AnswerKind = Content['kind'];

/** An output, and what it means if that can be told. */
export type Answer = (Content | { kind: 'raw' }) & {
  output: string;
  /** Other outputs that this answer was read from. */
  partners: string[];
  /** How it was read, in words. */
  how: string;
  /** The ways in which it can be read. */
  choices: AnswerKind[];
};

export interface AnswerOptions {
  /** How to read every output that can be read so, or how to read each by name. */
  as?: AnswerKind | 'raw' | Record<string, AnswerKind | 'raw'>;
  /** In place of the labels that came with the model. */
  labels?: readonly string[];
  /** How many classes or tokens to rank: 5 by default. */
  top?: number;
  /** The least probability of a box, or of speech. */
  threshold?: number;
  /** That of a sound which the model makes. */
  rate?: number;
}

/** What an interpretation looks at. */
export interface Subject extends AnswerOptions {
  name: string;
  value: Value;
  /** The value if it is a tensor of numbers with any elements, and else an empty one. */
  tensor: Tensor;
  outputs: Record<string, Value>;
  sample: Partial<Reading>;
  /** The class of the model in `config.json`, such as BertForTokenClassification. */
  architecture: string;
  isMultiLabel: boolean;
  top: number;
}

export interface Interpretation {
  /** `likely` is taken without being asked for. */
  fit(subject: Subject): 'likely' | 'possible' | undefined;
  read(subject: Subject): Content & { how: string; partners?: string[] };
}
