import { overflowNote, timingNote } from 'onnxlens/inspect';
import type { Results } from '../state/results.ts';

/** What limits the figures of a run. */
export function RunNotes({ of: { trace } }: { of: Results }) {
  const notes = [
    trace.firstOverflow && overflowNote(trace.firstOverflow),
    timingNote(trace.timing),
    ...('lacks' in trace ? trace.lacks : []),
  ].filter(Boolean);
  if (notes.length === 0) return null;
  return (
    <p class="conclusion muted" tabIndex={0}>
      {notes.join(' ')}
    </p>
  );
}
