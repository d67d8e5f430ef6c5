// Chooses how to read each output.
import type { Tensor, Value } from 'onnxlens';
import { elementCount, formatNames, formatType, isTensor } from 'onnxlens/inspect';
import { badInput } from '../errors.ts';
import type { ModelFiles } from '../opening/model-files.ts';
import { objectIn, positiveIn } from '../text-files.ts';
import type { Reading } from '../types.ts';
import { boxes } from './boxes.ts';
import { classes, embedding, independentClasses } from './classes.ts';
import { mask, picture } from './pictures.ts';
import { predictions } from './predictions.ts';
import { activity, sound } from './sounds.ts';
import { nextTokens, span, tokenLabels } from './tokens.ts';
import type { Answer, AnswerKind, AnswerOptions, Interpretation, Subject } from './types.ts';

/** Where several are likely, the first is taken. */
const INTERPRETATIONS: Record<AnswerKind, Interpretation> = {
  predictions,
  activity,
  boxes,
  span,
  'next-tokens': nextTokens,
  'token-labels': tokenLabels,
  sound,
  'independent-classes': independentClasses,
  classes,
  mask,
  picture,
  embedding,
};

export const ANSWER_KINDS = Object.keys(INTERPRETATIONS) as AnswerKind[];

const NO_NUMBERS: Tensor = { type: 'float32', dims: [0], data: new Float32Array() };
/** Kokoro's files do not state it. */
const STYLE_TTS_RATE = 24_000;

async function rateOfVoice(files: ModelFiles): Promise<number | undefined> {
  const config = await files.json('config.json');
  const stated =
    config.sampling_rate ??
    objectIn((await files.ownSettings()).audio).sample_rate ??
    Number(files.properties.sample_rate);
  return positiveIn(stated) ?? (config.model_type === 'style_text_to_speech_2' ? STYLE_TTS_RATE : undefined);
}

function answerFor(subject: Subject): Answer {
  const { name, value, as } = subject;
  const isCache = /^present/.test(name);
  const fits = ANSWER_KINDS.map((kind) => (isCache ? undefined : INTERPRETATIONS[kind].fit(subject)));
  const choices = ANSWER_KINDS.filter((_, index) => fits[index]);
  const asked = typeof as === 'object' ? (Object.hasOwn(as, name) ? as[name] : undefined) : as;
  const isPossible = asked === 'raw' || (asked !== undefined && choices.includes(asked));
  if (typeof as === 'object' && asked !== undefined && !isPossible) {
    const what = isTensor(value) ? `, ${formatType(value)},` : '';
    throw badInput(
      `the output "${name}"${what} cannot be read as ${asked}; it can as ${formatNames([...choices, 'raw'])}`,
    );
  }
  const kind = isPossible ? asked : ANSWER_KINDS.find((_, index) => fits[index] === 'likely');
  const content =
    kind && kind !== 'raw' ? INTERPRETATIONS[kind].read(subject) : { kind: 'raw' as const, how: 'as it is' };
  return { output: name, choices, ...content, partners: ('partners' in content ? content.partners : undefined) ?? [] };
}

/** An answer for each output that no other answer was read from. `sample` is what the model was fed. */
export async function readAnswers(
  { files }: { files: ModelFiles },
  outputs: Record<string, Value>,
  sample: Partial<Reading> = {},
  options: AnswerOptions = {},
): Promise<Answer[]> {
  const config = await files.json('config.json');
  const hasLongOutput = Object.values(outputs).some((value) => isTensor(value) && (value.dims.at(-1) ?? 0) > 2000);
  const shared = {
    ...options,
    outputs,
    sample,
    labels: options.labels ?? (await files.labels()),
    top: options.top ?? 5,
    rate: options.rate ?? (hasLongOutput ? await rateOfVoice(files) : undefined),
    architecture: String(config.architectures),
    isMultiLabel: config.problem_type === 'multi_label_classification',
  };
  if (!Number.isInteger(shared.top) || shared.top < 1) throw badInput('top must be a whole number of 1 or more');
  const answers: Answer[] = [];
  const isPartner = (name: string) => answers.some(({ partners }) => partners.includes(name));
  for (const [name, value] of Object.entries(outputs)) {
    const hasNumbers = isTensor(value) && value.type !== 'string' && elementCount(value.dims) > 0;
    if (!isPartner(name)) answers.push(answerFor({ ...shared, name, value, tensor: hasNumbers ? value : NO_NUMBERS }));
  }
  const { as } = options;
  if (typeof as === 'string' && !answers.some(({ kind }) => kind === as)) {
    const choices = new Set(answers.flatMap((answer) => answer.choices));
    throw badInput(`no output can be read as ${as}; they can as ${formatNames([...choices, 'raw'])}`);
  }
  return answers.filter(({ output }) => !isPartner(output));
}
