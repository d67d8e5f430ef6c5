import { useComputed, useSignal } from '@preact/signals';
import type { GraphNode } from 'onnxlens';
import { graphs } from '../state/model.ts';
import { selectNodes } from '../state/selection.ts';
import { view } from '../state/view.ts';

const MAX_SHOWN = 50;

/** Every word must occur in the operator, a node name or a value name. An exact name or operator comes first. */
function search(nodes: readonly GraphNode[], query: string): GraphNode[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return [];
  const ranked: GraphNode[][] = [[], [], []];
  for (const node of nodes) {
    const own = [node.op, ...node.sources, ...node.outputs].map((name) => name?.toLowerCase());
    const mentions = (names: unknown[]) => words.every((word) => names.join(' ').toLowerCase().includes(word));
    if (own.includes(words.join(' '))) ranked[0].push(node);
    else if (mentions(own)) ranked[1].push(node);
    else if (mentions(node.inputs)) ranked[2].push(node);
  }
  return ranked.flat();
}

export function Search() {
  const query = useSignal('');
  const isOpen = useSignal(false);
  const active = useSignal(0);
  const matches = useComputed(() => search(graphs.value[view.value]?.nodes ?? [], query.value));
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
              <b>{node.op}</b> {node.sources.at(0)}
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
