import type { ValueInfo } from 'onnxlens';
import {
  formatType,
  isNamedLikeSound,
  isSampleRate,
  isTensor,
  parseInput,
  pictureLayouts,
  soundInput,
  tokenInput,
} from 'onnxlens/inspect';
import { useState } from 'preact/hooks';
import { chooseDataSet, giveFileTo, lastTable } from '../state/input-files.ts';
import {
  dataSets,
  DIMS,
  dimSizes,
  dismissInputError,
  feeds,
  FILES,
  giveInput,
  inputErrors,
  inputInfos,
  originOf,
  setDim,
  SHAPES,
  sources,
} from '../state/inputs.ts';
import { opened } from '../state/model.ts';
import { results } from '../state/results.ts';
import { inspectValue } from '../state/selection.ts';
import { ValueLink } from '../tensor/ValueLink.tsx';
import { Choice, FileButton, NumberField } from '../ui/controls.tsx';
import { lazy } from '../ui/lazy.tsx';
import { Pad, takesDigits } from './Pad.tsx';

const ImageFields = lazy(async () => (await import('./ImageFields.tsx')).ImageFields);
const TextField = lazy(async () => (await import('./TextField.tsx')).TextField);
const SoundFields = lazy(async () => (await import('./SoundFields.tsx')).SoundFields);
const TableFields = lazy(async () => (await import('./TableFields.tsx')).TableFields);

function takesSound(input: ValueInfo, inputs: readonly ValueInfo[]): boolean {
  return (
    input === soundInput(inputs) && (isNamedLikeSound(input.name) || inputs.some(({ name }) => isSampleRate(name)))
  );
}

function InputError({ name }: { name: string }) {
  const error = inputErrors.value.get(name);
  return error ? (
    <p class="error" role="alert">
      {error}
    </p>
  ) : null;
}

function Input({ input }: { input: ValueInfo }) {
  const { name } = input;
  const [isTyping, setTyping] = useState(false);
  const [draft, setDraft] = useState('');
  const origin = originOf(name);
  const { pictures, sound } = sources.value.find(({ reading }) => Object.hasOwn(reading.feeds, name))?.reading ?? {};
  const isSound = sound ? input === soundInput(inputInfos.value) : takesSound(input, inputInfos.value);
  const value = feeds.value[name];
  const type = (text: string) =>
    void giveInput(name, async () => (text.trim() ? { origin: 'typed', value: await parseInput(input, text) } : null));
  const reset = () => {
    setTyping(false);
    setDraft('');
    void giveInput(name, () => null);
  };
  return (
    <div class="card">
      <ValueLink
        name={name}
        detail={`${formatType(isTensor(value) ? value : input)} · ${origin ?? 'generated'}`}
        onOpen={() => {
          inspectValue({ name, isNextInput: true });
        }}
      />
      {pictures?.input === name ? <ImageFields pictures={pictures} /> : takesDigits(input) && <Pad name={name} />}
      {input === tokenInput(inputInfos.value) && <TextField name={name} />}
      {isSound && <SoundFields name={name} sound={sound} />}
      <div class="row start">
        <FileButton
          label={`Choose a file for ${name}`}
          takes="file"
          onFiles={([file]) => {
            setTyping(false);
            void giveFileTo(input, file);
          }}
        >
          {pictureLayouts(input).length ? 'Image…' : isSound ? 'Sound…' : 'File…'}
        </FileButton>
        <button
          type="button"
          aria-expanded={isTyping}
          onClick={() => {
            setTyping(!isTyping);
          }}
        >
          Type
        </button>
        {(origin ?? inputErrors.value.has(name)) && (
          <button type="button" title="Go back to generated values" onClick={reset}>
            Reset
          </button>
        )}
      </div>
      {isTyping && (
        <textarea
          rows={3}
          spellcheck={false}
          aria-label={`Values of ${name}`}
          placeholder={input.type === 'string' ? 'One string a line' : '1, 2, 3  or  [[1, 2], [3, 4]]'}
          value={draft}
          onInput={({ currentTarget }) => {
            setDraft(currentTarget.value);
          }}
          onChange={({ currentTarget }) => {
            type(currentTarget.value);
          }}
        />
      )}
      <InputError name={name} />
    </div>
  );
}

function DataSetChoice() {
  const sets = dataSets.value;
  const [chosen, choose] = useState('0');
  const change = (index: string) => {
    choose(index);
    chooseDataSet(sets[Number(index)]);
  };
  return (
    <Choice
      label="Data set"
      options={Object.fromEntries(sets.map(({ name }, index) => [index, name]))}
      value={chosen}
      onChange={change}
    />
  );
}

export function InputsPanel() {
  const saved = results.value?.isSaved ? Object.entries(results.value.inputs) : [];
  const dims = Object.entries(dimSizes.value);
  const notes = sources.value.flatMap(({ reading }) => reading.notes);
  // A text or a sound sets the sizes, so its input comes before them.
  const leading = inputInfos.value.filter((input, _, all) => input === tokenInput(all) || takesSound(input, all));
  return (
    <section class="inputs" tabIndex={-1} aria-labelledby="inputs-title" key={opened.value?.metadata}>
      <h2 id="inputs-title">Inputs</h2>
      <InputError name={FILES} />
      {inputErrors.value.has(FILES) && (
        <button
          type="button"
          onClick={() => {
            dismissInputError(FILES);
          }}
        >
          Keep the inputs below
        </button>
      )}
      {dataSets.value.length > 1 && (
        <div class="form">
          <DataSetChoice />
        </div>
      )}
      {lastTable.value && <TableFields {...lastTable.value} />}
      {notes.map((note) => (
        <p key={note} class="muted note">
          {note}
        </p>
      ))}
      {leading.map((input) => (
        <Input key={input.name} input={input} />
      ))}
      {dims.length > 0 && (
        <div class="form dims">
          {dims.map(([name, size]) => (
            <NumberField key={name} label={name} value={size} onChange={(next) => void setDim(name, next)} />
          ))}
        </div>
      )}
      <InputError name={DIMS} />
      <InputError name={SHAPES} />
      {inputInfos.value
        .filter((input) => !leading.includes(input))
        .map((input) => (
          <Input key={input.name} input={input} />
        ))}
      {saved.map(([name, value]) => (
        <div class="card" key={name}>
          <ValueLink name={name} detail={isTensor(value) ? formatType(value) : ''} />
        </div>
      ))}
      {inputInfos.value.length + saved.length === 0 && <p class="muted">None.</p>}
    </section>
  );
}
