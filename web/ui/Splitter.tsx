import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { readStored, writeStored } from './stored.ts';

const KEY_STEP = 24;
const SMALLEST = 96;

interface SplitterProps {
  /** The style sheet reads the pane's size from `--NAME-size`, and has a default and a limit for it. */
  name: string;
  label: string;
  edge: 'left' | 'right' | 'top';
}

/** A handle on one edge of its parent, to drag or to move with the arrow keys. A double click restores the default. */
export function Splitter({ name, label, edge }: SplitterProps) {
  const handle = useRef<HTMLDivElement>(null);
  const [chosen, setChosen] = useState(() => Number(readStored(`${name}-size`)) || null);
  const [measured, setMeasured] = useState(0);
  const pane = () => handle.current?.parentElement?.getBoundingClientRect() ?? new DOMRect();
  const size = () => Math.round(edge === 'top' ? pane().height : pane().width);
  useLayoutEffect(() => {
    document.documentElement.style.setProperty(`--${name}-size`, chosen === null ? '' : `${String(chosen)}px`);
    if (chosen !== null) setMeasured(size());
  }, [name, chosen]);

  const resize = (wanted: number | null) => {
    const next = wanted === null ? null : Math.max(SMALLEST, Math.round(wanted));
    setChosen(next);
    writeStored(`${name}-size`, next === null ? null : String(next));
  };
  const drag = ({ pointerId, clientX, clientY }: PointerEvent) => {
    if (!handle.current?.hasPointerCapture(pointerId)) return;
    const { left, right, bottom } = pane();
    resize({ left: right - clientX, right: clientX - left, top: bottom - clientY }[edge]);
  };
  const press = (event: KeyboardEvent) => {
    const keys = {
      left: ['ArrowLeft', 'ArrowRight'],
      right: ['ArrowRight', 'ArrowLeft'],
      top: ['ArrowUp', 'ArrowDown'],
    }[edge];
    if (!keys.includes(event.key)) return;
    event.preventDefault();
    resize(size() + (event.key === keys[0] ? KEY_STEP : -KEY_STEP));
  };
  return (
    <div
      ref={handle}
      class={`splitter ${edge}`}
      role="separator"
      tabIndex={0}
      aria-label={`Size of ${label}`}
      aria-orientation={edge === 'top' ? 'horizontal' : 'vertical'}
      aria-valuenow={measured}
      aria-valuemax={edge === 'top' ? innerHeight : innerWidth}
      onFocus={() => {
        setMeasured(size());
      }}
      onPointerDown={({ pointerId }) => handle.current?.setPointerCapture(pointerId)}
      onPointerMove={drag}
      onKeyDown={press}
      onDblClick={() => {
        resize(null);
      }}
    />
  );
}
