import { useComputed, useSignal } from '@preact/signals';
import type { GraphNode } from 'onnxlens';
import { branchOf, graphs, nodeName } from '../state/model.ts';
import { selectNodes } from '../state/selection.ts';
import { view } from '../state/view.ts';
import { searchNodes } from './search-nodes.ts';

const MAX_SHOWN = 50;

export function Search() {
  const query = useSignal('');
  const isOpen = useSignal(false);
  const active = useSignal(0);
  const matches = useComputed(() => {
    const graph = graphs.value[view.value];
    return graph ? searchNodes(graph, query.value) : [];
  });
  const shown = matches.value.slice(0, MAX_SHOWN);
  const isListed = isOpen.value && query.value.trim() !== '';

  const choose = (node: GraphNode | undefined) => {
    if (node) selectNodes(view.value, [node]);
    isOpen.value = false;
  };
  const press = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: shown.length - 1 }[event.key];
    if (event.key === 'Enter') choose(shown.at(active.value));
    if (event.key === 'Escape') choose(undefined);
    if (step === undefined || shown.length === 0) return;
    event.preventDefault();
    active.value = (active.value + step) % shown.length;
    isOpen.value = true;
    document.getElementById(`match-${String(active.value)}`)?.scrollIntoView({ block: 'nearest' });
  };
  return (
    <div class="search">
      <input
        type="text"
        role="combobox"
        aria-label="Search nodes"
        placeholder="Search"
        aria-expanded={isListed}
        aria-controls="matches"
        aria-activedescendant={isListed && shown.length ? `match-${String(active.value)}` : undefined}
        value={query.value}
        onInput={(event) => {
          query.value = event.currentTarget.value;
          active.value = 0;
          isOpen.value = true;
        }}
        onKeyDown={press}
        onBlur={() => (isOpen.value = false)}
      />
      <ul
        id="matches"
        class="popup"
        role="listbox"
        aria-label="Matching nodes"
        hidden={!isListed}
        onMouseDown={(event) => {
          event.preventDefault();
        }}
      >
        {isListed &&
          shown.map((node, index) => (
            <li
              key={node.id}
              id={`match-${String(index)}`}
              role="option"
              aria-selected={index === active.value}
              onClick={() => {
                choose(node);
              }}
            >
              <b>{node.op}</b> {nodeName(node.sources.at(0) ?? '')}{' '}
              {branchOf(node) && <small>in {branchOf(node)}</small>}
            </li>
          ))}
        {(shown.length === 0 || matches.value.length > shown.length) && (
          <li role="option" aria-disabled class="muted">
            {shown.length ? `and ${String(matches.value.length - shown.length)} more` : 'No node matches'}
          </li>
        )}
      </ul>
    </div>
  );
}
