import { useState } from 'preact/hooks';
import { giveInput, giveItems, sources } from '../state/inputs.ts';
import { program } from '../state/model.ts';
import { run } from '../state/run.ts';

const SHOWN_TOKENS = 300;

/** Each line is a text of the batch. */
export function TextField({ name }: { name: string }) {
  const [texts, setTexts] = useState<string[]>(['']);
  const tokens = sources.value.find(({ reading }) => reading.text)?.reading.text?.tokens.flat() ?? [];
  const give = ([text, pair = '']: string[]) => {
    const lines = text.split('\n').filter((line) => line.trim());
    const items = lines.map((line) => ({ text: line, pair: pair.trim() || undefined, input: name }));
    return lines.length > 0 ? giveItems(name, 'text', items) : giveInput(name, () => null);
  };
  const field = (index: number) => (
    <textarea
      key={index}
      class="prose"
      rows={3}
      aria-label={index === 0 ? 'Text' : 'Second text'}
      placeholder={index === 0 ? 'A sentence. Enter runs it; Shift+Enter adds another.' : 'Its pair, such as a context'}
      value={texts[index]}
      onInput={({ currentTarget }) => {
        const next = texts.with(index, currentTarget.value);
        setTexts(next);
        void give(next);
      }}
      onKeyDown={(event) => {
        if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
        event.preventDefault();
        if (program.value) run();
      }}
    />
  );
  return (
    <>
      {texts.map((_, index) => field(index))}
      {tokens.length > 0 && (
        <ol class="tokens" aria-label="Tokens">
          {tokens
            .filter(({ isPadding }) => !isPadding)
            .slice(0, SHOWN_TOKENS)
            .map(({ id, token, part }, index) => (
              <li key={index} class={part === null ? 'muted' : ''} title={String(id)}>
                {token}
              </li>
            ))}
        </ol>
      )}
      {texts.length === 1 && (
        <button
          type="button"
          class="quiet"
          onClick={() => {
            setTexts([...texts, '']);
          }}
        >
          Add a second text
        </button>
      )}
    </>
  );
}
