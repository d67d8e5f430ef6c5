import { signal } from '@preact/signals';
import { configure } from 'onnxlens';
import { render } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import { Details } from './details/Details.tsx';
import { GraphPanel } from './graph/GraphPanel.tsx';
import { Header, Message } from './Header.tsx';
import { InputsPanel } from './inputs/InputsPanel.tsx';
import { giveDrawing } from './inputs/Pad.tsx';
import { OutputsPanel } from './results/OutputsPanel.tsx';
import { ResultsPanel } from './results/ResultsPanel.tsx';
import { openAddress } from './state/address.ts';
import { openFiles } from './state/files.ts';
import { graphs } from './state/model.ts';
import { openModel } from './state/open.ts';
import { staleness, traceModel } from './state/run.ts';
import { selectNodes } from './state/selection.ts';
import { report, startTask, type Task } from './state/tasks.ts';
import { droppedFiles } from './ui/drop.ts';
import { keepFocusInPlace } from './ui/focus.ts';
import { Splitter } from './ui/Splitter.tsx';
import { startTheme } from './ui/theme.ts';

const isDragging = signal(false);

function DropHint() {
  return isDragging.value ? <div class="drop-hint">Drop a model, a folder, inputs or a saved trace</div> : null;
}

function Workspace() {
  useErrorBoundary(report);
  return (
    <main tabIndex={-1}>
      <aside class={staleness.value ? 'sidebar stale' : 'sidebar'} aria-label="Inputs and outputs">
        <InputsPanel />
        <div class="outputs-pane">
          <Splitter name="outputs" label="the outputs" edge="top" />
          <OutputsPanel />
        </div>
        <Splitter name="sidebar" label="the inputs and outputs" edge="right" />
      </aside>
      <GraphPanel />
      <ResultsPanel />
      <Details />
    </main>
  );
}

function acceptDrops(): void {
  addEventListener('dragover', (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    isDragging.value = true;
  });
  addEventListener('dragleave', ({ relatedTarget }) => (isDragging.value &&= relatedTarget !== null));
  addEventListener('drop', (event) => {
    isDragging.value = false;
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    openFiles(droppedFiles(event.dataTransfer));
  });
}

async function openExample(task: Task): Promise<void> {
  // The worker would resolve a relative address against its own script.
  await openModel({ name: 'digits.onnx', source: new URL('digits.onnx', location.href), isExample: true }, task);
  await giveDrawing('image');
  await traceModel(task);
  selectNodes('onnx', graphs.value.onnx?.nodes.slice(0, 1) ?? []);
}

function openFirstModel(): void {
  const query = new URLSearchParams(location.search);
  const requested = query.get('model');
  startTask('Opening', async (task) => {
    if (query.has('hub')) await (await import('./hub/variants.ts')).openFromQuery(query, task);
    else await (requested === null ? openExample(task) : openAddress(requested, task));
  });
}

configure({ worker: true, maxThreads: 1 });
startTheme();
keepFocusInPlace();
acceptDrops();
addEventListener('unhandledrejection', ({ reason }) => {
  report(reason);
});
openFirstModel();
// In a task of its own, so that the downloads have begun by then.
setTimeout(() => {
  render(
    <>
      <Header />
      <Message />
      <Workspace />
      <DropHint />
    </>,
    document.body,
  );
});
