import type { Tensor, Value } from 'onnxlens';
import { elementCount, formatElement, formatType, isFloat, isTensor } from 'onnxlens/inspect';
import type { ComponentChildren } from 'preact';
import { companions } from '../state/companions.ts';
import { readingOf } from '../state/inputs.ts';
import { opened } from '../state/model.ts';
import { modelSignal } from '../state/per-model.ts';
import { results } from '../state/results.ts';
import { TopValues } from '../tensor/TopValues.tsx';
import { ValueLink } from '../tensor/ValueLink.tsx';
import { lazy } from '../ui/lazy.tsx';
import { NaNCount } from './NaNCount.tsx';
import { OutOfDate } from './OutOfDate.tsx';

const LISTED = 12;

const Answers = lazy(async () => (await import('../answers/Answers.tsx')).Answers);
const wantsAnswers = modelSignal(false);

/** Scores are ranked; labels and indices are listed. */
function Preview({ name, tensor }: { name: string; tensor: Tensor }) {
  const count = elementCount(tensor.dims);
  if (isFloat(tensor.type) && count > 1)
    return <TopValues tensor={tensor} count={5} label={`Largest values of ${name}`} />;
  const first = Array.from({ length: Math.min(count, LISTED) }, (_, index) =>
    formatElement(tensor, index).slice(0, 40),
  );
  return (
    <p class="name">
      {first.join(' ')}
      {count > LISTED && ' …'}
    </p>
  );
}

/** An output's name opens the tensor itself. */
function OutputCard({ name, value, children }: { name: string; value?: Value; children?: ComponentChildren }) {
  const type = isTensor(value) ? value : opened.value?.model?.outputs.find((output) => output.name === name);
  const isVector = isTensor(value) && elementCount(value.dims) === (value.dims.at(-1) ?? 1);
  return (
    <div class="card">
      <ValueLink name={name} detail={type ? formatType(type) : ''} />
      {value && <NaNCount name={name} value={value} />}
      {children ?? (isVector && <Preview name={name} tensor={value} />)}
    </div>
  );
}

export type { OutputCard };

export function OutputsPanel() {
  const run = results.value;
  const values = run?.trace.outputs;
  const names = values ? Object.keys(values) : (opened.value?.model?.outputs.map(({ name }) => name) ?? []);
  const canAnswer = run?.isSaved === false && !opened.value?.isExample;
  const reading = run ? readingOf(run.inputs) : undefined;
  const hasRawInput = reading?.text ?? reading?.pictures ?? reading?.sound ?? reading?.table;
  const showsAnswers =
    canAnswer && (wantsAnswers.value || companions.value?.isListed === true || hasRawInput !== undefined);
  return (
    <section class="outputs" tabIndex={-1} aria-labelledby="outputs-title">
      <h2 id="outputs-title">Outputs</h2>
      <OutOfDate />
      {showsAnswers ? (
        <Answers run={run} Card={OutputCard} />
      ) : (
        names.map((name) => <OutputCard key={name} name={name} value={values?.[name]} />)
      )}
      {canAnswer && !showsAnswers && (
        <button type="button" onClick={() => (wantsAnswers.value = true)}>
          Read as classes, sound…
        </button>
      )}
    </section>
  );
}
