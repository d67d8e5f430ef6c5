import { useCallback, useLayoutEffect, useRef, useState } from 'preact/hooks';

/** Shorter lists are in the document whole, where the browser's own search and screen readers find them. */
const WHOLE_UP_TO = 200;
const SPARE_ROWS = 8;

/** Which rows of a long list are near the view of the element that `scroller` is put on. */
export function useVisibleRows(count: number, rowHeight: number) {
  const scroller = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => {
    const element = scroller.current;
    const update = () => {
      setTop(Math.floor((element?.scrollTop ?? 0) / rowHeight));
    };
    element?.addEventListener('scroll', update, { passive: true });
    return () => element?.removeEventListener('scroll', update);
  }, [rowHeight]);

  const scrollToRow = useCallback(
    (row: number) => {
      const element = scroller.current;
      if (!element) return;
      const offset = row * rowHeight - element.scrollTop;
      if (offset < 0 || offset > element.clientHeight - 2 * rowHeight)
        element.scrollTop += offset - element.clientHeight / 3;
    },
    [rowHeight],
  );

  if (count <= WHOLE_UP_TO) return { scroller, scrollToRow, first: 0, end: count };
  const rows = Math.ceil(innerHeight / rowHeight) + 2 * SPARE_ROWS;
  const first = Math.max(0, Math.min(top - SPARE_ROWS, count - rows));
  return { scroller, scrollToRow, first, end: Math.min(count, first + rows) };
}
