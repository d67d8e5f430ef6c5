import { useSignal } from '@preact/signals';
import { useEffect, useRef } from 'preact/hooks';
import { comparison, shownColouring } from '../state/comparison.ts';
import { drawnGraph, graphs, nodeName, opened, shownGraph } from '../state/model.ts';
import { results } from '../state/results.ts';
import { staleness } from '../state/run.ts';
import { selection, showFunction } from '../state/selection.ts';
import {
  bitsByNode,
  colouring,
  grouped,
  openFunction,
  showText,
  view,
  VIEW_NAMES,
  type Colouring,
} from '../state/view.ts';
import { Checkbox, Choice, IconButton, Segments } from '../ui/controls.tsx';
import { Splitter } from '../ui/Splitter.tsx';
import { GraphController } from './controller.ts';
import { IrText } from './IrText.tsx';
import { Search } from './Search.tsx';

const LEGENDS: Record<Colouring, string | null> = {
  operator: null,
  time: 'more time',
  range: 'larger values',
  harm: 'more harm to the outputs',
  error: 'larger error',
  bits: 'more bits',
};

function Colours() {
  const colourings = {
    operator: 'Operator',
    ...(results.value && { time: 'Time', range: 'Range' }),
    ...(comparison.value?.nodes.length && { harm: 'Harm' }),
    ...(comparison.value && { error: 'Error' }),
    ...(bitsByNode.value && { bits: 'Bits' }),
  };
  const legend = LEGENDS[shownColouring.value];
  return (
    <div class="legend">
      {' '}
      <Choice<Colouring>
        label="Colour"
        options={colourings}
        value={shownColouring.value}
        onChange={(next) => (colouring.value = next)}
      />
      {legend && <span class="scale" />}
      {legend}
      {legend && shownColouring.value !== 'bits' && staleness.value && ', in an earlier run'}
    </div>
  );
}

function Toolbar() {
  return (
    <div class="toolbar">
      <Segments
        label="View"
        options={VIEW_NAMES}
        value={view.value}
        onChange={(next) => (view.value = next)}
        isDisabled={(option) => !graphs.value[option]}
      />
      <Search key={opened.value} />
      <Checkbox label="Groups" state={grouped} />
      <Checkbox label="IR text" state={showText} />
    </div>
  );
}

function Canvas() {
  const canvas = useRef<HTMLCanvasElement>(null);
  const controller = useSignal<GraphController | null>(null);
  useEffect(() => {
    const created = canvas.current && new GraphController(canvas.current);
    controller.value = created;
    return () => created?.dispose();
  }, [controller]);

  const graph = controller.value;
  const shown = graph?.shown.value;
  const hasGroups = shown?.scene.hierarchy.items.some(({ parent, children }) => parent && children.length);
  const hover = (event: MouseEvent) => {
    const item = event.buttons ? undefined : graph?.itemAt(event);
    if (!canvas.current) return;
    canvas.current.title = item?.node?.sources.map(nodeName).join('\n') ?? item?.title ?? '';
    canvas.current.style.cursor = item ? 'pointer' : '';
  };
  return (
    <div class="graph" aria-busy={drawnGraph.value !== shownGraph.value}>
      <canvas
        ref={canvas}
        tabIndex={0}
        hidden={!opened.value}
        aria-label="Model graph. Arrow keys move between nodes, Enter opens a group, Backspace closes it, plus and minus zoom."
        onClick={(event) => graph?.click(event)}
        onKeyDown={(event) => graph?.press(event)}
        onMouseMove={hover}
      />
      {!opened.value && <p class="empty">Drop an ONNX model anywhere on this page. It stays on your machine.</p>}
      <p class="visually-hidden" aria-live="polite">
        {selection.value?.nodes
          .slice(0, 3)
          .map(({ op, sources }) => `${op} ${sources.join(' ')}`)
          .join(', ')}
      </p>
      {view.value === 'onnx' && openFunction.value && (
        <p class="crumbs">
          <button
            type="button"
            onClick={() => {
              showFunction('');
            }}
          >
            Back to the model
          </button>{' '}
          <span class="clip">
            Function <b>{openFunction.value}</b>
          </span>
        </p>
      )}
      {(results.value ?? bitsByNode.value) && <Colours />}
      <div class="graph-buttons">
        {hasGroups && <IconButton icon="expand" label="Expand all groups" onClick={() => graph?.setAllOpen(true)} />}
        {hasGroups && (
          <IconButton icon="collapse" label="Collapse all groups" onClick={() => graph?.setAllOpen(false)} />
        )}
        <IconButton icon="plus" label="Zoom in" onClick={() => graph?.camera.zoomBy(1.4)} />
        <IconButton icon="minus" label="Zoom out" onClick={() => graph?.camera.zoomBy(1 / 1.4)} />
        <IconButton icon="fit" label="Fit the graph" onClick={() => graph?.fit()} />
      </div>
    </div>
  );
}

export function GraphPanel() {
  return (
    <section class="graph-panel" aria-label="Graph">
      <Toolbar />
      <div class="graph-and-text">
        <Canvas />
        {showText.value && (
          <div class="ir-pane">
            <Splitter name="ir" label="the IR text" edge="top" />
            <IrText />
          </div>
        )}
      </div>
    </section>
  );
}
