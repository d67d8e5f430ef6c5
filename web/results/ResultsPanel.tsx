import type { TraceStep, TraceTotals } from 'onnxlens';
import { formatBytes, formatCount, formatLarge, formatTime, totalTime } from 'onnxlens/inspect';
import { program } from '../state/model.ts';
import { results } from '../state/results.ts';
import { isFused, runFused } from '../state/run.ts';
import { resultsTab } from '../state/view.ts';
import { Checkbox, Segments } from '../ui/controls.tsx';
import { lazy } from '../ui/lazy.tsx';
import { Splitter } from '../ui/Splitter.tsx';
import { Compare, CompareControls } from './Compare.tsx';
import { Conclusion } from './Conclusion.tsx';
import { Operators, selectStep, TimeSplit } from './Operators.tsx';
import { OutOfDate } from './OutOfDate.tsx';
import { RunNotes } from './RunNotes.tsx';

const ShrinkControls = lazy(async () => (await import('../shrink/ShrinkPanel.tsx')).ShrinkControls);
const ShrinkPanel = lazy(async () => (await import('../shrink/ShrinkPanel.tsx')).ShrinkPanel);

function Fault({ title, step }: { title: string; step: TraceStep | null }) {
  if (!step) return null;
  return (
    <button
      type="button"
      class="alarm"
      onClick={() => {
        selectStep(step);
      }}
    >
      {title}: {step.op}
    </button>
  );
}

function Totals({ multiplyAdds, weightBytes, peakBytes }: TraceTotals) {
  const text = `${formatLarge(multiplyAdds)} multiply-adds, ${formatBytes(weightBytes)} of weights, peak ${formatBytes(peakBytes)}`;
  return (
    <span class="muted clip grow" title={text}>
      {text}
    </span>
  );
}

function Summary() {
  if (!results.value) return null;
  const { fused, trace } = results.value;
  const { steps, firstNaN, firstOverflow, truncated, totals } = trace;
  return (
    <>
      <span role="status">
        <b>{formatTime(totalTime(steps))}</b>{' '}
        <span class="muted">
          in {truncated && 'the first '}
          {formatCount(steps.length, fused ? 'fused step' : 'step')}
        </span>
      </span>
      <Fault title="First overflow" step={firstOverflow} />
      <Fault title="First NaN" step={firstNaN} />
      {resultsTab.value === 'cost' && totals ? <Totals {...totals} /> : <TimeSplit steps={steps} />}
      {program.value && (
        <Checkbox
          label="Fused"
          state={isFused}
          onChange={runFused}
          hint="Time the optimised program, in place of each ONNX node alone"
        />
      )}
    </>
  );
}

export function ResultsPanel() {
  const isComparing = resultsTab.value === 'compare';
  const isShrinking = resultsTab.value === 'shrink';
  const tabs = {
    operators: 'Operators',
    cost: 'Cost',
    compare: 'Compare',
    shrink: 'Shrink',
  };
  const operators = results.value ? (
    <Operators of={results.value} showsCost={resultsTab.value === 'cost'} />
  ) : (
    <p class="empty">
      {program.value ? 'Press Run to see each operator’s time, shape and range of values.' : 'No results.'}
    </p>
  );
  return (
    <section
      class={results.value || isComparing || isShrinking ? 'results' : 'results idle'}
      aria-label="Results"
      tabIndex={-1}
    >
      <Splitter name="results" label="the results" edge="top" />
      <div class="toolbar">
        <Segments
          label="Results"
          options={tabs}
          value={resultsTab.value}
          onChange={(tab) => (resultsTab.value = tab)}
        />
        {isShrinking ? (
          <ShrinkControls />
        ) : (
          <>
            <OutOfDate />
            {isComparing ? <CompareControls /> : <Summary />}
          </>
        )}
      </div>
      {isShrinking ? (
        <ShrinkPanel />
      ) : (
        <>
          <Conclusion />
          {results.value && !isComparing && <RunNotes of={results.value} />}
          {isComparing ? <Compare /> : operators}
        </>
      )}
    </section>
  );
}
