// The outputs of a run as answers, each with how it was read and a way to change that.
import type { Value } from 'onnxlens';
import { readAnswers, readLabels, runSample, type Answer, type AnswerKind, type AnswerOptions } from 'onnxlens/read';
import { useCallback } from 'preact/hooks';
import type { OutputCard } from '../results/OutputsPanel.tsx';
import { companions, openedWithFiles } from '../state/companions.ts';
import { readingOf } from '../state/inputs.ts';
import { modelSignal } from '../state/per-model.ts';
import type { LiveRun } from '../state/results.ts';
import { report } from '../state/tasks.ts';
import { Choice, FileButton, NumberField } from '../ui/controls.tsx';
import { useAsync } from '../ui/use-async.ts';
import { AnswerView } from './AnswerView.tsx';

type Way = AnswerKind | 'raw';

const TITLES: Record<Way, string> = {
  classes: 'Classes',
  'independent-classes': 'Independent classes',
  'token-labels': 'Labels on tokens',
  'next-tokens': 'Next tokens',
  span: 'Span of the text',
  embedding: 'Embedding',
  boxes: 'Boxes',
  mask: 'Mask',
  picture: 'Picture',
  sound: 'Sound',
  activity: 'Speech over time',
  predictions: 'Table',
  raw: 'Numbers',
};
const HAS_LABELS: Way[] = ['classes', 'independent-classes', 'token-labels', 'boxes', 'mask', 'predictions'];

const chosenWays = modelSignal<Record<string, Way>>({});
const settings = modelSignal<Omit<AnswerOptions, 'as'>>({});
const wholeOutputs = new WeakMap<LiveRun, Record<string, Value>>();

/** A trace holds only the first window of a sound that the model hears in windows. */
async function outputsOf(run: LiveRun, signal: AbortSignal): Promise<Record<string, Value>> {
  const reading = readingOf(run.inputs);
  if (!reading?.sound?.windows) return run.trace.outputs;
  const outputs =
    wholeOutputs.get(run) ?? (await runSample(run.program, { ...reading, feeds: run.inputs }, { signal }));
  wholeOutputs.set(run, outputs);
  return outputs;
}

function Settings({ answer }: { answer: Answer }) {
  const change = (changed: typeof settings.value) => (settings.value = { ...settings.value, ...changed });
  const ways: Way[] = [...answer.choices, 'raw'];
  return (
    <details>
      <summary class="muted">Read as {answer.kind === 'raw' ? 'numbers' : answer.how}</summary>
      <div class="form">
        <Choice
          label="Read as"
          options={Object.fromEntries(ways.map((way) => [way, TITLES[way]]))}
          value={answer.kind}
          onChange={(way) => (chosenWays.value = { ...chosenWays.value, [answer.output]: way })}
        />
        {(answer.kind === 'boxes' || answer.kind === 'activity') && (
          <NumberField
            label="From probability"
            value={answer.threshold}
            max={1}
            step="any"
            onChange={(threshold) => change({ threshold })}
          />
        )}
        {answer.kind === 'sound' && (
          <NumberField
            label="Rate in Hz"
            value={answer.rows[0].rate}
            max={384_000}
            onChange={(rate) => rate >= 1000 && change({ rate })}
          />
        )}
        {HAS_LABELS.includes(answer.kind) && (
          <FileButton
            label={`Choose labels for ${answer.output}`}
            takes="file"
            onFiles={([file]) => void readLabels(file).then((labels) => change({ labels }), report)}
          >
            Labels…
          </FileButton>
        )}
      </div>
    </details>
  );
}

export function Answers({ run, Card }: { run: LiveRun; Card: typeof OutputCard }) {
  const [ways, options, files] = [chosenWays.value, settings.value, companions.value];
  const { result, error } = useAsync(
    useCallback(
      async (signal: AbortSignal) => {
        const [opened, outputs] = await Promise.all([openedWithFiles(), outputsOf(run, signal)]);
        const read = (as: typeof ways) => readAnswers(opened, outputs, readingOf(run.inputs), { ...options, as });
        // A way that was chosen for earlier inputs may not fit these.
        return { run, answers: await read(ways).catch(() => read({})) };
      },
      [run, ways, options, files],
    ),
  );
  const { outputs } = run.trace;
  const answers = result?.run === run ? result.answers : undefined;
  if (!answers) {
    return (
      <>
        {error && (
          <p class="error" role="alert">
            The outputs cannot be read as answers: {error}
          </p>
        )}
        {Object.entries(outputs).map(([name, value]) => (
          <Card key={name} name={name} value={value} />
        ))}
      </>
    );
  }
  return (
    <>
      {answers.map((answer) => (
        <div class="card answer" key={answer.output}>
          <Card name={answer.output} value={outputs[answer.output]}>
            {answer.kind === 'raw' ? undefined : <AnswerView answer={answer} reading={readingOf(run.inputs)} />}
          </Card>
          {answer.choices.length > 0 && <Settings answer={answer} />}
          {answer.partners.map((name) => (
            <Card key={name} name={name} value={outputs[name]}>
              {false}
            </Card>
          ))}
        </div>
      ))}
    </>
  );
}
