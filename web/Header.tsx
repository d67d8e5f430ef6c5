import { formatCount } from 'onnxlens/inspect';
import { useState } from 'preact/hooks';
import { HubButton } from './hub/HubButton.tsx';
import { exportChromeTrace, exportCsv, exportTrace } from './state/export.ts';
import { openFiles } from './state/files.ts';
import { dialect, opened, program } from './state/model.ts';
import { chooseDialect } from './state/open.ts';
import { results, warnings } from './state/results.ts';
import { run } from './state/run.ts';
import { inspectValue } from './state/selection.ts';
import { activity, cancelTask, message } from './state/tasks.ts';
import { FileButton, Icon, IconButton } from './ui/controls.tsx';
import { TaskButton } from './ui/TaskButton.tsx';
import { chooseDark, isDark } from './ui/theme.ts';

function SaveMenu() {
  const [isOpen, setOpen] = useState(false);
  const close = ({ currentTarget }: { currentTarget: HTMLElement }) => {
    currentTarget.closest('.menu')?.querySelector('button')?.focus();
    setOpen(false);
  };
  const closeOnLeaving = ({ currentTarget, relatedTarget }: FocusEvent & { currentTarget: HTMLElement }) => {
    if (!currentTarget.contains(relatedTarget as Node | null)) setOpen(false);
  };
  return (
    <div
      class="menu"
      onFocusOut={closeOnLeaving}
      onKeyDown={(event) => {
        if (event.key === 'Escape') close(event);
      }}
    >
      <TaskButton
        aria-expanded={isOpen}
        disabled={!results.value}
        onClick={() => {
          setOpen(!isOpen);
        }}
      >
        Save
      </TaskButton>
      {isOpen && (
        <div
          class="popup"
          onMouseDown={(event) => {
            event.preventDefault();
          }}
          onClick={close}
        >
          <button type="button" disabled={results.value?.isSaved} onClick={exportTrace}>
            Trace file <small>opens again here</small>
          </button>
          <button type="button" onClick={exportCsv}>
            CSV <small>times and statistics</small>
          </button>
          <button type="button" onClick={exportChromeTrace}>
            Chrome trace <small>for Perfetto</small>
          </button>
        </div>
      )}
    </div>
  );
}

function Activity() {
  if (!activity.value) return null;
  const { label, fraction } = activity.value;
  return (
    <div class="activity">
      <span class="clip" role="status">
        {label}…
      </span>
      <progress key={fraction === null} aria-label="Progress" {...(fraction !== null && { value: fraction })} />
      <button type="button" onClick={cancelTask}>
        Cancel
      </button>
    </div>
  );
}

/** They are listed with the model's facts, which show while nothing is selected. */
function Warnings() {
  const count = warnings.value.length;
  if (!count) return null;
  return (
    <button
      type="button"
      class="warnings"
      onClick={() => {
        inspectValue(null);
      }}
    >
      {formatCount(count, 'warning')}
    </button>
  );
}

export function Message() {
  if (!message.value) return null;
  const { kind, text } = message.value;
  return (
    <div class={`message ${kind}`} role={kind === 'error' ? 'alert' : 'status'}>
      <p>{text}</p>
      {text.includes('the dialect "onnxruntime"') && opened.value?.model && dialect.value === 'onnx' && (
        <button
          type="button"
          class="inline"
          onClick={() => {
            chooseDialect('onnxruntime');
          }}
        >
          Use that dialect
        </button>
      )}
      <IconButton icon="close" label="Dismiss" onClick={() => (message.value = null)} />
    </div>
  );
}

export function Header() {
  return (
    <header tabIndex={-1}>
      <h1>
        <img src="icon.svg" alt="" width={24} height={24} />
        onnxlens
      </h1>
      <p class="file clip">
        <b>{opened.value?.name}</b>{' '}
        <span class="muted">
          {opened.value?.isExample && 'An example. Drop your own model here: it never leaves this machine.'}
          {dialect.value === 'onnxruntime' && 'in onnxruntime’s dialect'}
          {opened.value?.model === null && 'Saved trace'}
        </span>
      </p>
      <Warnings />
      <Activity />
      <div class="actions">
        <FileButton label="Open a model, inputs or a saved trace" onFiles={openFiles}>
          Open…
        </FileButton>
        <FileButton label="Open a folder" takes="folder" onFiles={openFiles}>
          Folder…
        </FileButton>
        <HubButton />
        <SaveMenu />
        <IconButton
          icon="theme"
          label={isDark.value ? 'Light theme' : 'Dark theme'}
          onClick={() => {
            chooseDark(!isDark.value);
          }}
        />
      </div>
      <TaskButton class="primary" disabled={!program.value} onClick={run}>
        <Icon name="play" />
        Run
      </TaskButton>
    </header>
  );
}
