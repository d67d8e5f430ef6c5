import { useEffect, useMemo } from 'preact/hooks';
import { graphs, irLines } from '../state/model.ts';
import { nodesSelectedIn, selectNodes } from '../state/selection.ts';
import { view, VIEW_NAMES } from '../state/view.ts';
import { useVisibleRows } from '../ui/visible-rows.ts';

const LINE_HEIGHT = 20;

/** Splitting on one group leaves the matches at the odd positions. */
function highlight(line: string) {
  return line
    .slice(0, 2000)
    .split(/(# .*|%[\w.$]+|(?<== )[A-Za-z_][\w.]*)/)
    .map((part, index) =>
      index % 2 ? (
        <span key={index} class={{ '%': 'ir-value', '#': 'muted' }[part[0]] ?? 'ir-op'}>
          {part}
        </span>
      ) : (
        part
      ),
    );
}

/** The text of the IR in view; beside the ONNX graph, the imported IR. */
export function IrText() {
  const stage = view.value === 'onnx' ? 'imported' : view.value;
  const lines = irLines.value[stage];
  const graph = graphs.value[stage];
  const { scroller, first, end, scrollToRow } = useVisibleRows(lines?.length ?? 0, LINE_HEIGHT);
  const nodeAt = useMemo(() => new Map(graph?.nodes.map((node) => [node.line, node])), [graph]);
  const selected = graph ? nodesSelectedIn(graph).map(({ line }) => line) : [];
  const [firstSelected] = selected;
  useEffect(() => {
    if (firstSelected !== undefined) scrollToRow(firstSelected);
  }, [firstSelected, scrollToRow]);

  return (
    <div class="ir-text" ref={scroller} tabIndex={0} role="region" aria-label={`${VIEW_NAMES[stage]} text`}>
      {!lines && <p class="empty">There is no IR until the model has been converted.</p>}
      <div
        style={{
          paddingTop: `${String(first * LINE_HEIGHT)}px`,
          height: `${String((lines?.length ?? 0) * LINE_HEIGHT)}px`,
        }}
      >
        {lines?.slice(first, end).map((line, offset) => {
          const node = nodeAt.get(first + offset);
          return (
            <div
              key={first + offset}
              class={selected.includes(first + offset) ? 'line selected' : 'line'}
              onClick={
                node &&
                (() => {
                  selectNodes(stage, [node]);
                })
              }
            >
              {highlight(line)}
            </div>
          );
        })}
      </div>
    </div>
  );
}
