import { signal } from '@preact/signals';
import { configure } from 'onnxlens';
import { baseName, extensionOf, TRACE_EXTENSION } from 'onnxlens/inspect';
import { render } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import { Details } from './Details.tsx';
import { GraphPanel } from './graph/GraphPanel.tsx';
import { Header, Message } from './Header.tsx';
import { InputsPanel } from './inputs/InputsPanel.tsx';
import { giveDrawing } from './inputs/Pad.tsx';
import { OutputsPanel } from './results/OutputsPanel.tsx';
import { ResultsPanel } from './results/ResultsPanel.tsx';
import { openFiles } from './state/files.ts';
import { graphs } from './state/model.ts';
import { openModel, openSavedTrace } from './state/open.ts';
import { staleness, traceModel } from './state/run.ts';
import { selectNodes } from './state/selection.ts';
import { report, startTask } from './state/tasks.ts';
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

async function fetchTrace(url: URL, abort: AbortSignal): Promise<Blob> {
  const response = await fetch(url, { signal: abort });
  if (!response.ok) throw new Error(`${url.href} could not be fetched: HTTP ${String(response.status)}`);
  return response.blob();
}

function openFirstModel(): void {
  const requested = new URLSearchParams(location.search).get('model');
  startTask('Opening', async (task) => {
    // The worker would resolve a relative address against its own script.
    const source = new URL(requested ?? 'digits.onnx', location.href);
    const name = baseName(source.pathname).replace(
      /(%[\da-f]{2})+/gi,
      (escaped) => new URLSearchParams(`_=${escaped}`).get('_') ?? '',
    );
    if (extensionOf(name) === TRACE_EXTENSION) return openSavedTrace(await fetchTrace(source, task.signal));
    await openModel({ name, source }, task, requested === null);
    if (requested !== null) return;
    await giveDrawing('image');
    await traceModel(task);
    selectNodes('onnx', graphs.value.onnx?.nodes.slice(0, 1) ?? []);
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
