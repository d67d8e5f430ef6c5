// What a comparison comes to, in a few lines that stay in view on every tab.
import { describeCulprit, describeVerdict, formatCount, formatNames, type Comparison } from 'onnxlens/inspect';
import { comparison, hasOtherInputs, measured, reference } from '../state/comparison.ts';
import { compareAgain } from '../state/files.ts';
import { results } from '../state/results.ts';
import { selectSources } from '../state/selection.ts';
import { isBusy } from '../state/tasks.ts';
import { TaskButton } from '../ui/TaskButton.tsx';

function headline({ verdict, values, tolerance }: Comparison): string {
  if (verdict) return describeVerdict(verdict);
  const past = values.filter((value) => value.past).length;
  const count = formatCount(values.length, 'value');
  return past
    ? `${String(past)} of ${count} past the tolerance of ${String(tolerance)}`
    : `All ${count} within the tolerance of ${String(tolerance)}`;
}

function Judged({ of }: { of: Comparison }) {
  const { passed, culprit, unused, notes, nodes, verdict } = of;
  // Nodes are ranked only for a comparison that fails, which this one did not at its first tolerance.
  const canRank = !passed && !verdict && nodes.length === 0 && measured.value?.comparison.passed;
  return (
    <>
      <p>
        <b class={passed ? (unused.length ? '' : 'good') : 'error'}>{headline(of)}.</b>{' '}
        {culprit && (
          <button
            type="button"
            class="inline"
            onClick={() => {
              selectSources([culprit.name], { name: culprit.value, graph: culprit.graph });
            }}
          >
            Culprit: {describeCulprit(culprit)}
          </button>
        )}
        {canRank && reference.value?.kind !== 'case' && (
          <TaskButton class="inline" onClick={compareAgain}>
            Find the culprit
          </TaskButton>
        )}
      </p>
      {unused.length > 0 && (
        <p class="caution clip" title={unused.join('\n')}>
          Not checked: nothing in the model matches {formatCount(unused.length, 'reference')}, {formatNames(unused)}.
        </p>
      )}
      {notes.length > 0 && <p class="muted">{notes.join(' ')}</p>}
    </>
  );
}

function NotCompared({ name }: { name: string }) {
  if (isBusy.value || !results.value) return <p class="muted">The next run is compared with {name}.</p>;
  return (
    <p class="muted">
      This run was not compared with {name}
      {hasOtherInputs.value && ', which came from other inputs'}.{' '}
      <TaskButton class="inline" onClick={compareAgain}>
        {hasOtherInputs.value ? 'Run on those' : 'Compare now'}
      </TaskButton>
    </p>
  );
}

export function Conclusion() {
  if (!reference.value) return null;
  return (
    <div class="conclusion" role="status" aria-label="Conclusion" tabIndex={0}>
      {comparison.value ? <Judged of={comparison.value} /> : <NotCompared name={reference.value.name} />}
    </div>
  );
}
